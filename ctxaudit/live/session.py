"""Sending a run's calls in an order that suits the prompt cache, within the spending limit, and saving the answers."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, TypeVar

import httpx

from ctxaudit.context import Call, Usage
from ctxaudit.context.wording import plural
from ctxaudit.count.models import model_facts
from ctxaudit.formats.dialects.detect import read_url
from ctxaudit.live.answer import Answer, Ask
from ctxaudit.live.blocking import wait_for
from ctxaudit.live.client import Client
from ctxaudit.live.endpoint import Endpoint, resolve
from ctxaudit.live.http import connect
from ctxaudit.live.journal import Journal, digest, scratch_path
from ctxaudit.live.request_builder import RequestBuilder
from ctxaudit.live.run_options import RunOptions
from ctxaudit.live.spending import Bill, Estimate, billed, total
from ctxaudit.settings import Settings

# Requests often allow a hundred times the output that they get. What is really spent is checked before each call.
_LIKELY_OUTPUT = 512

T = TypeVar("T")
Group = Sequence[Ask]
"""Requests that share a prefix. The first is sent alone, so that the rest find that prefix in the cache."""


class RunSummary(NamedTuple):
    """The endpoint, usage and notes that every live command reports."""

    endpoint: Endpoint
    spent: Bill
    """The usage that the server reported, or ctxaudit's own count where it reported none."""
    reports_cache: bool
    resumed: int
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        usage = {
            "calls": self.spent.calls,
            "resumed": self.resumed,
            "input_tokens": self.spent.input,
            "cached_input_tokens": self.spent.cached if self.reports_cache else None,
            "output_tokens": self.spent.output,
            "price": self.spent.price,
        }
        return {"endpoint": self.endpoint.to_dict(), "usage": usage, "notes": self.notes}


class Session:
    """One run of a command. `call` and `identity` tell its saved answers from those of other runs at the endpoint."""

    def __init__(
        self, options: RunOptions, settings: Settings, call: Call | None, *identity: object, tools: bool = False
    ) -> None:
        endpoint = resolve(options.choice, settings, call, tools=tools)
        self.journal = Journal(options.run or scratch_path(endpoint.to_dict(), call and call.body, repr(identity)))
        self.notes: list[str] = []
        self.on_answer: Callable[[], None] = lambda: None
        self._settings, self._options = settings, options
        self._has_failures = False
        self._clients: dict[Endpoint, Client] = {}
        self._spent = Bill()
        self._reports_cache = False
        self._not_yet_reused = set(self.journal.answers)
        self._resumed = 0
        self.use(endpoint)

    def use(self, endpoint: Endpoint) -> None:
        """Send the next calls to this endpoint. All endpoints share the spending limit and the saved answers."""
        self.endpoint = endpoint
        self.builder = RequestBuilder(endpoint, self._settings)
        self.builder.notes = self.notes
        self.model = model_facts(endpoint.model, endpoint.provider, self._settings)
        self._list_prices = model_facts(endpoint.model, read_url(str(endpoint.base_url)).provider, Settings())
        self._client = self._clients.setdefault(endpoint, Client(endpoint))

    @property
    def run(self) -> RunSummary:
        notes = dict.fromkeys([*self.notes, *(note for client in self._clients.values() for note in client.notes)])
        return RunSummary(self.endpoint, self._spent, self._reports_cache, self._resumed, list(notes))

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Report saved answers before and after the run, and delete the file of an unnamed run that completed."""
        journal, tell, is_complete = self.journal, self._options.tell, False
        if journal.answers:
            tell(f"resuming with {plural(len(journal.answers), 'saved answer')} from {journal.path}")
        try:
            yield
            is_complete = not self._has_failures
        finally:
            if journal.answers and not is_complete:
                tell(f"{plural(len(journal.answers), 'answer')} saved; the same command carries on from there")
            elif not self._options.run and journal.path.is_file():
                journal.path.unlink()

    def estimate(self, groups: Sequence[Group], *, adapts: bool = False) -> Estimate:
        """Return the expected cost of the calls that have no saved answer."""
        bills = [
            billed(Usage(ask.tokens, min(ask.room, _LIKELY_OUTPUT), ask.shared if index else 0), self.model)
            for group in groups
            for index, ask in enumerate(ask for ask in group if self._key(ask) not in self.journal.answers)
        ]
        return Estimate(total(bills), adapts)

    def allow(self, planned: Bill) -> None:
        """Raise an error unless the planned calls are within the limit or the user accepts them."""
        self._options.limit.check(self._spent, planned, self._list_prices)

    def ask(self, groups: Sequence[Group]) -> list[list[Answer]]:
        self.allow(self.estimate(groups).bill)
        self.journal.open()
        return wait_for(self._ask_groups(groups))

    def ask_one(self, ask: Ask) -> Answer:
        return self.ask([[ask]])[0][0]

    async def _ask_groups(self, groups: Sequence[Group]) -> list[list[Answer]]:
        open_groups, open_calls = (asyncio.Semaphore(self.endpoint.concurrency) for _ in range(2))

        async def ask_group(group: Group) -> list[Answer]:
            async with open_groups:
                first = [await ask_when_free(ask) for ask in group[:1]]
                return first + await _gathered(map(ask_when_free, group[1:]))

        async def ask_when_free(ask: Ask) -> Answer:
            async with open_calls:
                return await self._answer(http, ask)

        async with connect(self.endpoint) as http:
            return await _gathered(map(ask_group, groups))

    async def _answer(self, http: httpx.AsyncClient, ask: Ask) -> Answer:
        key = self._key(ask)
        if key in self.journal.answers:
            self._resumed += key in self._not_yet_reused
            self._not_yet_reused.discard(key)
            return self.journal.answers[key]
        # Thinking can cost more than was estimated, so the limit is checked again before each call.
        self._options.limit.check(self._spent, Bill(), self._list_prices, may_ask=False)
        answer = await self._client.ask(http, ask)
        usage, served = answer.usage, answer.status not in ("failed", "too-long")
        bill = billed(usage._replace(input=usage.input or (ask.tokens if served else 0)), self.model)
        self._spent = total([self._spent, bill])
        self._reports_cache |= usage.cache_read is not None
        if answer.status == "failed":
            self._has_failures = True
        else:
            self.journal.add(key, answer)
        self.on_answer()
        return answer

    def _key(self, ask: Ask) -> str:
        endpoint = self.endpoint
        return digest(str(endpoint.base_url), endpoint.api, endpoint.model, ask.body, ask.room, ask.repeat)


class LiveJob(ABC, Generic[T]):
    """A command that calls a model. Creating one sends nothing, so that it can be priced before it is run."""

    session: Session

    @property
    @abstractmethod
    def estimate(self) -> Estimate: ...

    @abstractmethod
    def run(self) -> T: ...

    def finish(self) -> T:
        """Run the job, and keep its answers only if it stops early."""
        with self.session.saving():
            return self.run()


async def _gathered(calls: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run calls concurrently. They fail for the same reason, so the first error cancels the rest and stands for all."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = list(map(group.create_task, calls))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
