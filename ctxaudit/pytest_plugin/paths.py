"""Names the snapshot of each test and fixture: `__contexts__/MODULE/TEST.yaml`, beside the module."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from ctxaudit.context.fingerprint import short_hash
from ctxaudit.context.secrets import mask

FOLDER = "__contexts__"
_FIXTURE = "fixture."
_LONGEST_NAME = 80


class Owner(NamedTuple):
    """A test, or a fixture that several tests share."""

    id: str
    path: Path
    """The path of its snapshot."""


def owner_of_test(item: pytest.Item) -> Owner:
    # `nodeid` cannot be used, because xdist adds a group's name to it.
    return _owner(item.config, item.path, _names_in_module(item))


def owner_of_fixture(fixture: pytest.FixtureDef[Any], node: Any, parameters: list[int]) -> Owner:
    """`node` is the class, module or session that shares the fixture."""
    module, root = node.path, node.config.rootpath
    if not module.is_file():
        defined = Path(fixture.func.__code__.co_filename)
        module = defined if defined.is_relative_to(root) and "site-packages" not in defined.parts else root / "conftest"
    return _owner(node.config, module, [*_names_in_module(node), f"{fixture.argname}{parameters or ''}"], _FIXTURE)


def _names_in_module(node: Any) -> list[str]:
    chain = node.listchain()
    module = next((index for index, link in enumerate(chain) if isinstance(link, pytest.File)), len(chain))
    return [mask(link.name) for link in chain[module + 1 :]]


def _owner(config: pytest.Config, module: Path, names: list[str], prefix: str = "") -> Owner:
    name = ".".join(names)
    safe = re.sub(r"[^\w.]+", "-", name, flags=re.ASCII)[:_LONGEST_NAME].strip("-")
    # The hash keeps apart the names that are the same once they are safe, or to a file system that ignores case.
    stem = name if safe == name else f"{safe}-{short_hash(name)[:6]}"
    file = module.relative_to(config.rootpath) if module.is_relative_to(config.rootpath) else Path(module.name)
    return Owner("::".join([file.as_posix(), *names]), _folder_of(module) / f"{prefix}{stem}.yaml")


def _folder_of(module: Path) -> Path:
    return module.parent / FOLDER / module.stem


def stale_snapshots(items: Iterable[pytest.Item], *, has_whole_modules: bool) -> Iterator[Path]:
    """Yield the snapshots beside these tests whose module is gone, or whose test its module no longer has."""
    owned = {owner_of_test(item).path for item in items}
    collected = {path.parent for path in owned} if has_whole_modules else set()
    for folder in sorted({path.parent.parent for path in owned}):
        modules = {path.stem for path in folder.parent.iterdir()} | {"conftest"}
        for path in sorted(folder.glob("*/*.yaml")):
            is_unowned = path.parent in collected and path not in owned and not path.name.startswith(_FIXTURE)
            if is_unowned or path.parent.name not in modules:
                yield path
