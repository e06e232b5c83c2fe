"""Each format that keeps headers gives the API version, on which a refusal may depend."""

import json
from pathlib import Path

import pytest

from ctxaudit.capture.hook import HttpCall
from ctxaudit.capture.records import native_record
from tests.helpers import findings, user

URL = "https://api.anthropic.com/v1/messages"
BODY = json.dumps({"model": "claude-sonnet-4-6", "max_tokens": 9, "temperature": 1, "messages": [user("Hi")]})


def recorded(version):
    return json.dumps(native_record(HttpCall.of(URL, BODY.encode(), [(b"Anthropic-Version", version)]), None))


def har(version):
    headers = [{"name": "anthropic-version", "value": version}]
    request = {"method": "POST", "url": URL, "headers": headers, "postData": {"text": BODY}}
    return json.dumps({"log": {"entries": [{"request": request, "response": {}}]}})


def cassette(version):
    request = {"method": "POST", "uri": URL, "headers": {"Anthropic-Version": [version]}, "body": BODY}
    return json.dumps({"version": 1, "interactions": [{"request": request, "response": {}}]})


def curl(version):
    return f"curl {URL} -H 'anthropic-version: {version}' -d '{BODY}'"


@pytest.mark.parametrize("written", [recorded, har, cassette, curl])
@pytest.mark.parametrize(("version", "levels"), [("2023-06-01", []), ("2026-10-21", ["error"])])
def test_sampling_options_are_refused_only_by_the_later_version(written, version, levels):
    (log := Path("log")).write_text(written(version))
    assert [found["severity"] for found in findings(log, "invalid-request")] == levels
