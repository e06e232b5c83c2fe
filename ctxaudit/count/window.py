"""Whether a request fits, and what the server does if it does not."""

from datetime import date
from typing import Literal, NamedTuple

from msgspec import Struct

from ctxaudit.context import Call, Section
from ctxaudit.count.harnesses import compaction_point
from ctxaudit.count.models import ModelFacts
from ctxaudit.count.servers import UNKNOWN, Server, server_for
from ctxaudit.count.tally import Count
from ctxaudit.count.target import ResolvedTarget
from ctxaudit.formats.model_names import read_name
from ctxaudit.formats.providers import CLOSED, SELF_HOSTED
from ctxaudit.settings import Settings

Outcome = Literal["fits", "tight", "output-cut", "refused", "truncated", "unknown"]

BETA_ENDED = date(2026, 4, 30)
"""When Anthropic's long-context beta header lost its effect, by its release notes."""

_TIGHT = 0.9
_LEAST_WINDOW = 256
# Chat templates and vocabularies differ, so a reported count has to fall well short to show that text went missing.
_SHORT_SHARE, _SHORT_TOKENS = 0.75, 64


class _Limits(NamedTuple):
    size: int | None = None
    input_limit: int | None = None
    assumed: bool = False


class Window(Struct):
    """How a request fits its model's context window, in tokens. None means unknown."""

    size: int | None
    """The tokens that input and output share. Also None if each has only a limit of its own."""
    input_limit: int | None
    output_requested: int | None
    output_possible: int | None = None
    headroom: int | None = None
    outcome: Outcome = "unknown"
    assumed: bool = False
    """`size` is only the server's likely default."""
    used: int = 0
    """The input tokens behind these figures: the provider's count of an accepted call, or else ctxaudit's."""
    host: str | None = None
    server: Server = UNKNOWN
    compaction_point: int | None = None
    """The input at which the call's harness is likely to compact. The headroom runs to there."""
    observed: bool = False
    """The count that the server reported shows that it cut the input."""

    @property
    def limit(self) -> int | None:
        """The most input that fits, leaving nothing for output."""
        return min(self.size, self.input_limit) if self.size and self.input_limit else self.size or self.input_limit

    @property
    def full_at(self) -> int | None:
        """The input at which the context counts as full: a harness's compaction point, or else the limit."""
        return self.compaction_point or self.limit

    @property
    def room(self) -> int | None:
        """The most input that fits beside the output requested."""
        return None if self.headroom is None else self.used + self.headroom


def window_of(call: Call, count: Count, target: ResolvedTarget, settings: Settings) -> Window:
    size, input_limit, assumed = _limits(call, count, target, settings)
    host, output = target.likely_host, call.options.max_output
    server = server_for(call, target.server, host, size)
    window = Window(size, input_limit, output, assumed=assumed, used=count.total, host=host, server=server)
    if server.overflow == "cut-start" and call.options.keep_last:
        window.input_limit = min(call.options.keep_last, input_limit or call.options.keep_last)
    low, high, accepted = count.low, count.high or count.total, False
    if count.reported and not _is_another_model(call, settings):
        window.observed = server.truncates and _shows_a_cut(call, count, window.limit)
        # With --window or --model, that the logged call was accepted proves nothing.
        accepted = not (window.observed or settings.window or settings.model)
        if not window.observed and _is_usable(count, window.limit):
            low = high = window.used = count.reported
        took_more = accepted and low > (window.limit or low)
        cut_sooner = window.observed and assumed and high <= (window.limit or 0)
        if took_more or cut_sooner:
            # The reported count contradicts the window that was assumed, so the window is unknown.
            window.size, window.input_limit, window.assumed = None, None, False
    _measure(window, target.model)
    window.outcome = "truncated" if window.observed else _outcome(window, low, high, accepted)
    if call.envelope.harness and window.outcome in ("fits", "tight") and not (settings.window or settings.model):
        _stop_at_compaction(call, window)
    return window


def _stop_at_compaction(call: Call, window: Window) -> None:
    point = compaction_point(call, window.used, window.limit) if window.limit else None
    if point and point < (window.room or 0):
        window.compaction_point, window.headroom = point, max(0, point - window.used)


def _is_another_model(call: Call, settings: Settings) -> bool:
    """Return whether --model differs from the model that replied, so that the reported count does not apply."""
    served = call.reply.model if call.reply else None
    return bool(settings.model and served and read_name(served).keys[-1] != read_name(settings.model).keys[-1])


def _limits(call: Call, count: Count, target: ResolvedTarget, settings: Settings) -> _Limits:
    """Return the window and input limit, from the most specific source that gives them."""
    model, host = target.model, target.likely_host
    if settings.window:
        return _Limits(settings.window)
    if asked := call.options.num_ctx:
        # Ollama lowers num_ctx to what the model was trained for.
        trained = model.window if model else None
        return _Limits(trained, assumed=True) if trained and trained < asked else _Limits(asked)
    if model and target.limits_configured:
        return _Limits(model.window, model.input_limit)
    if call.envelope.window:
        return _Limits(call.envelope.window)
    if defaults := target.server.defaults:
        size = next((size for size in defaults if size >= (count.reported or 0)), None)
        return _Limits(size, assumed=size is not None)
    if not model:
        return _Limits()
    if model.beta_window:
        return _with_beta(call, count, model)
    likely = model.likely or host in SELF_HOSTED or (model.provider != host and model.provider not in CLOSED)
    return _Limits(model.window, model.input_limit, likely and bool(model.window or model.input_limit))


def _with_beta(call: Call, count: Count, model: ModelFacts) -> _Limits:
    """Return the limits of a model with a long-context beta. A long call that was accepted must have opted in."""
    sent = call.envelope.timestamp
    opted_in = (call.model or "").endswith("[1m]") or call.options.long_context_beta
    in_time = sent is not None and sent.date() < BETA_ENDED
    if (count.reported or 0) > (model.window or 0) or (opted_in and in_time):
        return _Limits(model.beta_window)
    may_have_had_it = in_time or (opted_in and sent is None)
    return _Limits(model.window, assumed=may_have_had_it and count.total > (model.window or 0))


def _shows_a_cut(call: Call, count: Count, limit: int | None) -> bool:
    """Return whether the count that the server reported shows that it truncated the input."""
    assert count.reported
    if call.envelope.omitted:
        return False
    if limit and count.reported <= limit and (count.low > limit or count.reported == limit < count.total):
        return True
    # A template may render tools and schemas tersely or not at all, and what an image costs is up to the model.
    certain = count.low - count.sections[Section.TOOLS] - count.sections[Section.OUTPUT_SCHEMA]
    if _LEAST_WINDOW <= count.reported < certain and count.reported.bit_count() == 1:
        return True  # It filled some window to the last token.
    if count.reported >= certain * _SHORT_SHARE - _SHORT_TOKENS:
        return False
    certain -= sum(count.meter.tokens(block) for block in call.blocks() if block.kind in ("media", "reasoning"))
    return count.reported < certain * _SHORT_SHARE - _SHORT_TOKENS


def _is_usable(count: Count, limit: int | None) -> bool:
    """Return whether the reported count is the input's size. It may omit cached tokens, or add up several passes."""
    assert count.reported
    return count.reported >= count.low / 2 and not (limit and count.low <= limit < count.reported)


def _measure(window: Window, model: ModelFacts | None) -> None:
    """Set the window's headroom and the longest output that is possible."""
    most_output = model.output_limit if model else None
    if window.size:
        left = window.size - window.used
        window.headroom = left - (window.output_requested or 0)
        window.output_possible = max(0, min(left, most_output or left))
    else:
        window.output_possible = most_output
    if window.input_limit:
        left = window.input_limit - window.used
        window.headroom = left if window.headroom is None else min(left, window.headroom)


def _outcome(window: Window, low: int, high: int, accepted: bool) -> Outcome:
    limit, room = window.limit, window.room
    if limit is None or room is None:
        return "unknown"
    if window.server.truncates and window.used > limit:
        return "truncated"
    if low > limit:
        return "refused"
    if low > room:
        return "refused" if window.server.output_overflow == "refuse" and not accepted else "output-cut"
    return "tight" if high > room or window.used > room * _TIGHT else "fits"
