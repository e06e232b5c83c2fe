"""Sending requests to a model, and adapting them to the options that its server refuses."""

import re

import httpx
from msgspec.structs import replace

from ctxaudit.context import CtxauditError
from ctxaudit.context.values import Object, dig
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.base import with_value
from ctxaudit.formats.dialects.workarounds import RENAME_OUTPUT_LIMIT, WORKAROUNDS, Workaround
from ctxaudit.live.answer import Answer, Ask, answer_of
from ctxaudit.live.endpoint import Endpoint
from ctxaudit.live.http import RejectedError, TransientError, post

_THINKING_ROOM, _LEAST_THINKING_ROOM = 8192, 1024
_MOST_FAILURES_IN_A_ROW = 4


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._dialect = dialect(endpoint.api)
        is_openai = endpoint.provider in ("openai", "azure") and endpoint.api == "openai-chat"
        self._workarounds = [RENAME_OUTPUT_LIMIT] if is_openai else []
        """The changes that are made to every request, as the server has complained or is known to."""
        self._thinks = False
        self._has_answered = False
        self._failures = 0

    @property
    def notes(self) -> list[str]:
        return [workaround.note for workaround in self._workarounds if workaround.note]

    async def ask(self, http: httpx.AsyncClient, ask: Ask) -> Answer:
        """Return the answer. If the model uses up its output limit on thinking, this and later calls get more."""
        if self._thinks and ask.needs_text:
            return await self._ask_with_thinking_room(http, ask)
        answer = await self._ask(http, ask)
        if ask.needs_text and answer.ran_out_thinking:
            self._thinks = True
            again = await self._ask_with_thinking_room(http, ask)
            output = (answer.usage.output or 0) + (again.usage.output or 0)
            return replace(again, usage=again.usage._replace(output=output))
        return answer

    async def _ask_with_thinking_room(self, http: httpx.AsyncClient, ask: Ask) -> Answer:
        """Ask with ample room for thinking, and again with less if that exceeds the model's limits."""
        answer = await self._ask(http, ask._replace(room=ask.room + _THINKING_ROOM, tests_size=True))
        if answer.status == "too-long":
            return await self._ask(http, ask._replace(room=ask.room + _LEAST_THINKING_ROOM))
        return answer

    async def _ask(self, http: httpx.AsyncClient, ask: Ask) -> Answer:
        endpoint, tried, body = self._endpoint, list(self._workarounds), self._body_to_send(ask)
        try:
            response = await post(http, endpoint, endpoint.http_api.route, body, self._dialect.is_reply)
        except RejectedError as error:
            if error.too_long:
                return Answer("too-long", str(error))
            # OpenAI's reasoning models report running out of room as a bad request.
            if "output limit was reached" in str(error):
                return Answer("cut")
            if self._add_workaround(str(error), tried):
                return await self._ask(http, ask)
            if ask.tests_size:
                return Answer("too-long", str(error))
            if not self._has_answered:
                raise CtxauditError(f"{endpoint.address} refuses the request: {error}") from None
            return Answer("failed", str(error))
        except TransientError as error:
            self._failures += 1
            if self._failures >= _MOST_FAILURES_IN_A_ROW or not self._has_answered:
                raise CtxauditError(f"{endpoint.address}: {error}") from None
            return Answer("failed", str(error))
        self._has_answered, self._failures = True, 0
        return answer_of(self._dialect.reply(response), blocked=self._dialect.is_blocked(response))

    def _add_workaround(self, complaint: str, tried: list[Workaround]) -> bool:
        """Adopt the first untried workaround that matches the complaint, and return whether there was one."""
        for workaround in WORKAROUNDS:
            if workaround not in tried and re.search(workaround.complaint, complaint, re.IGNORECASE):
                # A concurrent call may have met the same complaint.
                if workaround not in self._workarounds:
                    self._workarounds.append(workaround)
                return True
        return False

    def _body_to_send(self, ask: Ask) -> Object:
        room = ask.room + (self._dialect.options(ask.body).thinking_budget or 0)
        body, path = self._dialect.ready_to_send(ask.body, self._endpoint.model, room), self._dialect.temperature_path
        if ask.keeps_temperature:
            body = with_value(body, path, dig(ask.body, *path))
        for workaround in self._workarounds:
            body = workaround.change(body, self._dialect)
        return body
