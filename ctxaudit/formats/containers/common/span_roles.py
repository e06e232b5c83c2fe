"""What a span's attributes say about its place in a run: a call, a tool or an agent, and whose."""

from ctxaudit.context.values import Object, as_object, as_str, as_text, decoded, first
from ctxaudit.formats.containers.common import attribute_names as names
from ctxaudit.formats.containers.common.span_tree import Node

_CALLS = {
    "call_llm",
    "chat",
    "chat.completions",
    "chat_model",
    "completion",
    "dogenerate",
    "dostream",
    "generate_content",
    "generation",
    "llm",
    "response",
    "responses",
    "text_completion",
}


def kind_of(attributes: Object) -> str:
    """Return `call` for a call to a model, or else the span's own word for its kind, such as `tool`."""
    kind = as_text(decoded(first(attributes, *names.KIND))).lower()
    kind = kind.rpartition(".")[2] if kind.startswith("ai.") else kind
    return "call" if kind in _CALLS or (not kind and first(attributes, *names.ONLY_ON_CALLS)) else kind


def set_role(node: Node, attributes: Object, name: str) -> None:
    """Set a node's session, user, agent and tool from its span's attributes."""
    kind, metadata = kind_of(attributes), as_object(decoded(attributes.get("metadata")))
    node.session = as_str(decoded(first(attributes, *names.SESSION) or metadata.get("thread_id")))
    node.user = as_str(first(attributes, *names.USER))
    node.agent = as_str(first(attributes, *names.AGENT) or metadata.get("lc_agent_name"))
    if kind == "agent":
        node.agent = node.agent or name
    if kind in ("tool", "execute_tool", "toolcall") or (not kind and "gen_ai.tool.name" in attributes):
        node.tool = as_str(first(attributes, *names.TOOL_NAME)) or name
        node.tool_call_id = as_str(first(attributes, *names.TOOL_CALL_ID))
