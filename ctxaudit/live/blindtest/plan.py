"""Plans every call of a blind test before the first is sent."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from ctxaudit.context import Call, Message, Role, Text, ToolCall, ToolResult
from ctxaudit.context.edits import Edit, Insert, Remove
from ctxaudit.context.values import dumps
from ctxaudit.flow.prefixes import sent_key
from ctxaudit.formats.dialects.base import Turn
from ctxaudit.formats.edit import edited
from ctxaudit.live.answer import SHORT_ANSWER, Ask
from ctxaudit.live.blindtest.design import CONTEXTS, MOST_PER_POSITION, QUESTIONS_PER_RULE, Design, Scene, Stage, Trial
from ctxaudit.live.blindtest.facts import FactPicker, FactWording
from ctxaudit.live.blindtest.haystack import ROLE, haystack, looked_up
from ctxaudit.live.blindtest.planting import PlantingSites, Spot, planted
from ctxaudit.live.blindtest.tasks import BOTH_ENDS, MAKERS, Item, rule_items
from ctxaudit.live.request_builder import RequestBuilder, starts_turn

_LINE_TOKENS = 11
_MOST_PLANTED = 0.6
"""The largest share of a context that planted lines may take."""
_NOTABLY_LONGER = 1.25
_ALONE_TRIALS, _ALONE_IN_A_CONDITION = 12, 6
_OWN_SPREAD = 0.1
_MESSAGE_FRAMING = 4
_ROOM_FOR_OWN_ANSWER = 200
_ACKNOWLEDGED: Turn = (Role.ASSISTANT, [Text("Understood.")])


class _Placed(NamedTuple):
    item: Item
    depth: float | None
    spot: Spot


class Planner:
    def __init__(self, design: Design, builder: RequestBuilder, request: Call | None) -> None:
        self._design, self._builder = design, builder
        self._request = request and _for_questions(builder, request)
        self._text = "\n".join(message.text for message in request.messages) if request else ""
        self._room = design.max_output or (_ROOM_FOR_OWN_ANSWER if design.own else SHORT_ANSWER)

    def stage(self, length: int | None) -> Stage:
        """Plan the trials for a made-up context of `length` tokens, or for the user's request if there is one."""
        design = self._design
        tokens = self._builder.count(self._request).total if self._request else length or 0
        each = self._trials_per_position(tokens)
        contexts = max(min(CONTEXTS, design.trials), math.ceil(design.trials / each))
        make = self._with_rule if design.task == "instruction" else self._with_made_up_facts
        if design.own:
            make = self._with_own_facts
        scenes: list[Scene] = []
        for context in range(contexts):
            numbers = range(context * design.trials // contexts, (context + 1) * design.trials // contexts)
            facts = FactPicker(Random(f"{design.seed} {length} {context}"), self._text)
            scenes += make(facts, tokens, context, numbers)
        longest, distinct = max(scene.trials[0].ask.tokens for scene in scenes), _distinct(scenes)
        if self._request and longest > _NOTABLY_LONGER * tokens:
            self._builder.notes.append(f"Planting made the request longer: {longest:,} tokens, from {tokens:,}.")
        if _count_planted(distinct) < _count_planted(scenes):
            self._builder.notes.append(
                "The request has too few places for every trial to differ, so some were dropped."
            )
        return Stage(length or longest, distinct)

    def alone(self, stage: Stage) -> list[Trial]:
        """Plan the control trials, each of which has a question and only the lines that answer it."""
        trials = [trial for scene in stage.scenes for trial in scene.trials if trial.kind == "planted"]
        items = list({(trial.item.line, trial.item.question): trial.item for trial in trials}.values())
        Random(self._design.seed).shuffle(items)
        if self._design.task != "stale":
            return list(map(self._alone, items[:_ALONE_TRIALS]))
        conditions = sorted({item.condition or "" for item in items})
        groups = ([item for item in items if item.condition == condition] for condition in conditions)
        return [self._alone(item) for group in groups for item in group[:_ALONE_IN_A_CONDITION]]

    def _alone(self, item: Item) -> Trial:
        lines = " ".join(line.text for line in (item.earlier, item.line) if line)
        turns: list[Turn] = [(Role.SYSTEM, [Text(ROLE)]), (Role.USER, [Text(lines)]), _ACKNOWLEDGED]
        if self._design.task == "instruction":
            turns = [(Role.SYSTEM, [Text(f"{ROLE} {lines}")])]
        call = self._builder.build([*turns, (Role.USER, [Text(item.question)])])
        return Trial(item, Ask(call.body, self._builder.count(call).total, room=self._room), "alone")

    def _trials_per_position(self, tokens: int) -> int:
        design = self._design
        if design.own or design.task == "instruction":
            return design.most_in_a_context
        room = _MOST_PLANTED * tokens / (len(design.depths) * MAKERS[design.task].lines * _LINE_TOKENS)
        return max(1, min(MOST_PER_POSITION, int(room)))

    def _base(self, facts: FactPicker, tokens: int, *, for_rule: bool = False) -> tuple[Call, PlantingSites]:
        call = self._request or _for_questions(self._builder, haystack(self._builder, facts, tokens))
        return call, PlantingSites(call, self._builder.count(call), for_rule=for_rule)

    def _with_made_up_facts(self, facts: FactPicker, tokens: int, context: int, numbers: range) -> Iterator[Scene]:
        """Yield one context that holds facts at every position. A fact that was never planted is the control."""
        maker = MAKERS[self._design.task]
        wanted = [(maker.make(facts, number), depth) for number in numbers for depth in self._design.depths]
        absent = maker.make(facts, context)
        base, sites = self._base(facts, tokens - (len(wanted) * maker.lines + 2) * _LINE_TOKENS)
        placed = [_Placed(item, depth, sites.near(depth, facts.random)) for item, depth in wanted]
        yield self._scene(base, sites, facts.random, context, placed, absent=[absent])

    def _with_own_facts(self, facts: FactPicker, tokens: int, context: int, numbers: range) -> Iterator[Scene]:
        """Yield contexts with the user's facts. A fact stands once in a context, so they rotate through the depths."""
        design = self._design
        items = [design.own[number % len(design.own)].item for number in numbers]
        base, sites = self._base(facts, tokens)
        # Contexts made from the user's request differ only in where the fact stands, so that place varies more.
        spread = min(_OWN_SPREAD, *((deeper - depth) / 2 for depth, deeper in pairwise(design.depths)))
        for shift in facts.random.sample(range(len(design.depths)), len(design.depths)):
            depths = [design.depths[(index + shift) % len(design.depths)] for index in range(len(items))]
            placed = [_Placed(i, d, sites.near(d, facts.random, spread)) for i, d in zip(items, depths, strict=True)]
            yield self._scene(base, sites, facts.random, context, placed)
        yield self._scene(base, sites, facts.random, context, [], absent=items)

    def _with_rule(self, facts: FactPicker, tokens: int, context: int, numbers: range) -> Iterator[Scene]:
        """Yield one context for each position of a rule, since a rule applies to its whole context."""
        random, items = facts.random, rule_items(facts, len(numbers), self._text.lower())
        base, sites = self._base(facts, tokens, for_rule=True)
        places = [*self._design.depths, None]
        for depth in random.sample(places, len(places)):
            spot = sites.near(1 if depth is None else depth, random)
            placed = [
                _Placed(item._replace(condition=None if depth is not None else BOTH_ENDS), depth, spot)
                for item in items
            ]
            again = [] if depth is not None else [(sites.near(0, random), items[0].line)]
            yield self._scene(base, sites, random, context, placed, also=again)
        if not context:
            yield self._scene(base, sites, random, context, [], absent=items)

    def _scene(
        self,
        base: Call,
        sites: PlantingSites,
        random: Random,
        context: int,
        placed: Sequence[_Placed],
        *,
        absent: Sequence[Item] = (),
        also: Sequence[tuple[Spot, FactWording]] = (),
    ) -> Scene:
        placed = random.sample(placed, len(placed))
        lines = [(sites.anywhere(random, spot), item.earlier) for item, _, spot in placed if item.earlier]
        lines += [(sites.anywhere(random), item.elsewhere) for item, _, _ in placed if item.elsewhere]
        lines += dict.fromkeys([*also, *((spot, item.line) for item, _, spot in placed)])
        edits: list[Edit] = [
            *planted(lines),
            *_irrelevant_turn(base, [item.aside for item, _, _ in placed if item.aside], random),
        ]
        call = self._builder.cached(self._builder.edit(base, edits))
        trials = [
            Trial(item, self._ask(call, item), "planted", context, depth, sites.depth_of(spot), spot.section)
            for item, depth, spot in placed
        ]
        trials += [Trial(item, self._ask(call, item), "absent", context) for item in absent]
        random.shuffle(trials)
        return Scene(call, trials + _repeats(trials, context, len(placed)))

    def _ask(self, call: Call, item: Item) -> Ask:
        count = self._builder.count(call)
        body = edited(call, [Insert(Role.USER, [Text(item.question)])])
        tokens = count.total + count.meter.text(item.question) + _MESSAGE_FRAMING
        return Ask(body, tokens, shared=count.total, room=self._room)


def _repeats(trials: list[Trial], context: int, placed: int) -> list[Trial]:
    """Return the trials to send a second time. They come to about ten in a run, whatever the task."""
    each, contexts = (2, CONTEXTS) if placed > QUESTIONS_PER_RULE else (1, 2)
    chosen = [trial for trial in trials if trial.kind == "planted"][:each] if context < contexts else []
    return [trial._replace(kind="repeat", ask=trial.ask._replace(repeat=1)) for trial in chosen]


def _for_questions(builder: RequestBuilder, call: Call) -> Call:
    """Return the request changed to end on the assistant's turn and to let the model answer in words."""
    answered = {block.call for block in call.blocks() if isinstance(block, ToolResult)}
    pending = [block for block in call.blocks() if isinstance(block, ToolCall) and block not in answered]
    schema = [call.output_schema] if call.output_schema else []
    call = builder.edit(call, map(Remove, [*(block for block in pending if not block.hosted), *schema]))
    if not call.messages or call.messages[-1].role is not Role.ASSISTANT:
        call = builder.edit(call, [Insert(*_ACKNOWLEDGED)])
    return builder.without_calls(call)


def _irrelevant_turn(call: Call, lines: Sequence[FactWording], random: Random) -> list[Insert]:
    """Return the edits that insert an irrelevant tool call, which fetches another branch's records."""
    if not lines:
        return []
    earlier = pairwise(call.messages)
    starts: list[Message | None] = [turn for last, turn in earlier if starts_turn(turn) and last.role is Role.ASSISTANT]
    result = dumps({"branch": "another shop", "notes": [line.text for line in lines]})
    turns = looked_up("Fetch the other branch's records as well.", "other branch", result, "callaside")
    before = random.choice(starts or [None])
    return [Insert(role, blocks, before) for role, blocks in turns]


def _count_planted(scenes: list[Scene]) -> int:
    return sum(trial.kind == "planted" for scene in scenes for trial in scene.trials)


def _distinct(scenes: list[Scene]) -> list[Scene]:
    """Drop duplicate trials. A short request can come out the same twice, and that would be no new evidence."""
    seen: set[tuple[int, str, str]] = set()
    kept = []
    for call, trials in scenes:
        keys = [(sent_key(call), trial.item.question, trial.kind) for trial in trials]
        if new := [trial for trial, key in zip(trials, keys, strict=True) if key not in seen]:
            kept.append(Scene(call, new))
        seen.update(keys)
    return kept
