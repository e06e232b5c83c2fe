"""Decides whether an answer is still the same answer."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from ctxaudit.context.phrases import mentions
from ctxaudit.live.answer import Answer
from ctxaudit.live.stats import Proportion, tally
from ctxaudit.live.stop_words import STOP_WORDS

Test = Literal["expect", "tool-call", "wording"]

# Ideographs stand alone, as those scripts put no spaces between words.
_TERM = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+")
_SHORT_WORDS = set(_TERM.findall("a an and are as at be by can for has i in is it its of on or s so the to was we you"))
_DECISIVE = {"yes", "no", "not", "cannot"}
_ENOUGH_TERMS = 0.75


class ReferenceAnswers:
    """What the answers to the whole request have in common. A new answer may differ wherever they differ."""

    def __init__(self, answers: Sequence[Answer], question: str, expect: str | None) -> None:
        self._answers, self._question, self._expect = answers, question, expect
        self._calls = Counter(answer.calls for answer in answers).most_common(1)[0][0]
        self.test: Test = "expect" if expect else "tool-call" if self._calls else "wording"
        # Where the arguments vary from run to run, only the tools' names have to stay.
        calls_vary = any(answer.calls != self._calls for answer in answers)
        self._names = _names(self._calls) if calls_vary else None
        steady = set.intersection(*(_terms(answer.text) for answer in answers))
        self._terms = steady - (_terms(question) - _DECISIVE) or steady

    @cached_property
    def baseline(self) -> Proportion:
        """How often an answer agrees with the others. It would always match a reference that included it."""
        answers = self._answers
        return tally(
            ReferenceAnswers([*answers[:index], *answers[index + 1 :]], self._question, self._expect).holds(answer)
            for index, answer in enumerate(answers)
        )

    def holds(self, answer: Answer) -> bool:
        if self._expect:
            return mentions(" ".join([answer.text, *answer.calls]), self._expect)
        if self._calls:
            return _names(answer.calls) == self._names if self._names else answer.calls == self._calls
        missing = self._terms - _terms(answer.text)
        if answer.calls or not self._terms or any(term[0].isdigit() or term in _DECISIVE for term in missing):
            return False
        return len(missing) <= (1 - _ENOUGH_TERMS) * len(self._terms)


def _terms(text: str) -> set[str]:
    return set(_TERM.findall(text.casefold())).difference(STOP_WORDS, _SHORT_WORDS)


def _names(calls: Sequence[str]) -> list[str]:
    return sorted(call.partition("(")[0] for call in calls)
