"""Counting the calls of one log and running the rules on them."""

from ctxaudit.audit.result import Label
from ctxaudit.context import Call, InputError
from ctxaudit.flow.cache.tracker import CacheTracker
from ctxaudit.flow.conversations import Conversations
from ctxaudit.flow.metadata import scope_tokens
from ctxaudit.flow.store import States, Table
from ctxaudit.formats.limits import TOO_DEEP
from ctxaudit.rules import AuditedCall
from ctxaudit.rules.core.engine import Engine
from ctxaudit.rules.core.threads import Threads
from ctxaudit.settings import Settings


class Auditor:
    """Makes the label of each call. Give it the calls of one log, in order."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._engine = Engine(settings)
        self.threads = Threads(settings)
        self.start_new_log()

    def start_new_log(self) -> None:
        """Forget what the calls so far have shown. The caches stay, so text that comes again is not read again."""
        self._engine.first_calls = Table()
        self._conversations = Conversations()
        self._cache = CacheTracker()
        self._log_states = States()

    def audit(self, call: Call) -> Label:
        return self.label(self.follow(call))

    def follow(self, call: Call) -> AuditedCall:
        """Update the evidence that spans conversations. Call `label` next, unless another worker labels this call."""
        try:
            step = self._conversations.follow(call)
            audited = AuditedCall(call, step, self._settings, self.threads, self._log_states)
            if step.previous:
                self._cache.note_use(call, step)
            else:
                # A conversation's first call leaves in the cache what the first call of another may read.
                self._follow_cache(audited)
            audited.log_findings = self._engine.log_findings(audited)
        except RecursionError as error:
            raise InputError(call.envelope.origin, TOO_DEEP) from error
        return audited

    def label(self, audited: AuditedCall) -> Label:
        """Return the label of the call that was followed last. Label all the calls of a conversation, or none."""
        call, step = audited.request, audited.step
        try:
            tokens, window = audited.count, audited.window
            if step.previous:
                self._follow_cache(audited)
            findings = self._engine.findings(audited)
        except RecursionError as error:
            raise InputError(call.envelope.origin, TOO_DEEP) from error
        if withdrawn := [finding.fingerprint for finding in findings if finding.withdraws]:
            findings = [finding for finding in findings if not finding.withdraws]
        scopes = scope_tokens(call, tokens.meter, self._settings.metadata)
        cache, miss = audited.cache, audited.cache_miss
        return Label(call, tokens, audited.model, window, step, cache, miss, findings, scopes, withdrawn)

    def _follow_cache(self, call: AuditedCall) -> None:
        call.cache, call.cache_miss = self._cache.follow(call.request, call.step, call.count, call.model)
