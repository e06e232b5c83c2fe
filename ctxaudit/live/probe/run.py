"""Running a probe: requests grow until one is refused or truncated, and planted names then show what was lost."""

from collections.abc import Callable
from typing import NamedTuple

from ctxaudit.context import CtxauditError
from ctxaudit.context.phrases import mentions
from ctxaudit.live.answer import Answer, Ask
from ctxaudit.live.probe.prompts import NAMES, ROOM, SHAPES, Place, Shape, prompt
from ctxaudit.live.probe.result import Basis, Behaviour, Bounds, Fate, OverflowTrial, Probe
from ctxaudit.live.run_options import RunOptions
from ctxaudit.live.session import LiveJob, Session
from ctxaudit.live.spending import Estimate
from ctxaudit.settings import Settings

DEFAULT_UP_TO, MOST_UP_TO = 300_000, 12_000_000
_CALIBRATION_TOKENS = 100
_SMALLEST_SIZE = 600
_GROWTH = 4
_INTACT_SHARE = 0.95
"""A request counts as intact if the server reports at least this share of its tokens."""
_PRECISION, _PRECISION_TOKENS = 1.02, 10
_AROUND_DOCUMENTED = 0.992, 1.008
# Sizes to try, as multiples of a suspected window.
_WELL_UNDER, _JUST_UNDER, _JUST_OVER, _OVER, _WELL_OVER = 0.6, 0.9, 1.12, 1.5, 2.4
_OFF_CENTRE = 0.35
_ROUND_UNITS = (65_536, 100_000, 8192, 10_000, 1024, 1000, 256, 100, 64)
# As a request grows, truncation removes the names in this order.
_PLACES_BY_RISK: tuple[Place, ...] = ("head", "tail", "middle")
_FORGETFUL = "The model missed some names, but not in the pattern of a cut. `ctxaudit blindtest` measures that."


class _Sent(NamedTuple):
    tokens: int
    """The count that the server would report if it truncated nothing."""
    behaviour: Behaviour
    answer: Answer

    @property
    def fits(self) -> bool:
        return self.behaviour == "none-found"


class Prober(LiveJob[Probe]):
    def __init__(self, options: RunOptions, settings: Settings, up_to: int | None) -> None:
        self.session = Session(options, settings, None, "probe")
        facts = self.session.model
        self._documented = settings.window or (facts and (facts.input_limit or facts.window)) or 0
        self._up_to = min(up_to or round(self._documented * _JUST_OVER) or DEFAULT_UP_TO, MOST_UP_TO)
        self._base, self._slope, self._accepted = 0, 1.0, 0
        self._is_counted = True

    @property
    def estimate(self) -> Estimate:
        """The cost of the probe if the server accepts every size."""
        asks = self._calibration
        for shape in SHAPES:
            asks += [self._sized(shape, tokens) for tokens in self._sizes(shape)]
            asks += [self._sized(shape, tokens, "head") for tokens in (_CALIBRATION_TOKENS, self._up_to)]
        return self.session.estimate([[ask] for ask in asks], adapts=True)

    def run(self) -> Probe:
        self._calibrate()
        searches = (search(shape) for search in (self._window_from_server, self._window_from_names) for shape in SHAPES)
        if window := next(filter(None, searches), None):
            found = [self._overflow_trial(shape, window) for shape in SHAPES]
        elif self._is_counted or any(
            self._recalls("one-message", self._known_to_fit, place) for place in _PLACES_BY_RISK
        ):
            found = [OverflowTrial(shape, "none-found", self._up_to) for shape in SHAPES]
        else:
            raise CtxauditError("the server refuses nothing and reports no counts, and the model repeats no name")
        return Probe(window, self._accepted, found, self.session.run)

    def _sizes(self, shape: Shape) -> list[int]:
        """Return the sizes to try, in rising order.

        The largest is tried at once if the window is documented, because a refusal costs nothing, or if the one-message
        shape has already reached it.
        """
        sizes = [self._up_to]
        while shape == "one-message" and not self._documented and sizes[0] // _GROWTH >= _SMALLEST_SIZE:
            sizes.insert(0, sizes[0] // _GROWTH)
        return sizes

    def _calibrate(self) -> None:
        """Learn from two short requests how the server's count grows with the filler."""
        asks = self._calibration
        empty, short = map(self._answered, asks)
        if short.status == "too-long":
            raise CtxauditError(f"the server refuses even {asks[1].tokens} tokens: {short.text}")
        if empty.usage.input and short.usage.input and short.usage.input > empty.usage.input:
            self._base, self._slope = empty.usage.input, (short.usage.input - empty.usage.input) / _CALIBRATION_TOKENS
        else:
            self._base, self._is_counted = asks[0].tokens, False
        self._accepted = self._known_to_fit

    @property
    def _known_to_fit(self) -> int:
        """The server's count for the longer calibration request, which it accepted."""
        return round(self._base + self._slope * _CALIBRATION_TOKENS)

    def _window_from_server(self, shape: Shape) -> Bounds | None:
        """Return the window that the server's refusals or token counts show, if they show one."""
        low = self._known_to_fit
        for tokens in self._sizes(shape):
            if not (sent := self._send(shape, tokens)).fits:
                return self._narrow(shape, low, sent)
            low = tokens
        return None

    def _narrow(self, shape: Shape, low: int, over: _Sent) -> Bounds:
        """Return the window, given that `low` tokens fit and the request `over` did not."""
        stated, kept, high = over.answer.stated_limit, over.answer.usage.input or 0, over.tokens
        if stated and stated >= low * _INTACT_SHARE:
            return Bounds(stated, stated, stated, "stated")
        if kept >= low:
            # Most servers cut to the window itself, but some to well under it.
            check = self._send(shape, round(kept * _JUST_OVER))
            if not check.fits and check.answer.usage.input == kept:
                return Bounds(kept, kept, kept, "counts")
            low, high = (check.tokens, high) if check.fits else (kept, check.tokens)
        low, high = self._bisect(low, high, lambda tokens: self._send(shape, tokens).fits)
        if over.behaviour == "truncates":
            # A cut of a few tokens goes unnoticed, so the window may be a little below the size that seemed to fit.
            return _rounded(max(kept, round(low * _INTACT_SHARE)), high, "counts")
        self.session.notes.append(f"The refusal: {over.answer.text or 'no reason given'}")
        # Some servers count the room for output against the window.
        return _rounded(low, high + ROOM, "refusals")

    def _window_from_names(self, shape: Shape) -> Bounds | None:
        """Return the window of a server that truncates, but reports no count or the count before truncation.

        Truncation loses a name at one size and at every larger one, whereas a forgetful model loses it now and then.
        """
        if (high := self._first_loss(shape)) is None:
            return None
        place = next(place for place in _PLACES_BY_RISK if self._loses(shape, high, place))
        low, high = self._bisect(self._known_to_fit, high, lambda tokens: self._recalls(shape, tokens, place))
        factors = (_JUST_UNDER, _JUST_OVER, _OVER, _WELL_UNDER, _WELL_OVER)
        is_sharp = all(self._recalls(shape, round(high * factor), place) == (factor < 1) for factor in factors)
        # A slight cut takes only the very middle. A model that overlooks the middle misses an off-centre name too.
        if is_sharp and (place != "middle" or self._recalls(shape, round(high * _JUST_OVER), place, _OFF_CENTRE)):
            return _rounded(round(low * _INTACT_SHARE), high, "words")
        if _FORGETFUL not in self.session.notes:
            self.session.notes.append(_FORGETFUL)
        return None

    def _first_loss(self, shape: Shape) -> int | None:
        """Return the first size at which the model misses a name, if there is one.

        The answers for the middle name, which any deep cut removes, are already saved. A slight cut removes the head.
        """
        tries: list[tuple[int, Place]] = [*((n, "middle") for n in self._sizes(shape)), (self._up_to, "head")]
        return next((tokens for tokens, place in tries if self._loses(shape, tokens, place)), None)

    def _bisect(self, low: int, high: int, fits: Callable[[int], bool]) -> tuple[int, int]:
        # A documented window is likely to be right, and two calls can show it.
        guesses = [round(self._documented * factor) for factor in _AROUND_DOCUMENTED]
        while high > low * _PRECISION + _PRECISION_TOKENS:
            tokens = next((guess for guess in guesses if low < guess < high), round((low * high) ** 0.5))
            low, high = (tokens, high) if fits(tokens) else (low, tokens)
        return low, high

    def _overflow_trial(self, shape: Shape, window: Bounds) -> OverflowTrial:
        over, under = round(window.size * _WELL_OVER), round(window.size * _WELL_UNDER)
        sent = self._send(shape, over)
        if sent.behaviour == "refuses" or (sent.fits and self._is_counted and window.basis != "words"):
            return OverflowTrial(shape, sent.behaviour, over)
        counted = self._fates_from_counts(over, sent.answer) if shape == "many-messages" and not sent.fits else {}
        places = {place: counted.get(place) or self._fate_from_answers(shape, over, under, place) for place in NAMES}
        if sent.fits and "lost" not in places.values():
            return OverflowTrial(shape, "none-found", over)
        return OverflowTrial(shape, "truncates", over, sent.answer.usage.input or None, places)

    def _fates_from_counts(self, tokens: int, whole: Answer) -> dict[Place, Fate]:
        """Return which names were kept: leaving a name out changes the count only if its message was not dropped."""
        asks = {place: self._sized("many-messages", tokens, blank=place) for place in NAMES}
        moved = {place: self._answered(ask).usage.input != whole.usage.input for place, ask in asks.items()}
        return {place: "kept" if moved[place] else "lost" for place in moved} if any(moved.values()) else {}

    def _fate_from_answers(self, shape: Shape, over: int, under: int, place: Place) -> Fate:
        if self._recalls(shape, over, place):
            return "kept"
        return "lost" if self._recalls(shape, under, place) else "unknown"

    def _loses(self, shape: Shape, tokens: int, place: Place) -> bool:
        """Return whether the model finds a name in a short request, which is tried first, but not at this size."""
        return self._recalls(shape, self._known_to_fit, place) and not self._recalls(shape, tokens, place)

    def _recalls(self, shape: Shape, tokens: int, place: Place, middle: float = 0.5) -> bool:
        ask = self._sized(shape, tokens, place, middle=middle)
        answer = self._answered(ask)
        if answer.ran_out_thinking:
            answer = self._answered(ask._replace(needs_text=True, repeat=1))
        return mentions(answer.text, NAMES[place][1])

    def _send(self, shape: Shape, tokens: int) -> _Sent:
        answer = self._answered(self._sized(shape, tokens))
        if answer.status == "too-long":
            return _Sent(tokens, "refuses", answer)
        reported = (self._is_counted and answer.usage.input) or tokens
        if reported < _INTACT_SHARE * tokens:
            return _Sent(tokens, "truncates", answer)
        self._accepted = max(self._accepted, reported)
        return _Sent(tokens, "none-found", answer)

    def _sized(
        self, shape: Shape, tokens: int, place: Place = "middle", blank: Place | None = None, middle: float = 0.5
    ) -> Ask:
        """Return a request of `tokens` by the server's count. A short one was answered, so only its size can fail."""
        filler = max(0, round((tokens - self._base) / self._slope))
        ask = prompt(self.session.builder, shape, filler, place, blank, middle)
        return ask._replace(tests_size=tokens > self._known_to_fit)

    @property
    def _calibration(self) -> list[Ask]:
        return [prompt(self.session.builder, "one-message", filler, "middle") for filler in (0, _CALIBRATION_TOKENS)]

    def _answered(self, ask: Ask) -> Answer:
        answer = self.session.ask_one(ask)
        if answer.status == "failed" and not answer.usage.input:
            passed = f", after {self._accepted:,} got through" if self._accepted else ""
            raise CtxauditError(f"a call of about {ask.tokens:,} tokens failed{passed}: {answer.text or 'no text'}")
        return answer


def _rounded(low: int, high: int, basis: Basis) -> Bounds:
    """Return the bounds, with the roundest number between them as the likeliest window."""
    roundest = next((high // unit * unit for unit in _ROUND_UNITS if high // unit * unit >= low), low)
    return Bounds(roundest, low, high, basis)
