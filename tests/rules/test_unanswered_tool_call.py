from tests.helpers import chat
from tests.rules.dialects import ASKS, CALL, CALLS, HI, RESPONDS, RESULT, found, gemini


def test_a_sent_request_cannot_end_on_a_call():
    sent = {"request": chat(HI, CALL), "url": "https://api.openai.com/v1/chat/completions"}
    assert found(sent) == [("unanswered-tool-call", "messages[1].tool_calls[0]")]


def test_a_call_needs_its_result_before_the_next_turn():
    assert found(chat(HI, CALL, HI)) == [("unanswered-tool-call", "messages[1].tool_calls[0]")]
    assert found(chat(HI, CALL, RESULT, HI)) == []


def test_a_gemini_result_under_the_role_function_answers_its_call():
    assert found(gemini(ASKS, CALLS, {**RESPONDS, "role": "function"}, ASKS)) == []


def test_openais_deprecated_function_role_needs_no_call_and_answers_no_tool_call():
    result = {"role": "function", "name": "weather", "content": "Sunny."}
    assert found(chat(HI, result, HI)) == []
    assert found(chat(HI, CALL, result, HI)) == [("unanswered-tool-call", "messages[1].tool_calls[0]")]
