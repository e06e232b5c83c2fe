import gc
import ipaddress
import socket

import pytest
from hypothesis import HealthCheck, settings

from ctxaudit.context.secrets import KNOWN_SECRETS

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# With the SDKs loaded, frequent garbage collection takes a tenth of the run.
gc.set_threshold(50_000, 20, 20)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in an empty folder, away from this repository's settings and the user's cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.fixture(autouse=True)
def _no_known_secrets(monkeypatch):
    """A secret that one test plants is ordinary text in the next."""
    monkeypatch.setattr(KNOWN_SECRETS, "kinds", {})


@pytest.fixture(autouse=True)
def _loopback_only(request, monkeypatch):
    """No test reaches a provider by accident."""
    if request.node.get_closest_marker("live"):
        return
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        name = host.decode() if isinstance(host, bytes) else host
        if name not in (None, "localhost") and not (name[0] in "1:" and ipaddress.ip_address(name).is_loopback):
            raise socket.gaierror(f"tests stay on loopback, and {name} is not")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
