from ctxaudit.live.answer import Answer
from ctxaudit.live.blindtest.design import Design
from ctxaudit.live.blindtest.plan import Planner
from ctxaudit.live.blindtest.scoring import AnsweredTrial, scored
from ctxaudit.live.endpoint import resolve
from ctxaudit.live.request_builder import RequestBuilder
from ctxaudit.live.run_options import EndpointChoice
from ctxaudit.live.session import RunSummary
from ctxaudit.live.spending import Bill
from ctxaudit.settings import Settings
from tests.live.server import Request, reader


def test_an_unbiased_model_is_seldom_called_biased(server):
    """The scripted model is called directly, since 40 runs make some 3,000 calls."""
    endpoint = resolve(EndpointChoice(base_url=server.url, model="m"), Settings())

    def verdicts_on_one_plan(seed):
        design = Design(chosen_trials=10, seed=seed)
        planner = Planner(design, RequestBuilder(endpoint, Settings()), None)
        stage = planner.stage(500)
        trials = [*planner.alone(stage), *(trial for scene in stage.scenes for trial in scene.trials)]
        sent = [(trial, Request("", {}, trial.ask.body).messages) for trial in trials]
        for luck in range(5):
            model = reader(lambda _: 0.7, luck)
            answered = [AnsweredTrial(trial, 500, "ok", Answer("ok", model(messages))) for trial, messages in sent]
            yield scored(design, None, answered, RunSummary(endpoint, Bill(), False, 0, [])).verdict

    verdicts = [verdict for seed in range(8) for verdict in verdicts_on_one_plan(seed)]
    assert all(found.p_value is not None for found in verdicts)
    assert sum(found.kind.endswith("weaker") for found in verdicts) <= 2
