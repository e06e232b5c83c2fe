"""The folder for cached files, which may be deleted at any time."""

import os
from pathlib import Path


def cache_folder(purpose: str) -> Path:
    """Return a folder in the user's cache. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ctxaudit", purpose)
