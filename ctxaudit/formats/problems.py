"""Reporting the bad records of one input, without flooding the user."""

from msgspec import Struct

from ctxaudit.context import InputError, Location
from ctxaudit.context.wording import plural
from ctxaudit.formats.limits import MAX_BAD_IN_A_ROW, MAX_BAD_NAMED
from ctxaudit.formats.source import OnProblem


class HopelessError(Exception):
    """Stops reading a file. It is not an `InputError`, which a container would take for one more bad record."""


class Problems(Struct):
    """Holds problems back until a call is found, as an input without any call gets just one error."""

    on_problem: OnProblem
    held: list[InputError] = []
    found_call: bool = False
    gave_up: bool = False
    _count: int = 0
    _in_a_row: int = 0
    _last: Location | None = None

    def add(self, problem: InputError) -> None:
        self._count, self._in_a_row, self._last = self._count + 1, self._in_a_row + 1, problem.at
        if self._count <= MAX_BAD_NAMED:
            (self.on_problem if self.found_call else self.held.append)(problem)
        if self._in_a_row >= MAX_BAD_IN_A_ROW:
            raise HopelessError

    def note_call(self) -> None:
        self.found_call, self._in_a_row = True, 0
        while self.held:
            self.on_problem(self.held.pop(0))

    def sum_up(self) -> None:
        unnamed = self._count - MAX_BAD_NAMED
        if self._last and (unnamed > 0 or self.gave_up):
            cause = f"{plural(unnamed, 'more bad record')} up to here" if unnamed > 0 else "too many bad records"
            self.on_problem(InputError(self._last, f"{cause}, so the rest is not read" if self.gave_up else cause))
