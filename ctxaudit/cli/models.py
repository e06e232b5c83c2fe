from typing import Annotated

from msgspec.structs import replace
from typer import Argument, Option

from ctxaudit.audit.learn import learn
from ctxaudit.audit.result import SCHEMA
from ctxaudit.cli.options import ConfigOption, OutputOption, ProviderOption, ReportFormat
from ctxaudit.cli.output import complain, refuse_overwriting, write_result
from ctxaudit.context import CtxauditError
from ctxaudit.count.models import find_models
from ctxaudit.count.target import resolve_model
from ctxaudit.render.learned import learned_view
from ctxaudit.render.models import model_dict, model_view, models_view
from ctxaudit.settings import load_settings


def command(
    name: Annotated[str | None, Argument(metavar="[NAME]", hidden=True)] = None,
    logs: Annotated[
        list[str] | None,
        Option("--learn", metavar="LOG", help="Fit each model's overhead to the usage in this log. Repeatable."),
    ] = None,
    provider: ProviderOption = None,
    config: ConfigOption = None,
    form: ReportFormat = "text",
    output: OutputOption = None,
) -> None:
    """What is known about a model?

    NAME is any spelling of a model. Part of a name lists the models that have it.
    """
    settings = load_settings(config)
    refuse_overwriting(output, [settings.file, *(logs or ())])
    provider = provider or settings.provider
    if logs:
        if name:
            raise CtxauditError("--learn takes one log and no NAME; repeat it, name a folder, or quote a glob")
        result = learn(logs, replace(settings, provider=provider), complain)
        write_result(result.to_dict, learned_view(result), form, output)
        return
    target = resolve_model(name or "", provider, settings)
    facts, server = target.model, target.server
    if name and facts:
        entry = model_dict(facts) | {"overflow": server.overflow, "output_overflow": server.output_overflow}
        write_result(lambda: {"schema": SCHEMA, "models": [entry]}, model_view(name, facts, server), form, output)
        return
    found = find_models(name or "", provider, settings)
    if not found:
        raise CtxauditError(
            f'no such model is known; give its `window` under [models."{name or "NAME"}"] in ctxaudit.toml'
        )
    if name:
        complain(f"no model is named {name}; these have it in their names")
    write_result(lambda: {"schema": SCHEMA, "models": list(map(model_dict, found))}, models_view(found), form, output)
