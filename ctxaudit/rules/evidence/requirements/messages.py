"""What providers demand of each message. A quotation is the provider's own refusal."""

import re

from ctxaudit.context import Finding, Media, Message, Reasoning, Role, Severity, Text, ToolCall, ToolResult, Unknown
from ctxaudit.rules.evidence.requirements.registry import Api, RequirementScan, fault, requirement

_ROLES: dict[Api, tuple[str, ...]] = {
    "claude": ("user", "assistant", "system"),
    "converse": ("user", "assistant", "system"),
    "gemini": ("user", "model", "function", "tool", "assistant", ""),
    "mistral": ("user", "assistant", "system", "tool"),
    "openai-chat": ("user", "assistant", "system", "developer", "tool", "function"),
    "openai-responses": ("user", "assistant", "system", "developer"),
}
_CLAUDE_TAKES_SYSTEM_TURNS = (4, 8)
_CLAUDE_TAKES_ANY_START = (4, 0)
_LONGEST_CALL_ID, _LONGEST_CHAT_CALL_ID = 64, 40
_WITHOUT_FILES = (Role.ASSISTANT, Role.SYSTEM)


def _is_listed(message: Message | None) -> bool:
    """Return whether a message is in the body's message list, which a separate system prompt is not."""
    return message is not None and isinstance(message.path[-1], int)


@requirement("message", *_ROLES)
def known_role(message: Message, scan: RequirementScan) -> Finding | None:
    """Gemini: "Please use a valid role: user, model". The others list theirs in their API references."""
    api, role = scan.scope.api, message.written_role
    if role is None and api in ("claude", "converse", "openai-chat") and _is_listed(message):
        return fault(message, "This message has no role.", "send an object with a role and content")
    # Gemini ignores the role of its separate system instruction.
    is_separate_prompt = message.role is Role.SYSTEM and not _is_listed(message)
    if role is not None and not is_separate_prompt and role.lower() not in _ROLES[api]:
        return fault(message, "This API does not have this message's role.", "convert the message to this API's form")
    return None


@requirement("message", "claude", "converse")
def system_turn(message: Message, scan: RequirementScan) -> Finding | None:
    """Anthropic's guide to mid-conversation system messages: from 4.8, after a user turn and not before another."""
    previous, version = scan.previous, scan.scope.claude
    if message.role is Role.SYSTEM and _is_listed(message):
        too_old = version < _CLAUDE_TAKES_SYSTEM_TURNS if version else scan.scope.api == "converse"
        if too_old or (message.blocks and not _is_listed(previous)):
            return fault(message, "A system message is not allowed here.", "move it to the top-level `system`")
    elif message.role is Role.USER and previous and previous.role is Role.SYSTEM and _is_listed(previous):
        wrong = previous.text and not scan.blames(previous)
        return fault(previous, "A user turn follows this system message.", "put it after that turn") if wrong else None
    return None


@requirement("message", "claude", "converse", "gemini", "mistral", "openai-chat", "cohere")
def has_content(message: Message, scan: RequirementScan) -> Finding | None:
    """Anthropic: "all messages must have non-empty content except for the optional final assistant message".

    Bedrock: "The text field in the ContentBlock object is blank". Gemini: "contents.parts must not be empty".
    OpenAI: "expected a string, got null". Mistral: "Assistant message must have either content or tool_calls".
    """
    api = scan.scope.api
    if api == "claude" and (previous := scan.previous) and previous.role is Role.ASSISTANT and previous.is_blank:
        return _empty(previous)
    if message.role is Role.SYSTEM or (api == "claude" and message.role is Role.ASSISTANT):
        return None
    takes_empty_text = api in ("gemini", "openai-chat") or (api == "mistral" and message.role is not Role.ASSISTANT)
    return _empty(message) if not message.blocks or (not takes_empty_text and message.is_blank) else None


def _empty(message: Message) -> Finding:
    return fault(message, "This message is empty.", "drop it, or give it some text")


@requirement("message", "claude", "converse")
def no_empty_text(message: Message, _scan: RequirementScan) -> Finding | None:
    """Anthropic: "text content blocks must be non-empty"."""
    for block in message.blocks:
        if isinstance(block, Text) and not block.text and not message.is_blank:
            return fault(block, "This text block is empty.", "leave the block out when there is no text")
    return None


@requirement("message", "claude", "converse")
def claude_blocks(message: Message, scan: RequirementScan) -> Finding | None:
    """Anthropic's guides to tool use and thinking, and its refusals."""
    if scan.scope.claude is None:
        return None
    after_text = False
    for block in message.blocks:
        if isinstance(block, ToolResult) and message.role is Role.USER:
            if after_text and block.call:
                return fault(block, "Text comes before this tool result.", "put results first in their message")
            if block.is_error and not block.text and block is message.blocks[-1]:
                return fault(block, "This result is an error with no content.", "say what failed")
        elif isinstance(block, Reasoning) and not block.signature:
            return fault(block, "This thinking block has no signature.", "replay it as it came, or leave it out")
        after_text |= isinstance(block, Text)
    return None


@requirement("message", "claude", "converse")
def claude_calls(message: Message, scan: RequirementScan) -> Finding | None:
    """Anthropic: "tool_use ids must be unique", "String should match pattern", "Input should be a valid dictionary"."""
    own_ids = set()
    for block in message.blocks if scan.scope.claude else ():
        if not isinstance(block, ToolCall):
            continue
        if not block.call_id or not re.fullmatch(r"[\w-]+", block.call_id, re.ASCII):
            return fault(block, "This call's id is missing or has other than letters, digits, _ and -.", "rewrite it")
        if block.call_id in scan.ids:
            # An id of an earlier turn is recorded as accepted, though users also report refusals.
            level = None if block.call_id in own_ids else Severity.WARNING
            return fault(block, "An earlier tool call has the same id.", "drop the copy, or give it a new id", level)
        scan.ids.add(block.call_id)
        own_ids.add(block.call_id)
        if not isinstance(block.arguments, dict):
            return fault(block, "This call's input is not an object.", "send {} where there are no arguments")
    return None


@requirement("message", "openai-chat", "openai-responses")
def openai_blocks(message: Message, scan: RequirementScan) -> Finding | None:
    """OpenAI: "Missing required parameter", "string too long", "Image URLs are only allowed for ... role 'user'"."""
    chat = scan.scope.api == "openai-chat"
    longest = _LONGEST_CHAT_CALL_ID if chat else _LONGEST_CALL_ID
    scan.unchecked.append(message)
    for block in message.blocks:
        if isinstance(block, Text):
            continue
        if isinstance(block, Unknown) and block.name == "object":
            return fault(block, "This content part has no type.", "send a string, or parts that name their type")
        if isinstance(block, ToolCall | ToolResult) and block.path[-2:-1] == ("content",):
            return fault(block, "This block is in Anthropic's form.", "convert the history to this API's form")
        if isinstance(block, ToolResult) and not block.call_id and message.written_role == "tool":
            return fault(block, "This result has no tool_call_id.", "give it the id of its call")
        if isinstance(block, ToolCall) and (length := len(block.call_id or "")) > longest:
            # Chat's lower limit is known only from users' reports.
            level = None if length > _LONGEST_CALL_ID else Severity.WARNING
            return fault(block, f"This call's id is over {longest} characters.", "shorten it, in its result too", level)
        if isinstance(block, Media) and block.modality != "audio" and chat and message.role in _WITHOUT_FILES:
            return fault(block, "Only a user message can hold a file or an image.", "move it to a user message")
    return None


@requirement("message", "openai-chat")
def plain_name(message: Message, _scan: RequirementScan) -> Finding | None:
    """OpenAI: "Invalid 'messages[0].name': string does not match pattern"."""
    if message.name and message.role is not Role.TOOL and re.search(r"[\s<|\\/>]", message.name):
        return fault(message, "This message's name has a space or one of < | \\ / >.", "use _ in their place")
    return None


@requirement("message", "openai-responses")
def whole_items(message: Message, scan: RequirementScan) -> Finding | None:
    """OpenAI: "of type 'reasoning' was provided without its required following item", "Duplicate item found"."""
    previous = scan.previous
    if previous and previous.id and previous.blocks and isinstance(previous.blocks[0], Reasoning):
        stripped = not message.id and all(isinstance(block, Text) for block in message.blocks)
        if message.role is not Role.ASSISTANT or stripped:
            fix = "keep the message or call that came with it, id included, or drop the reasoning too"
            return fault(previous, "This reasoning item lacks the item that followed it.", fix)
    if message.id:
        if message.id in scan.ids:
            return fault(message, "An earlier item has the same id.", "drop the copy")
        scan.ids.add(message.id)
        if message.blocks and isinstance(block := message.blocks[0], Reasoning) and not block.signature:
            scan.stored_reasoning = scan.stored_reasoning or message
    return None


@requirement("message", "converse")
def starts_with_user(message: Message, scan: RequirementScan) -> Finding | None:
    """Bedrock: "A conversation must start with a user message". Claude 4.5 is recorded as taking any start."""
    claude = scan.scope.claude
    takes_any_start = claude and claude >= _CLAUDE_TAKES_ANY_START
    if message.role is not Role.ASSISTANT or _is_listed(scan.previous) or takes_any_start:
        return None
    level = Severity.WARNING if claude else None
    return fault(message, "The conversation starts with the assistant.", "cut the history at a user turn", level)


@requirement("message", "claude", "converse")
def note_reasoning(message: Message, scan: RequirementScan) -> None:
    """Record a reply that lacks reasoning. `thinking_is_replayed` judges it, as that takes the request's options."""
    if message.by_person:
        scan.reply_without_reasoning = None
    elif scan.previous and scan.previous.by_person and message.blocks:
        scan.reply_without_reasoning = None if isinstance(message.blocks[0], Reasoning) else message


@requirement("message", "converse", "gemini")
def note_calls(message: Message, scan: RequirementScan) -> None:
    """Record the tool calls that `tools_for_calls` and `gemini_calls` judge, as that takes the whole request."""
    if message.by_person:
        scan.unsigned_call = None
    if call := next((block for block in message.blocks if isinstance(block, ToolCall)), None):
        scan.first_call = scan.first_call or call
        if not _is_listed(scan.previous):
            scan.opening_call = call
        opens_step = scan.previous is None or scan.previous.role is not Role.ASSISTANT
        if opens_step and not call.signature:
            scan.unsigned_call = scan.unsigned_call or call


_NEVER_AFTER: dict[Api, set[tuple[Role, Role]]] = {
    "mistral": {(Role.SYSTEM, Role.ASSISTANT), (Role.SYSTEM, Role.TOOL)},
    "perplexity": {
        (Role.SYSTEM, Role.USER),
        (Role.SYSTEM, Role.ASSISTANT),
        (Role.USER, Role.USER),
        (Role.ASSISTANT, Role.ASSISTANT),
        (Role.ASSISTANT, Role.SYSTEM),
    },
}


@requirement("message", *_NEVER_AFTER)
def role_order(message: Message, scan: RequirementScan) -> Finding | None:
    """Mistral: "Unexpected role 'system' after role 'assistant'". Perplexity: "should alternate with assistant"."""
    previous = scan.previous
    if not previous or (message.role, previous.role) not in _NEVER_AFTER[scan.scope.api] or scan.blames(previous):
        return None
    fix = "move it to the start" if message.role is Role.SYSTEM else "make the turns alternate"
    return fault(message, f"The role {message.role} may not follow the role {previous.role}.", fix)
