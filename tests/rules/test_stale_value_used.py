import pytest

from tests.helpers import assistant, chat, exchange, findings, user
from tests.rules.support import parcel, supply


@pytest.mark.parametrize(
    ("answer", "used"),
    [
        ("We have 12 in stock.", True),
        ("Yes, B-7 can be ordered today.", True),
        ("Good news: it is available, so you can order it.", True),
        ("B-7 还有 12 件，可以下单。", True),
        ("There were 12 earlier, and now there are 0.", False),
        ("Sorry, B-7 is out of stock.", False),
        ("B-7 cannot be ordered.", False),
        ("We have 12 in stock of C-900.", False),
        ("We open at 12.", False),
        ("Shall I tell you when it is available?", False),
    ],
)
def test_an_answer_that_uses_the_old_value(answer, used):
    found = findings(chat(user("Hi"), supply(12), supply(0), assistant(answer)), "stale-value-used")
    assert [f["related"] for f in found] == [["messages[2]", "messages[4]"]] * used


@pytest.mark.parametrize(("answer", "used"), [("It has been sent.", True), ("I traced the sent parcel.", False)])
def test_a_state_is_used_only_where_it_is_claimed(answer, used):
    assert (
        len(findings(chat(user("Hi"), parcel("sent"), parcel("lost"), assistant(answer)), "stale-value-used")) == used
    )


def moved_order():
    views = [exchange("get_order", {"order_id": "W-1001"}, {"city": city}) for city in ("Austin", "Dallas")]
    return [user("Hi"), *views]


@pytest.mark.parametrize(
    ("answer", "levels"),
    [
        ("The city of W-1001 is Austin.", ["warning"]),
        ("The delivery city is Austin.", ["note"]),
        ("W-1001 passes through Austin.", []),
        ("The city of W-1002 is Austin.", []),
    ],
)
def test_a_use_is_a_warning_only_if_it_names_the_entity_and_the_field(answer, levels):
    assert [it["severity"] for it in findings(chat(*moved_order(), assistant(answer)), "stale-value-used")] == levels


def test_an_old_secret_is_masked_in_the_quote():
    reads = [exchange("get_login", {"id": "L-100"}, {"password": it}) for it in ("Tr0ub4dor&3x", "c0rrect-H0rse9")]
    [finding] = findings(chat(user("Hi"), *reads, assistant("L-100 has the password Tr0ub4dor&3x")), "stale-value-used")
    assert "Tr0ub" not in finding["message"]
    assert "[credential]" in finding["message"]


def test_a_value_that_holds_again_may_be_used():
    assert not findings(
        chat(user("Hi"), supply(12), supply(0), supply(12), assistant("12 in stock.")), "stale-value-used"
    )


def test_a_call_that_passes_the_old_value_on():
    rates = [exchange("get_rate", {"room_id": "R-12"}, {"price": price}) for price in (90, 140)]
    booking = exchange("book_room", {"room_id": "R-12", "price": 90}, "Error: wrong price")
    [finding] = findings(chat(user("Hi"), *rates, booking), "stale-value-used")
    assert finding["path"] == "messages[5].tool_calls[0]"


def test_setting_a_field_back_is_no_use_of_it():
    read = exchange("get_room", {"room_id": "R-12"}, {"price": 90})
    writes = [exchange("update_room", {"room_id": "R-12", "price": price}, "ok") for price in (140, 90)]
    assert not findings(chat(user("Hi"), read, *writes), "stale-value-used")


def test_the_recorded_reply_is_the_same_fault_in_the_next_call():
    history, answer = [user("Hi"), supply(12), supply(0)], assistant("We have 12 in stock.")
    log = [
        {"request": chat(*history), "response": {"choices": [{"message": answer}]}},
        {"request": chat(*history, answer, user("Good."))},
    ]
    assert [(f["call"], f["first_call"]) for f in findings(log, "stale-value-used")] == [(1, 1), (2, 1)]


@pytest.mark.parametrize(("turn", "uses"), [("Go on.", 1), ("For W-1001, put Austin as before.", 0)])
def test_a_reply_may_use_an_old_value_that_the_last_turn_gives(turn, uses):
    reply = {"choices": [{"message": assistant("The city of W-1001 is Austin.")}]}
    record = {"request": chat(*moved_order(), user(turn)), "response": reply}
    assert len(findings(record, "stale-value-used")) == uses
