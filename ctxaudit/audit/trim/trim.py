"""Trims one request."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Unpack

from msgspec.structs import replace

from ctxaudit.audit.auditor import Auditor
from ctxaudit.audit.label import Overrides, label, resolved
from ctxaudit.audit.result import SCHEMA, Label
from ctxaudit.audit.trim.clean import Proposal, proposals
from ctxaudit.audit.trim.cut import cut
from ctxaudit.audit.trim.lossless import lossless_plan
from ctxaudit.audit.trim.plan import Kind, Plan, TrimStep, edits_of, is_gone
from ctxaudit.audit.trim.removed_values import LostValue, values_cut_off, values_not_in
from ctxaudit.context import Block, Call, CtxauditError, format_path
from ctxaudit.count.tally import count
from ctxaudit.formats.calls import CallBuilder
from ctxaudit.formats.edit import edited, invalidated_thinking, said
from ctxaudit.formats.edit_limits import bound_thinking, required_json_mention
from ctxaudit.formats.read import Input
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.replay import replayable, resent, sendable
from ctxaudit.rules import all_rules
from ctxaudit.settings import Settings

# One edit can make another possible, as when a result that was unescaped turns out to be a repeat.
_MOST_ROUNDS = 8
_REFUSAL_RULES = ("invalid-request", "orphan-tool-result", "unanswered-tool-call")
_RULES_USED = (*_REFUSAL_RULES, "duplicate-content", "stale-tool-result", "escaped-text")


class TrimAction(NamedTuple):
    kind: Kind
    block: Block
    """The block in the request as it was given."""
    saved: int
    """The tokens saved. It is negative where a marker was added."""
    because: Block | None
    lost_values: Sequence[LostValue]

    @property
    def lost(self) -> list[str]:
        """The fields or lines that went with this action, with secrets masked."""
        return list(map(str, self.lost_values))


class Trimmed(NamedTuple):
    """The result of `trim`."""

    before: Label
    after: Label
    actions: list[TrimAction]
    budget: int | None
    withheld: int
    """How many blocks were not cleaned because the model's thinking is bound to them."""

    @property
    def body(self) -> Any:
        """The new request, in the dialect of the old one."""
        return self.after.call.body

    @property
    def saved(self) -> int:
        return self.before.tokens.total - self.after.tokens.total

    @property
    def fits(self) -> bool:
        """Whether the budget was met. It is not when the parts that have to stay are themselves too large."""
        return self.budget is None or self.after.tokens.total <= self.budget

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON report, which leaves out the body."""
        actions = [
            {
                "action": kind,
                "path": format_path(block.path),
                "saved": saved,
                "because": because and format_path(because.path),
                "lost": list(map(str, lost)),
            }
            for kind, block, saved, because, lost in self.actions
        ]
        outcome = {"budget": self.budget, "fits": self.fits, "saved": self.saved, "withheld": self.withheld}
        labels = {"before": self.before.to_dict(), "after": self.after.to_dict()}
        return {"schema": SCHEMA, **outcome, "actions": actions, **labels}


def trim(
    given: Input,
    *,
    to: int | None = None,
    drop_outdated: bool = False,
    call: int | None = None,
    **overrides: Unpack[Overrides],
) -> Trimmed:
    """Return a cleaned copy of a request. No value is lost unless `to` or `drop_outdated` asks for it.

    `to` cuts the input to that many tokens. `drop_outdated` replaces each result that was read again with a note.
    """
    settings = resolved(overrides)
    return Trimmer(settings).trim(label(given, call=call, settings=settings), to, drop_outdated=drop_outdated)


class Trimmer:
    """Trims requests. It caches what it has read, so a request that extends an earlier one costs far less."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._builder, self._auditor = settings, CallBuilder(settings), Auditor(settings)

    def read(self, record: LogRecord) -> Label:
        """Return the label of a request, to pass to `trim`."""
        return self._label(self._build(record))

    def trim(self, found: Label, budget: int | None, *, drop_outdated: bool = False) -> Trimmed:
        before = after = self._as_request(found)
        actions: list[TrimAction] = []
        originals: dict[Block, Block] = {}
        for _ in range(_MOST_ROUNDS):
            plan, withheld = self._next_plan(after, budget, drop_outdated=drop_outdated)
            if not plan:
                break
            old, after = after, self._label(self._applied(after.call, plan))
            plan = _with_invalidated_thinking(old.call, plan)
            successors = _successors(old.call, after.call, plan)
            actions += _actions(old, after, plan, successors, originals)
            originals = {new: originals.get(block, block) for block, new in successors.items()}
        _refuse_new_faults(before, after)
        order = {block: index for index, block in enumerate(before.call.blocks())}
        actions.sort(key=lambda action: order.get(action.block, len(order)))
        return Trimmed(before, after, actions, budget, withheld)

    def trim_to_window(self, found: Label, *, drop_outdated: bool = False) -> Trimmed:
        """Return the request cut until the top of its count's range fits, as the provider may count that many."""
        budget = room = room_of(found)
        while True:
            result = self.trim(found, budget, drop_outdated=drop_outdated)
            tokens = result.after.tokens
            if not result.fits or tokens.high is None or tokens.high <= room:
                return result
            budget = min(budget - 1, tokens.total * room // tokens.high)

    def _build(self, record: LogRecord) -> Call:
        call = self._builder.build(record)
        call.number = 1
        return call

    def _label(self, call: Call) -> Label:
        # No rule may judge a request by the ones that were trimmed before it.
        self._auditor.start_new_log()
        return self._auditor.audit(call)

    def _as_request(self, found: Label) -> Label:
        """Return the label of the body alone, without what a log adds to it."""
        call = found.call
        is_whole = call.envelope.as_sent and not call.envelope.omitted
        is_bare = is_whole and call.number == 1 and not call.reply and replayable(call) is call.body
        return found if is_bare else self._label(sendable(call, self._settings))

    def _applied(self, call: Call, plan: Plan) -> Call:
        return self._build(resent(call, edited(call, edits_of(plan))))

    def _next_plan(self, found: Label, budget: int | None, *, drop_outdated: bool) -> tuple[Plan, int]:
        """Return the steps of one round, and how many were withheld to keep bound thinking."""
        call = found.call
        proposed = proposals(found, self._auditor.threads.follow(call, found.tokens.meter))
        cleaning = lossless_plan(call, proposed)
        outdated = _lossy_replacements(call, proposed, cleaning)

        def excess(plan: Plan) -> int:
            if budget is None:
                return 0
            return (count(self._applied(call, plan), self._settings) if plan else found.tokens).total - budget

        if not (drop_outdated and outdated):
            safe = _after_bound_thinking(call, cleaning)
            # If the request fits only without its stale markers, leave them out rather than cut anything.
            for plan in (safe, {block: step for block, step in safe.items() if step.kind != "marked"}):
                if excess(plan) <= 0:
                    return plan, len(cleaning) - len(safe)
        # Removing a repeated message can make an earlier copy the current turn, so that has a round of its own.
        if repeats := {block: step for block, step in cleaning.items() if step.text is None}:
            return repeats, 0
        asked_for = outdated if drop_outdated else {}
        weak = self._settings.weak_depths(call.model, found.tokens.total) or ()
        plan = cut(call, cleaning | asked_for, outdated, excess, weak)
        deduplicated = {block: step for block, step in cleaning.items() if step.kind == "deduplicated"}
        sources = {span.source for block, step in deduplicated.items() if plan[block] is step for span in step.removed}
        if any(plan.get(source) is not cleaning.get(source) for source in sources):
            # The cut took the one copy of a passage that was to stay. Cut first, and leave repeats to the next round.
            others = {block: step for block, step in cleaning.items() if block not in deduplicated}
            plan = cut(call, others | asked_for, outdated, excess, weak)
        return plan, 0


def without_other_rules(settings: Settings) -> Settings:
    """Return settings that ignore the rules which have no bearing on a trim, for a caller that wants only the body."""
    ignored: dict[str, Any] = {name: "ignore" for name in all_rules() if name not in _RULES_USED}
    return replace(settings, rules=settings.rules | ignored)


def _lossy_replacements(call: Call, proposed: list[Proposal], cleaning: Plan) -> Plan:
    """Return the steps that replace a stale result with a note at the cost of its old values."""
    exempt = {required_json_mention(call), *(block for block, step in cleaning.items() if step.kind == "superseded")}
    steps = {block: step for block, step in proposed if step.kind == "superseded" and block not in exempt}
    return {block: step._replace(removed=()) for block, step in steps.items()}


def _after_bound_thinking(call: Call, plan: Plan) -> Plan:
    """Return the steps that come after all bound thinking. Any other would cost the model that thinking."""
    if not (thinking := bound_thinking(call)):
        return plan
    blocks = list(call.blocks())
    return {block: plan[block] for block in blocks[blocks.index(thinking[-1]) :] if block in plan}


def _with_invalidated_thinking(call: Call, plan: Plan) -> Plan:
    """Return the plan with a step for each thinking block that its edits remove, so that the report shows it."""
    first_edit = next(block for block in call.blocks() if block in plan)
    return dict.fromkeys(invalidated_thinking(call, edits_of(plan)), TrimStep("dropped", None, first_edit)) | plan


def _successors(old: Call, new: Call, plan: Plan) -> dict[Block, Block]:
    """Map each block to what it became. Blocks keep their order, but an empty text may have gone with its message."""

    def remaining(call: Call) -> Iterator[Block]:
        return (block for block in call.blocks() if (block.text or block.kind != "text"))

    kept = (block for block in remaining(old) if not is_gone(block, plan))
    return dict(zip(kept, remaining(new), strict=False))


def _actions(
    old: Label, new: Label, plan: Plan, successors: dict[Block, Block], originals: dict[Block, Block]
) -> Iterator[TrimAction]:
    tokens_left = {item.block: item.tokens for item in new.blocks()}
    texts_left = {(block.kind, block.name, said(block)) for block in tokens_left if block.text}
    for block, _, _, tokens in old.blocks():
        if not (step := plan.get(block)):
            continue
        successor, has_copy = successors.get(block), (block.kind, block.name, said(block)) in texts_left
        if step.kind == "shortened" and successor:
            lost = values_cut_off(block, successor)
        elif step.kind in ("dropped", "superseded") and not step.removed and not has_copy:
            lost = values_not_in(block, step.because)
        else:
            lost = []
        saved = tokens - (tokens_left[successor] if successor else 0)
        because = step.because and originals.get(step.because, step.because)
        yield TrimAction(step.kind, originals.get(block, block), saved, because, lost)


def _refuse_new_faults(before: Label, after: Label) -> None:
    """Raise if the provider would refuse the new request for a reason that the old one did not give it."""

    def faults(found: Label) -> dict[str, str]:
        # The fix names the kind of fault, while the message may hold an index that the edits have moved.
        return {finding.fix: finding.message for finding in found.findings if finding.rule in _REFUSAL_RULES}

    known = faults(before)
    for fix, message in faults(after).items():
        if fix not in known:
            raise CtxauditError(f"{before.source}: not trimmed, since the provider would refuse the result. {message}")


def room_of(found: Label) -> int:
    """Return the most input that fits in the window beside the output requested."""
    if found.window.room is None:
        raise CtxauditError("the window is unknown; give --window, or a number of tokens for --to")
    return max(1, found.window.room)
