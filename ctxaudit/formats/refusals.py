"""What a server's refusal says."""

import re
from typing import Any

from ctxaudit.context.values import as_count, as_object, as_str, as_text, dig

# The wordings of OpenAI, vLLM, DeepSeek and OpenRouter, and of Anthropic.
_WINDOW = r"maximum context length is (\d{3,8}) tokens|tokens > (\d{3,8}) maximum"
# The types, codes and statuses by which providers blame the request itself.
_INVALID = r"invalid_request|INVALID_ARGUMENT|BadRequest|Validation|request_too_large|\b(400|413|422)\b"
# Providers report some faults of the account, and their content filters, in the same way.
_NOT_THE_REQUEST = r"(?i)api.key|authenticat|credit balance|usage limits|quota|content.?(filter|policy|management)"
_MESSAGE_PATHS = (("error", "message"), (0, "error", "message"), ("error",), ("message",), ("detail",))


def error_message(response: Any) -> str | None:
    return next(filter(None, (as_str(dig(response, *path)) for path in _MESSAGE_PATHS)), None)


def error_code(response: Any) -> str | None:
    return as_str(dig(response, "error", "code"))


def stated_delay(response_text: str) -> str:
    """Return the seconds that a Gemini error asks the caller to wait, as they are written, or an empty string."""
    found = re.search(r'"retryDelay": ?"(\d{1,9}(?:\.\d+)?)s"', response_text)
    return found[1] if found else ""


def _error(response: Any) -> Any:
    fields = as_object(response)
    return fields if fields.get("object") == "error" or "__type" in fields else fields.get("error")


def stated_refusal(response: Any) -> str | None:
    """Return the message of an error that calls the request invalid. Rate limits and outages give None."""
    if not (error := as_object(_error(response))):
        return None
    kind = " ".join(str(error.get(key)) for key in ("type", "__type", "code", "status"))
    message = as_str(error.get("message"))
    return message if re.search(_INVALID, kind) and not re.search(_NOT_THE_REQUEST, f"{kind} {message}") else None


def stated_window(response: Any) -> int | None:
    error = _error(response)
    if not error:
        return None
    found = re.search(_WINDOW, as_text(error))
    return int(found[1] or found[2]) if found else as_count(dig(error, "n_ctx"))
