from base64 import b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ctxaudit
from ctxaudit.context import ToolDefinition
from ctxaudit.count.framing.gemini_tools import Braces, Python, Strings
from ctxaudit.count.framing.schemas import inlined
from ctxaudit.count.text import vocabulary

PLACE = {"type": "object", "description": "Where.", "properties": {"bay": {"type": "integer"}}, "required": ["bay"]}
SCHEMA = {
    "type": "object",
    "properties": {"unit": {"type": "string", "enum": ["kg", "box"]}, "place": {"$ref": "#/$defs/Place"}},
    "required": ["unit"],
    "$defs": {"Place": PLACE},
}
TOOL = ToolDefinition("", name="find_stock", description="Look it up.", parameters=SCHEMA)
QUESTION = {"role": "user", "parts": [{"text": "Is A-100 in stock?"}]}
RESULT = {"role": "user", "parts": [{"functionResponse": {"name": "find_stock", "response": {"left": 12}}}]}


def pieces(notation, count):
    """The texts that a notation counts."""
    measured = []
    count(notation(lambda text: measured.append(text) or 1))
    return measured


def total(model, *contents, provider="google", **fields):
    record = {"model": model, "provider": provider, "request": {"contents": list(contents), **fields}}
    return ctxaudit.label(record).to_dict()["tokens"]["total"]


def signed_call(signature):
    part = {"functionCall": {"name": "find_stock", "args": {}}, "thoughtSignature": b64encode(signature).decode()}
    return {"role": "model", "parts": [part]}


def test_version_2_5_is_shown_python():
    assert pieces(Python, lambda notation: notation.declaration(TOOL)) == [
        "@dataclasses.dataclass(kw_only=True)\nclass FindStockPlace:\n"
        '  """Where.\n\n  Attributes:\n    bay: \n  """\n  bay: int\n\n\n'
        "def find_stock(\n    unit: Literal['kg', 'box'],\n    place: FindStockPlace | None = None,\n) -> dict:\n"
        '  """Look it up.\n\n  Args:\n    unit: \n    place: Where.\n  """\n'
    ]


def test_version_3_is_shown_sorted_keys_and_bare_strings():
    measured = pieces(Braces, lambda notation: notation.call("find", {"sku": 'A "1"', "bays": [1, 2]}))
    assert measured == ["call:api:find{bays:[1,2],sku:", 'A "1"', "}"]


def test_vertex_counts_strings_and_one_token_for_each_type():
    strings = ["unit", "unit", "place", "kg", "box", "Where.", "bay", "bay"]
    assert Strings(len).schema(SCHEMA) == len("".join(strings)) + 4


def test_only_googles_own_api_bills_a_role_and_only_one_that_is_sent():
    text, instruction = vocabulary("gemma3")("Is A-100 in stock?"), {"parts": QUESTION["parts"]}
    assert total("gemini-2.5-flash", QUESTION) == text + 1
    assert total("gemini-2.5-flash", QUESTION, provider="vertex") == text
    assert total("gemini-2.5-flash", QUESTION, systemInstruction=instruction) == 2 * text + 1


@pytest.mark.parametrize(
    ("provider", "key", "counted"),
    [("google", "responseSchema", False), ("vertex", "responseSchema", True), ("vertex", "responseJsonSchema", False)],
)
def test_a_response_schema_is_rarely_billed(provider, key, counted):
    sizes = [total("gemini-2.5-pro", QUESTION, provider=provider, generationConfig=c) for c in ({key: PLACE}, {})]
    assert (sizes[0] > sizes[1]) is counted


WHOLE, STREAMED = b"\x12" + b"\xff" * 1069, (b"\x0a\x7e" + b"\xff" * 126) * 11


@pytest.mark.parametrize(
    ("model", "signature", "later", "tokens"),
    [
        ("gemini-3-pro-preview", WHOLE, [], 275),
        ("gemini-3-pro-preview", WHOLE, [QUESTION], 0),
        ("gemini-3-pro-preview", WHOLE, [{"role": "user", "parts": [{"fileData": {"fileUri": "files/1"}}]}], 0),
        ("gemini-3.5-flash", WHOLE, [QUESTION], 275),
        ("gemini-3-pro-preview", b"a placeholder " * 50, [], 0),
        ("gemini-2.5-pro", WHOLE, [], 0),
        ("gemini-2.5-pro", STREAMED, [], 265),
    ],
    ids=["this turn", "earlier turn", "before a file", "earlier turn kept", "placeholder", "2.5", "2.5 streamed"],
)
def test_signatures_count_for_the_thinking_that_they_hold(model, signature, later, tokens):
    signed, unsigned = (total(model, QUESTION, signed_call(one), RESULT, *later) for one in (signature, b""))
    assert signed - unsigned == pytest.approx(tokens, rel=0.1)


def test_references_that_multiply_are_cut_short():
    schema = {"properties": {key: {"$ref": "#"} for key in "abcdefghij"}}
    assert str(inlined(schema)).count("properties") <= 501


KEYWORDS = st.sampled_from(
    ["type", "properties", "items", "anyOf", "enum", "required", "description", "$ref", "format"]
)
LEAVES = st.sampled_from([None, True, 1, "", "array", "object", "#", "#/items"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner), max_leaves=9))
def test_any_json_is_counted_as_a_schema(schema):
    tool = ToolDefinition("", name="f", parameters={"properties": {"x": schema}})
    assert Strings(len).schema(tool.parameters) >= 1
    assert min(Python(len).declaration(tool), Braces(len).declaration(tool)) > len("f(x)")


@pytest.mark.parametrize(
    ("model", "provider", "basis"),
    [
        ("gemini-2.5-flash", "google", "exact"),
        ("gemini-2.5-flash", "databricks", "estimate"),
        ("gemini-flash-latest", "google", "estimate"),
        ("gemini-2.5-computer-use-preview", "google", "estimate"),
    ],
)
def test_only_what_was_billed_is_called_exact(model, provider, basis):
    body = {"contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}
    assert ctxaudit.label(body, model=model, provider=provider).tokens.basis == basis


def test_a_schema_is_counted_by_the_field_that_holds_it_whatever_was_counted_before():
    def with_schema(field):
        tools = [{"functionDeclarations": [{"name": "find_bay", field: PLACE}]}]
        return total("gemini-2.5-flash", QUESTION, provider="vertex", tools=tools)

    # Vertex AI bills the strings of `parameters`, and not those of a plain JSON schema.
    assert with_schema("parameters") - with_schema("parametersJsonSchema") == Strings(vocabulary("gemma3")).schema(
        PLACE
    )
