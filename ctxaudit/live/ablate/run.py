"""Runs an ablation: whole sections first, then ever smaller groups of their parts."""

import math
from collections.abc import Sequence

from ctxaudit.context import Call, CtxauditError, Role, Section
from ctxaudit.live.ablate.parts import PromptPart, parts_of, removal
from ctxaudit.live.ablate.result import Ablation, RemovalResult, SectionResult
from ctxaudit.live.ablate.sameness import ReferenceAnswers
from ctxaudit.live.answer import Answer, Ask
from ctxaudit.live.run_options import RunOptions
from ctxaudit.live.session import LiveJob, Session
from ctxaudit.live.spending import Estimate
from ctxaudit.live.stats import is_lower, tally
from ctxaudit.live.truncation import shortened_copy, was_truncated
from ctxaudit.settings import Settings

DEFAULT_RUNS = 3
_DEFAULT_ROOM = 512
_STEADY = 0.5
"""The whole request must give its answer more often than this, or no part is tested."""
_LIKELY_NEEDED = 3

_Results = dict[PromptPart, RemovalResult]


class Ablator(LiveJob[Ablation]):
    def __init__(self, options: RunOptions, settings: Settings, request: Call, expect: str | None, runs: int) -> None:
        session = self.session = Session(options, settings, request, "ablate")
        self._expect, self._runs = expect, runs
        self._source = request.envelope.origin.file
        self._call = session.builder.adopt(request)
        self._room = request.options.max_output or _DEFAULT_ROOM
        self._parts = parts_of(self._call, session.builder.count(self._call).meter)
        if all(message.role is Role.SYSTEM for message in self._call.messages):
            raise CtxauditError("the request asks nothing: it holds only a system prompt")
        if not self._parts:
            raise CtxauditError("the request holds nothing but its question, so there is nothing to remove")
        self._sections = {
            section: some for section in Section if (some := [part for part in self._parts if part.section is section])
        }
        # An answer that the request's own output limit cut is usable, since its sender gets the same.
        self._usable = {"ok", "cut"} if request.options.max_output else {"ok"}

    @property
    def estimate(self) -> Estimate:
        """The cost of a search for a few needed parts, if every call were as long as the whole request."""
        parts = len(self._parts)
        removals = len(self._sections) + min(2 * parts, 2 * _LIKELY_NEEDED * math.ceil(math.log2(parts + 1)))
        return self.session.estimate([self._asks([], self._runs)] * (2 + removals), adapts=True)

    def run(self) -> Ablation:
        self.session.allow(self.estimate.bill)
        answers = self._baseline_answers()
        reference = ReferenceAnswers(answers, _question(self._call), self._expect)
        sections: list[SectionResult] = []
        found: _Results = {}
        if reference.baseline.rate > _STEADY:
            for section, parts in self._sections.items():
                tokens = sum(part.tokens for part in parts)
                sections.append(SectionResult(section, tokens, self._test_without(parts, reference)))
            for result in sorted(sections, key=lambda result: (result.removal.need != "not-needed", -result.tokens)):
                self._search(self._sections[result.section], found, reference)
            if self._is_truncated():
                self.session.notes.append(
                    "The server seems to cut this request, so a part may be unneeded only as the model never sees it."
                )
        shown = next((answer for answer in answers if reference.holds(answer)), answers[0])
        smallest, count = self._reduced(_unneeded(found)), self.session.builder.count
        return Ablation(
            source=self._source,
            test=reference.test,
            answer=" ".join(filter(None, [shown.text, *shown.calls])),
            baseline=reference.baseline,
            sections=sections,
            parts=[(part, found[part]) for part in self._parts if part in found],
            tokens=count(self._call).total,
            smallest=smallest.body,
            smallest_tokens=count(smallest).total,
            run=self.session.run,
        )

    def _baseline_answers(self) -> list[Answer]:
        session, asks = self.session, self._asks([], 2 * self._runs)
        first = session.ask_one(asks[0])
        if first.status == "too-long":
            raise CtxauditError(f"the server refuses the request as too long: {first.text}")
        answers = session.ask([asks])[0]
        # An answer too long for our limit can still be compared by its start.
        if first.status == "cut" and first.text:
            self._usable.add("cut")
        usable = [answer for answer in answers if answer.status in self._usable]
        if len(usable) < 2:
            raise CtxauditError(f"the whole request gets no usable answer ({answers[-1].status}) {answers[-1].text}")
        return usable

    def _is_truncated(self) -> bool:
        session, whole = self.session, self._asks([], 1)[0]
        if not (copy := shortened_copy(session.builder, whole)):
            return False
        first, shorter = session.ask_one(whole), session.ask_one(copy.ask)
        fewest = min(answer.usage.input or 0 for answer in session.journal.answers.values())
        return was_truncated(first, copy.lowest_intact_count(first, shorter, fewest))

    def _search(self, group: Sequence[PromptPart], found: _Results, reference: ReferenceAnswers) -> None:
        """Bisect a group. Unneeded parts stay out, so the smallest request is tried and one of two copies stays."""
        result = self._test_without([*_unneeded(found), *group], reference)
        if result.need == "not-needed" or len(group) == 1:
            found |= dict.fromkeys(group, result)
        else:
            self._search(group[: len(group) // 2], found, reference)
            self._search(group[len(group) // 2 :], found, reference)

    def _test_without(self, parts: Sequence[PromptPart], reference: ReferenceAnswers) -> RemovalResult:
        """Test the request without some parts. An unclear result gets twice the runs."""
        for runs in (self._runs, 2 * self._runs):
            answers = self.session.ask([self._asks(parts, runs)])[0]
            held = tally(reference.holds(a) for a in answers if a.status in self._usable or reference.holds(a))
            if held.trials and held.rate >= reference.baseline.rate:
                return RemovalResult("not-needed", held)
            if held.trials and is_lower(held, reference.baseline):
                return RemovalResult("needed", held)
        return RemovalResult("unclear", held)

    def _reduced(self, parts: Sequence[PromptPart]) -> Call:
        return self.session.builder.edit(self._call, removal(self._parts, parts))

    def _asks(self, without: Sequence[PromptPart], runs: int) -> list[Ask]:
        call = self._reduced(without)
        tokens = self.session.builder.count(call).total
        return [Ask(call.body, tokens, tokens, repeat, self._room) for repeat in range(runs)]


def _question(call: Call) -> str:
    """Return the user's own words in the current turn."""
    texts = []
    for block in call.current_turn.blocks if call.current_turn else ():
        if call.section_of(block) is Section.CURRENT_USER:
            spans = block.passages
            texts += [block.text[: spans[0][0]], block.text[spans[-1][1] :]] if spans else [block.text]
    return " ".join(texts)


def _unneeded(found: _Results) -> list[PromptPart]:
    return [part for part, result in found.items() if result.need == "not-needed"]
