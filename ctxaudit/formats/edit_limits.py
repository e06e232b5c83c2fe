"""What providers demand of a request that has been edited."""

from ctxaudit.context import Block, Call, Message, Reasoning, Role, Text
from ctxaudit.formats.features import Feature
from ctxaudit.formats.model_names import claude_version
from ctxaudit.formats.restrictions import restrictions_on

_CLAUDE_APIS = ("anthropic-messages", "bedrock-converse")


def bound_thinking(call: Call) -> list[Reasoning]:
    """Return the thinking blocks that are valid only while everything before them stays unchanged."""
    if not binds_thinking(call):
        return []
    return [block for block in call.blocks() if isinstance(block, Reasoning) and block.signature]


def binds_thinking(call: Call) -> bool:
    """Return whether the model ties each thinking block to the tools, system prompt and messages before it."""
    model = (call.model or "").lower()
    if claude_version(model):
        # The model does so behind a gateway too.
        return Feature.EDITED_PREFIX in restrictions_on("anthropic-messages", "anthropic", model, frozenset())
    # A cloud's URL or ARN can hide the version. Models that bind thinking take no thinking budget.
    may_be_claude = "claude" in model or (call.api in _CLAUDE_APIS and (not model or model.startswith("arn:")))
    return may_be_claude and call.options.thinking != "enabled"


def required_json_mention(call: Call) -> Block | None:
    """Return a block that has to keep the word "JSON", since JSON mode is refused when no message has it."""
    if not call.options.json_mode:
        return None
    turn = call.current_turn

    def preference(mention: tuple[Message, Block]) -> tuple[bool, bool, bool]:
        message, block = mention
        # The Responses API looks only in the message list, and not in `instructions`.
        is_listed = isinstance(message.path[-1], int)
        return is_listed, message.role is Role.SYSTEM or message is turn, isinstance(block, Text)

    mentions = [(one, block) for one in call.messages for block in one.blocks if "json" in block.text.lower()]
    return max(reversed(mentions), key=preference)[1] if mentions else None
