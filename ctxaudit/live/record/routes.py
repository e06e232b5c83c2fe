"""Where each of the proxy's ports forwards to. Every address comes from the user."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from ctxaudit.context import CtxauditError
from ctxaudit.formats.providers import provider_at, provider_id
from ctxaudit.live.addresses import LOOPBACK, parse_url
from ctxaudit.live.vendors import OLLAMA, VENDORS

_ROUTED_VENDORS = {provider_at(httpx.URL(one.url).host): one for one in VENDORS if one.url_variables}
_NEVER_LOADED = (".example", ".sample", ".template")


class Route(NamedTuple):
    """Each route has a port of its own, so that nothing in a request can choose where it goes."""

    upstream: httpx.URL
    variable: str | None = None
    """The environment variable through which the program learns the port."""

    @property
    def provider(self) -> str | None:
        """The provider, where the variable tells it and the address would not."""
        return "ollama" if self.variable in OLLAMA.url_variables else None

    def local(self, port: int) -> httpx.URL:
        """Return the address that a client is given in place of the upstream."""
        return self.upstream.copy_with(scheme="http", host=LOOPBACK, port=port)

    def target(self, raw_path: bytes) -> httpx.URL:
        """Return the URL to which a request goes. The client's base URL may have the upstream's path or lack it."""
        base = self.upstream.raw_path.partition(b"?")[0].rstrip(b"/")
        has_base = raw_path.startswith(base + b"/") or raw_path.partition(b"?")[0] == base
        return self.upstream.copy_with(userinfo=b"", raw_path=raw_path if has_base else base + raw_path)


def upstream_route(address: str) -> Route:
    url = parse_url(address, "--upstream")
    if url.userinfo or url.query:
        raise CtxauditError("--upstream takes no credentials or query: the client sends its own")
    return Route(url)


def named_routes(choices: Iterable[str], environment: Mapping[str, str]) -> list[Route]:
    """Return the routes for the `--route` options. Each names a vendor or a variable, with or without `=URL`."""
    return list({route.variable: route for choice in choices for route in _routes_for(choice, environment)}.values())


def _routes_for(choice: str, environment: Mapping[str, str]) -> list[Route]:
    """Return a route for each of the choice's variables that is set, or else one for the first of them."""
    name, _, address = choice.partition("=")
    vendor = _ROUTED_VENDORS.get(provider_id(name))
    if not vendor and not (name.isidentifier() and (environment.get(name) or (address and name.isupper()))):
        vendors = ", ".join(map(str, _ROUTED_VENDORS))
        raise CtxauditError(f"--route takes one of {vendors}, an exported variable's name, or VARIABLE=URL")
    variables = vendor.url_variables if vendor else (name,)
    addresses = {variable: address or environment[variable] for variable in variables if environment.get(variable)}
    if not addresses:
        # The routed variable would outrank the file, and so send the program's key and prompts to the wrong server.
        if not address and (file := _dotenv_that_sets(variables)):
            raise CtxauditError(f"{file} gives {name} an address; say where its calls go, as in --route {name}=URL")
        addresses[variables[0]] = address or (vendor.url if vendor and vendor is not OLLAMA else LOOPBACK)
    return [Route(parse_url(address, variable), variable) for variable, address in addresses.items()]


def _dotenv_that_sets(variables: Iterable[str]) -> Path | None:
    """Return a file such as `.env` or `.env.local`, in or above the working folder, that sets one of the variables."""
    assignment = rf"(?m)^\s*(?:export\s+)?(?:{'|'.join(variables)})[ \t]*[=:][ \t\"']*[\w$]"
    for folder in (Path.cwd(), *Path.cwd().parents):
        for file in sorted(folder.glob(".env*")):
            if file.is_file() and file.suffix not in _NEVER_LOADED:
                with suppress(OSError):
                    if re.search(assignment, file.read_text("utf-8-sig", "replace")):
                        return file
    return None
