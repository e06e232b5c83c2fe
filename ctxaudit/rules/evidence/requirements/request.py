"""What providers demand of a request as a whole. A quotation is the provider's own refusal."""

from ctxaudit.context import Finding, Message, OutputSchema, Role, Severity, Text
from ctxaudit.context.cache import cached
from ctxaudit.formats.features import Feature, has_strict_version, is_batched, is_refused_by_strict_version
from ctxaudit.formats.written import slip_in
from ctxaudit.rules import AuditedCall
from ctxaudit.rules.core.collected import collected
from ctxaudit.rules.evidence.requirements.models import restricted
from ctxaudit.rules.evidence.requirements.registry import RequirementScan, fault, requirement
from ctxaudit.rules.evidence.requirements.tools import strict_schema

_LEAST_RESPONSES_OUTPUT = 16
_LEAST_THINKING = 1024
_SLIPS = {
    "empty calls": ("This message's list of tool calls is empty.", "leave tool_calls out"),
    "object": ("This message has an object where the API takes a string.", "serialise it as JSON"),
}
# In a batch, the beta `output-300k-2026-03-24` raises the limit. It is a header, which a batch file does not show.
_MOST_BATCH_OUTPUT, _CLAUDE_HAS_BATCH_BETA = 300_000, (4, 6)


@requirement("request", "claude", "converse", "openai-chat")
def output_within_limit(call: AuditedCall, scan: RequirementScan) -> Finding | None:
    """OpenAI: "max_tokens is too large". Anthropic: "is the maximum allowed number of output tokens"."""
    asked, limit = call.request.options.max_output, call.model.output_limit if call.model else None
    if is_batched(call.request) and (scan.scope.claude or ()) >= _CLAUDE_HAS_BATCH_BETA:
        limit = _MOST_BATCH_OUTPUT
    if not (asked and limit and asked > limit):
        return None
    # A host's own figure is often only a default, and a deployment can be named after any model.
    level = None if call.window.host in ("anthropic", "openai") else Severity.WARNING
    what = f"The request asks for {asked:,} tokens of output, and the model writes at most {limit:,}."
    return fault(None, what, f"ask for at most {limit:,}", level)


@requirement("request", "openai-responses")
def responses_options(call: AuditedCall, scan: RequirementScan) -> Finding | None:
    """OpenAI: "Expected a value >= 16", "Items are not persisted when `store` is set to false"."""
    options = call.request.options
    if options.max_output is not None and options.max_output < _LEAST_RESPONSES_OUTPUT:
        return fault(None, f"max_output_tokens is below {_LEAST_RESPONSES_OUTPUT}.", "raise it")
    if options.stored is False and (item := scan.stored_reasoning):
        what = "This reasoning item is only an id, and with `store` false the server has not kept it."
        return fault(item, what, "include reasoning.encrypted_content and replay it, or drop the item")
    return None


@requirement("request", "claude", "converse")
def thinking_budget(call: AuditedCall, scan: RequirementScan) -> Finding | None:
    """Anthropic: "`max_tokens` must be greater than `thinking.budget_tokens`", and its guide to extended thinking."""
    options = call.request.options
    if not scan.scope.claude or options.thinking != "enabled" or options.thinking_budget is None:
        return None
    if options.thinking_budget < _LEAST_THINKING:
        return fault(None, f"The thinking budget is below {_LEAST_THINKING:,}.", "raise it, or turn thinking off")
    if options.max_output and options.max_output <= options.thinking_budget:
        what = f"The output limit of {options.max_output:,} is not above the thinking budget, which is part of it."
        # Interleaved thinking, which a header turns on, lets the budget span several tool calls.
        level = Severity.WARNING if call.request.tools else None
        return fault(None, what, f"raise the output limit above {options.thinking_budget:,}", level)
    return None


@requirement("request", "claude", "converse")
def thinking_is_replayed(call: AuditedCall, scan: RequirementScan) -> Finding | None:
    """Anthropic: "Expected `thinking` or `redacted_thinking`". It may turn thinking off instead, hence a warning."""
    reply = scan.reply_without_reasoning
    if reply is None or reply is scan.previous or call.request.options.thinking != "enabled":
        return None
    what = "Thinking is on, but this turn's first reply has lost its thinking block."
    return fault(reply, what, "replay it as it came", Severity.WARNING) if scan.scope.claude else None


@requirement("request", "openai-chat", "openai-responses")
def plain_spelling(call: AuditedCall, scan: RequirementScan) -> Finding | None:
    """OpenAI: "Invalid 'messages[1].tool_calls': empty array", "expected a string, but got an object instead"."""
    for place, message in enumerate(scan.unchecked):
        if slip := slip_in(call.request, message):
            del scan.unchecked[:place]
            return fault(message, *_SLIPS[slip])
    scan.unchecked.clear()
    return None


@requirement("request", "claude", "converse", "mistral", "perplexity")
def last_turn(call: AuditedCall, scan: RequirementScan) -> Finding | None:
    """Anthropic: "does not support assistant message prefill". Mistral: "Expected last role User or Tool"."""
    request, scope = call.request, scan.scope
    last = scan.previous
    if not last or last.role is not Role.ASSISTANT or not all(isinstance(block, Text) for block in last.blocks):
        return None
    # Only a URL or an output limit shows that this is a request, and not a conversation saved after the reply.
    if not (request.envelope.url or request.options.max_output) or request.options.prefill or not last.text:
        return None
    what = "The request ends on the assistant's turn, which this model cannot go on with."
    if scope.api in ("mistral", "perplexity"):
        return fault(last, what, "end on a user turn")
    if found := restricted(call, Feature.PREFILL, last, what):
        return found
    if scope.claude and last.text[-1].isspace():
        return fault(last, "The assistant's last turn ends in white space.", "strip it")
    return None


@requirement("request", "claude", "converse", "gemini")
def has_messages(call: AuditedCall, _scan: RequirementScan) -> Finding | None:
    """Anthropic: "at least one message is required". Gemini: "contents is not specified"."""
    messages = call.request.messages
    if call.request.options.held_context or (messages and messages[-1].role is not Role.SYSTEM) or len(messages) > 1:
        return None
    return fault(None, "The request has no messages.", "keep at least the current user turn")


@requirement("request", "claude", "converse", "openai-chat", "openai-responses")
def chosen_tool_is_offered(call: AuditedCall, _scan: RequirementScan) -> Finding | None:
    """Anthropic: "Tool ... not found in provided tools". OpenAI: "only allowed when 'tools' are specified"."""
    options, tools = call.request.options, call.request.tools
    if options.tool_choice != "named" or options.held_context:
        return None
    if any(tool.builtin or tool.name in options.chosen_tools for tool in (*tools, *call.request.added_tools)):
        return None
    what = f"The forced tool {options.chosen_tools[0]} is not among the tools."
    return fault(None, what, "add it, or do not force it")


@requirement("request", "converse")
def tools_for_calls(call: AuditedCall, scan: RequirementScan) -> Finding | None:
    """Bedrock: "The toolConfig field must be defined when using toolUse and toolResult content blocks"."""
    if not call.request.tools and not call.request.is_message_list and (first := scan.first_call):
        return fault(first, "The history holds tool calls, but the request has no tools.", "send toolConfig too")
    return None


@requirement("request", "gemini")
def gemini_calls(call: AuditedCall, scan: RequirementScan) -> Finding | None:
    """Gemini: "function call turn comes immediately after a user turn", "is missing a thought_signature"."""
    if (opening := scan.opening_call) and not call.request.options.held_context:
        return fault(opening, "The conversation starts with a tool call.", "cut the history at a user turn")
    what = "This call of the current turn has no thought signature."
    return restricted(call, Feature.STRIPPED_REASONING, scan.unsigned_call, what) if scan.unsigned_call else None


@requirement("request", "claude")
def strict_content(call: AuditedCall, _scan: RequirementScan) -> Finding | None:
    """Anthropic's guide to API version 2026-10-21."""
    request = call.request
    for message in request.messages if has_strict_version(request) and call.window.host == "anthropic" else ():
        for block in message.blocks:
            if is_refused_by_strict_version(request, message, block):
                what = "a document in a reply" if message.role is Role.ASSISTANT else "citations on a user's text"
                return fault(block, f"This version of the API refuses {what}.", "move or leave out that part")
    return None


@collected
def _mentioning_json(message: Message) -> list[Message]:
    return [message] if "json" in message.text.lower() else []


@requirement("request", "openai-chat", "openai-responses")
def output_format(call: AuditedCall, _scan: RequirementScan) -> Finding | None:
    """OpenAI: "'messages' must contain the word 'json' in some form", and its rules for strict schemas."""
    options, schema = call.request.options, call.request.output_schema
    if options.json_mode and not options.held_context and not call.scan(_mentioning_json).found:
        return fault(None, "JSON mode is on, but no message says JSON.", "ask for JSON in the system prompt")
    return _strict_output(schema) if schema and schema.strict else None


@cached
def _strict_output(schema: OutputSchema) -> Finding | None:
    return strict_schema(schema, schema.schema)
