"""Builds a made-up agent context of a given length: a shop's assistant, with its tools, history and retrieved pages."""

import json
from collections.abc import Callable, Iterator
from itertools import count

from ctxaudit.context import Call, Role, Text, ToolCall, ToolDefinition, ToolResult
from ctxaudit.formats.dialects.base import Turn
from ctxaudit.live.blindtest.facts import THINGS, FactPicker
from ctxaudit.live.request_builder import RequestBuilder

ROLE = "You are the assistant of a homeware shop."
_POLICIES = (
    "Answer from the records in this conversation.",
    "Keep replies short.",
    "Never promise a delivery date.",
    "Refunds need a manager's approval.",
)
_TOOL = ToolDefinition(
    "",
    name="read_records",
    description="Read the shop's records on a topic.",
    parameters={"type": "object", "properties": {"topic": {"type": "string"}}, "required": ["topic"]},
)
_FEWEST_NOTES, _MOST_NOTES, _TOKENS_PER_EXTRA_NOTE = 3, 30, 1000
_TOPICS = ("returns", "deliveries", "back orders", "repairs", "the showroom", "supplier invoices", "the spring sale")
_REMARKS = (
    "A customer asked whether the {thing} comes in a larger size.",
    "The {thing} was moved to the back of the store room.",
    "One {thing} arrived with a scratch and went back to the maker.",
    "The price of the {thing} is under review.",
    "Each {thing} ships in a padded box.",
    "The supplier of the {thing} closes over the holidays.",
    "Staff should check every {thing} before it is packed.",
    "Demand for the {thing} rose after the catalogue went out.",
)


def haystack(builder: RequestBuilder, facts: FactPicker, tokens: int) -> Call:
    """Return a request of about `tokens`, with at least a system prompt and one exchange."""
    random = facts.random
    size = min(_FEWEST_NOTES + tokens // _TOKENS_PER_EXTRA_NOTE, _MOST_NOTES)

    def notes(many: int) -> list[str]:
        return [
            facts.filler().line().text if index % 2 else random.choice(_REMARKS).format(thing=random.choice(THINGS))
            for index in range(many)
        ]

    policies = random.sample(_POLICIES, 2)
    turns: list[Turn] = [(Role.SYSTEM, [Text(" ".join([ROLE, policies[0], *notes(size - 1)[::-1], policies[1]]))])]
    used, exchanges = builder.count(builder.build(turns, [_TOOL])).total, _exchanges(facts, lambda: notes(size))
    bare = builder.count(builder.build(turns)).total
    while True:
        exchange = next(exchanges)
        cost = builder.count(builder.build([turns[0], *exchange])).total - bare
        if len(turns) > 1 and used + cost / 2 > tokens:
            return builder.build(turns, [_TOOL])
        turns += exchange
        used += cost


def _exchanges(facts: FactPicker, notes: Callable[[], list[str]]) -> Iterator[list[Turn]]:
    """Yield tool calls, documents and chat in rotation, from a random start so that no depth is tied to one kind."""
    for number in count(facts.random.randrange(3)):
        topic = facts.random.choice(_TOPICS)
        if number % 3 == 0:
            result = json.dumps({"notes": notes()})
            yield looked_up(f"Pull up the records on {topic}.", topic, result, f"call{number:05}")
        elif number % 3 == 1:
            page = f"<document>\n{' '.join(notes())}\n</document>\nFile this under {topic}."
            yield [(Role.USER, [Text(page)]), (Role.ASSISTANT, [Text("It is filed.")])]
        else:
            update = " ".join([f"Here is the news on {topic}.", *notes()])
            yield [(Role.USER, [Text(update)]), (Role.ASSISTANT, [Text("I have noted that.")])]


def looked_up(request: str, topic: str, result: str, call_id: str) -> list[Turn]:
    """Return a whole turn in which a tool is called. Mistral's servers take only ids of nine letters and digits."""
    return [
        (Role.USER, [Text(request)]),
        (Role.ASSISTANT, [ToolCall(json.dumps({"topic": topic}), name=_TOOL.name, call_id=call_id)]),
        (Role.TOOL, [ToolResult(result, name=_TOOL.name, call_id=call_id)]),
        (Role.ASSISTANT, [Text("I have read them.")]),
    ]
