import pytest

from ctxaudit.context import ToolCall, ToolDefinition, ToolResult
from ctxaudit.context.values import as_text
from ctxaudit.settings.tools import ToolSettings
from ctxaudit.stale.calls.tool_names import WRITES
from ctxaudit.stale.observation import observe
from ctxaudit.stale.profiles import Toolbox


def profile_of(name, arguments=None, result="", others=(), settings=None, **definition):
    tools = [ToolDefinition("", name=name, **definition), *(ToolDefinition("", name=other) for other in others)]
    toolbox = Toolbox(tools, {name: ToolSettings(**settings or {})})
    if arguments is None:
        return toolbox.profile(name)
    call = ToolCall(as_text(arguments), name=name, arguments=arguments)
    return observe(ToolResult(as_text(result), name=name, call=call), 0, None, toolbox).profile


def schema(*names):
    return {"type": "object", "properties": {name: {} for name in names}}


@pytest.mark.parametrize(
    ("name", "effect"),
    [
        ("GetInvoice", "read"),
        ("invoices.delete", "delete"),
        ("mcp__crm__invoice-create", "create"),
        ("RESEND_INVOICE", "change"),
        ("refund_status", "read"),
        ("exchange_rate", "read"),
        ("transfer_list", "read"),
        ("status_update", "change"),
        ("clear_history", "delete"),
        ("set_status", "change"),
        ("check_in_guest", "change"),
        ("get_current_time", "none"),
    ],
)
def test_a_name_is_the_last_resort(name, effect):
    profile = profile_of(name)
    assert (profile.effect, profile.effect_basis) == (effect, "name")


@pytest.mark.parametrize(
    ("name", "evidence", "effect", "basis"),
    [
        ("close_case", {"settings": {"effect": "none"}, "annotations": {"readOnlyHint": True}}, "none", "settings"),
        ("close_case", {"annotations": {"readOnlyHint": True}, "description": "Closes it."}, "read", "annotations"),
        ("check_case", {"annotations": {"readOnlyHint": False}}, "change", "annotations"),
        ("cases", {"arguments": {"action": "delete"}, "description": "Lists cases."}, "delete", "arguments"),
        ("case", {"description": "Removes a case."}, "delete", "schema"),
        ("post_case", {"description": "Gets the case of a post."}, "read", "schema"),
        ("triage", {"parameters": schema("case_id", "dryRun")}, "change", "schema"),
        ("reroute_parcel", {"arguments": {"id": 1}, "result": "Parcel rerouted."}, "change", "results"),
        ("intake", {"arguments": {"a": 1, "b": 2}, "result": {"case_id": 9, "status": "queued"}}, "create", "results"),
        ("refund_cases", {"arguments": {}, "result": [{"id": 1}]}, "read", "results"),
        ("get_health", {"arguments": {}, "result": "ok"}, "read", "name"),
        ("dossier", {}, "read", "default"),
    ],
)
def test_stronger_evidence_comes_first(name, evidence, effect, basis):
    profile = profile_of(name, **evidence)
    assert (profile.effect, profile.effect_basis) == (effect, basis)


@pytest.mark.parametrize(
    ("name", "others", "nouns"),
    [
        ("mcp__acme__get_order_v2", [], ("order",)),
        ("shop_get_order", [], ("order",)),
        ("get_order_prod", ["list_users_prod", "pay_bill_prod"], ("order",)),
        ("get_order", ["list_orders", "cancel_order"], ("order",)),
    ],
)
def test_the_entity_leaves_out_what_all_tools_share(name, others, nouns):
    assert profile_of(name, others=others).nouns == nouns


@pytest.mark.parametrize(
    ("name", "arguments", "key"),
    [
        ("cancel_order", ["user_id", "order_id", "reason"], "order_id"),
        ("add_user_to_group", ["user_id", "group_id"], "group_id"),
        ("assign_ticket_to_user", ["user_id", "ticket_id"], "ticket_id"),
        ("enable_roaming", ["customer_id", "line_id"], "line_id"),
        ("get_table", ["table", "limit"], "table"),
    ],
)
def test_the_key_is_the_argument_that_names_the_entity(name, arguments, key):
    defined, called = profile_of(name, parameters=schema(*arguments)), profile_of(name, dict.fromkeys(arguments, 1))
    assert (defined.keys, defined.keys_basis) == ((key,), "schema")
    assert (called.keys, called.keys_basis) == ((key,), "arguments")


@pytest.mark.parametrize(
    ("names", "is_kept"),
    [
        (["get_invoice", "get_user", "send_mail"], True),
        (["get_invoice"], True),
        (["get_user"], False),
        (["get_invoice", "update_doc"], False),
        (["get_invoice", "list_invoice_items", "cancel_invoice"], False),
    ],
)
def test_tools_may_be_replaced_if_no_answer_so_far_rests_on_those_that_change(names, is_kept):
    toolbox = Toolbox([ToolDefinition("", name=name) for name in ("get_invoice", "get_user")], {})
    toolbox.profile("get_invoice")
    assert not toolbox.offers(WRITES, "doc")
    assert toolbox.replace_tools([ToolDefinition("", name=name) for name in names]) is is_kept
