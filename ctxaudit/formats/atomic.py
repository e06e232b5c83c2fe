"""Writing a file so that it is either whole or as it was."""

import os
from collections.abc import Iterable
from pathlib import Path

from ctxaudit.context import CtxauditError
from ctxaudit.context.errors import reason_for


def write_atomically(path: Path, chunks: Iterable[str]) -> None:
    """Replace a file in one step, keeping its mode and any link to it. A device or pipe is written directly."""
    direct = path.exists() and not path.is_file()
    target = path if direct else path.resolve()
    draft = target if direct else target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
            if not direct and target.exists():
                draft.chmod(target.stat().st_mode)
            file.writelines(chunks)
        if not direct:
            draft.replace(target)
    except OSError as error:
        raise CtxauditError(f"{path}: cannot write it: {reason_for(error)}") from error
    finally:
        if not direct and draft.exists():
            draft.unlink()
