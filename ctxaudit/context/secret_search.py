"""Finds keys, tokens and passwords in text. `secrets.py` keeps them out of reports."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxaudit.context.blocks import Block
from ctxaudit.context.cache import cached
from ctxaudit.context.scanning import before, holds_any, long_runs, occurrences

_PREFIXES = {
    "API key": ("sk-", "gsk_", "xai-", "pplx-", "r8_", "nvapi-", "tvly-", "lsv2_", "pcsk_", "csk-", "lin_api_", "ntn_"),
    "AWS access key": ("AKIA", "ASIA"),
    "Google API key": ("AIza", "GOCSPX-"),
    "GitHub token": ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    "GitLab token": ("glpat-",),
    "Hugging Face token": ("hf_",),
    "Slack token": ("xoxb-", "xoxp-", "xoxa-", "xapp-"),
    "Stripe key": ("sk_live_", "rk_live_", "sk_test_", "whsec_"),
    "access token": ("npm_", "pypi-AgE", "shpat_", "dop_v1_"),
}
_KINDS = {prefix: kind for kind, prefixes in _PREFIXES.items() for prefix in prefixes}
_ANY_PREFIX = tuple(_KINDS)
_MAY_LACK_DIGITS = ("AKIA", "ASIA", "AIza", "hf_", "gh", "sk", "eyJ")
_NAME_ENDINGS = ("key", "secret", "token", "bearer", "basic", " is", "密钥")
_PLACEHOLDERS = ("example", "xxxx", "your", "placeholder", "redacted", "changeme", "dummy", "***", "...", "…")
_USUAL_PASSWORDS = ("pass", "password", "mypassword", "passwd", "pwd", "secret", "token", "postgres", "guest")
_ASSIGNING = frozenset(":=：")
_DIGITS = frozenset("0123456789")
_SHORTEST = 12
_SHORTEST_KEY = _AWS_KEY_LENGTH = 20
_SHORTEST_RANDOM = 10
_LONGEST_PATH = 300
_LONGEST_ROW = 500
_NAME_REACH, _SCHEME_REACH = 40, 200

# The text just before a key: `api_key = "`, `ACCESS_TOKEN: ` or `Bearer `, but not `PAGE_TOKEN=`.
_KEY_NAME = (
    r"(?i)(?:(?:api|access|secret|private|account|subscription)[_ -]?key|secret|密钥|[?&]key"
    r"|(?:access|auth|api|refresh|session|bot|private|hub)[_ -]?token|(?-i:(?<!PAGE_)(?<!NEXT_)TOKEN))"
    r"""[\\"']{0,3}(?: ?[:=：] ?| is )[\\"']{0,3}$|(?:bearer|authorization[\\"': ]{1,8}(?:basic|token)) $"""
)
# The name of a field whose value is secret, however that looks: `apiKey`, `db_password`, but not `next_page_token`.
_SECRET_FIELD = (
    r"(?i)(?:(?:api|access|secret|private|account|subscription|signing|encryption|master)[_ -]?key|secret"
    r"|(?:access|auth|authorization|api|refresh|session|bot|private|hub|bearer|security)[_ -]?token"
    r"|pass(?:word|wd|phrase)|密钥|密码)s?$"
)
# These names also have harmless meanings, as in `"token": "USDC"`, so the value has to look random.
_MAYBE_SECRET_FIELDS = ("token", "authorization", "credential", "credentials")
_FIELD_ENDINGS = tuple(
    word + closer
    for word in ("key", "secret", "token", "word", "passwd", "phrase", "authorization", "credential", "密钥", "密码")
    for closer in ('"', "'", "\\", ">")
)
# From the last word of a field's name: `key": "VALUE"` in JSON, escaped JSON or Python's repr, or `key>VALUE<`.
_FIELD_VALUE = r"""\w+(?:\\*(["'])\s?:\s?\\*\1((?:(?!\\*\1).){1,4096})|>([^<\n]{1,4096})</)"""
# Such as `"password": "VALUE"`, but not a call such as `password = getpass2()`.
_PASSWORD = r"""(?i:passw(?:or)?d|密码)[\\"']{0,3} ?[:=：] ?[\\"']{0,3}([!#-&*+\--:=?-Z^-z~]{8,64})(?![\w(\[])"""
# `://user:VALUE@`.
_URL_PASSWORD = r"://[^\s/:@]{0,64}:([^\s/@]{3,128})@$"
# What follows a PEM header: base64, line breaks that may be escaped, and fields such as `Proc-Type: 4,ENCRYPTED`.
_KEY_BODY = r"(?:[A-Za-z0-9+/=\s:,]|\\+[nr]|-(?!-))*+"

MASKED = r"\[masked ([A-Za-z ]{1,30}) \d+\]"
"""What a snapshot has in place of a secret. It names the kind, so that the secret is still reported."""


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """Return the secrets in a text, in order and without overlap. Placeholders like `sk-your-key` are left out."""
    if len(text) < _SHORTEST:
        return []
    found = [secret for start, end in long_runs(text, _SHORTEST_KEY) if (secret := _key(text, start, end))]
    found += _passwords(text)
    if "@" in text and "://" in text:
        found += _url_passwords(text)
    if "PRIVATE KEY" in text:
        found += _private_keys(text)
    return merged(found) if found else found


def find_secret_fields(text: str) -> Iterator[Secret]:
    """Yield the value of each quoted field that has a secret's name. Reports hide these, though some are harmless."""
    for ending, at in occurrences(text, _FIELD_ENDINGS):
        if match := re.compile(_FIELD_VALUE).match(text, at):
            name = re.split("[\"'<]", before(text, at, _NAME_REACH))[-1] + ending[:-1]
            group = 2 if match[2] else 3
            if is_secret_field(name, match[group]):
                yield Secret("credential", *match.span(group))


def is_secret_field(name: str, value: str) -> bool:
    """Return whether a field holds a secret, judged by its name."""
    if name.lower() in _MAYBE_SECRET_FIELDS:
        return bool(value.strip()) and _is_random(value)
    return _is_secret_name(name) and bool(value.strip()) and not _is_placeholder(value)


@lru_cache(1024)
def _is_secret_name(name: str) -> bool:
    return bool(re.search(_SECRET_FIELD, name))


@cached
def secrets_in(block: Block) -> list[Secret]:
    return find_secrets(block.text)


def masked(kind: str, number: int) -> str:
    return f"[masked {kind} {number}]"


def find_masked(text: str) -> list[Secret]:
    return [Secret(match[1], *match.span()) for match in re.finditer(MASKED, text)] if "[masked " in text else []


def merged(found: list[Secret]) -> list[Secret]:
    """Return the secrets in order, with those that overlap joined into one."""
    joined: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if joined and secret.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(secret.end, joined[-1].end))
        else:
            joined.append(secret)
    return joined


def _key(text: str, start: int, end: int) -> Secret | None:
    """Return the key in a long run of characters. It is known by its vendor's prefix or by the name that it has."""
    if text[start - 1 : start] == "\\":
        start += 1  # The letter of an escape such as `\n`.
    run = text[start:end]
    is_name = run.replace("_", "").replace("/", "").replace("-", "").isalpha()
    if is_name and not run.startswith(_MAY_LACK_DIGITS):
        return None
    lead = before(text, start, _NAME_REACH)
    if run.startswith("eyJ") and text.startswith(".eyJ", end):
        return Secret("JSON web token", start, _end_of_token(text, end))
    if lead.endswith(("ya29.", "SG.")):
        return Secret("access token", start, _end_of_token(text, end))
    # Base64 holds anything by chance, so only a short run is searched for a key that is part of a path.
    for part in run.split("/") if len(run) < _LONGEST_PATH else [run]:
        if len(part) >= _SHORTEST_KEY and part.startswith(_ANY_PREFIX) and (vendor := _vendor(part)):
            return Secret(vendor, start + run.index(part), start + run.index(part) + len(part))
    if lead.rstrip(" :=：\"'\\").lower().endswith(_NAME_ENDINGS) and _is_random(run) and re.search(_KEY_NAME, lead):
        return Secret("bearer token" if lead.endswith("earer ") else "credential", start, _end_of_token(text, end))
    if _is_random(run) and is_secret_field(_column_name(text, start), run):
        return Secret("credential", start, _end_of_token(text, end))
    return None


def _column_name(text: str, start: int) -> str:
    """Return the heading of the cell that starts at an offset, if the text is a table, and otherwise nothing."""
    separator = before(text, start, 3).rstrip(' "')[-1:]
    if separator not in (",", ";", "|", "\t"):
        return ""
    header = text[:_LONGEST_ROW].partition("\n")[0]
    column = before(text, start, _LONGEST_ROW).rpartition("\n")[2].count(separator)
    return "".join(header.split(separator)[column : column + 1]).strip(' "\r') if start > len(header) else ""


def _end_of_token(text: str, end: int) -> int:
    rest = re.compile(r"(?:\.[\w+/~-]+){0,4}=*", re.ASCII).match(text, end)
    return rest.end() if rest else end


def _vendor(key: str) -> str | None:
    prefix = next(filter(key.startswith, _ANY_PREFIX))
    if _KINDS[prefix] == "AWS access key":
        holds = len(key) == _AWS_KEY_LENGTH and key.isalnum() and key.isupper() and not _is_placeholder(key)
    else:
        holds = _is_random(key.removeprefix(prefix))
    return _KINDS[prefix] if holds else None


def _is_random(value: str) -> bool:
    """Return whether a value looks generated, rather than made of words joined into a name."""
    longest = max(value.replace("_", "-").replace("/", "-").split("-"), key=len)
    capitals = sum(map(str.isupper, longest))
    mixed = not longest.isalpha() or len(longest) / 4 < capitals < len(longest)
    return len(longest) >= _SHORTEST_RANDOM and mixed and not _is_placeholder(value)


def _is_placeholder(value: str) -> bool:
    return holds_any(value.lower(), _PLACEHOLDERS) or len(set(value)) < 3 or value[0] in "$<{[%"


def _passwords(text: str) -> Iterator[Secret]:
    for _, at in occurrences(text, ("passw", "密码")):
        # A cheap look first, which spares most texts the compiling of the pattern.
        is_assigned = not _ASSIGNING.isdisjoint(text[at : at + 13]) and not _DIGITS.isdisjoint(text[at : at + 48])
        if is_assigned and (match := re.compile(_PASSWORD).match(text, at)) and _is_password(match[1].rstrip(".")):
            yield Secret("password", match.start(1), match.start(1) + len(match[1].rstrip(".")))


def _is_password(value: str) -> bool:
    """Return whether a value is a password, rather than a variable's name or a word such as "required"."""
    is_dotted_name = value.islower() and value.replace(".", "_").isidentifier() and not value.isalnum()
    is_variable = "passw" in value or is_dotted_name
    is_mixed = not _DIGITS.isdisjoint(value) and any(map(str.isalpha, value))
    return is_mixed and not is_variable and not _is_placeholder(value)


def _url_passwords(text: str) -> Iterator[Secret]:
    at = -1
    while (at := text.find("@", at + 1)) >= 0:
        scheme = text.rfind("://", max(0, at - _SCHEME_REACH), at)
        if scheme >= 0 and (match := re.compile(_URL_PASSWORD).match(text, scheme, at + 1)):
            value = match[1]
            if not _is_placeholder(value) and value.lower() not in _USUAL_PASSWORDS:
                yield Secret("password", *match.span(1))


def _private_keys(text: str) -> Iterator[Secret]:
    for match in re.finditer(rf"-----BEGIN [A-Z ]{{0,12}}PRIVATE KEY(?: BLOCK)?-----({_KEY_BODY})", text):
        if any(long_runs(match[1], _SHORTEST_KEY)):
            yield Secret("private key", *match.span())
