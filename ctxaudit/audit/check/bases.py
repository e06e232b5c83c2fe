"""Reads each checked file as it was before the change: at a git ref, or in a baseline file."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import starmap
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from ctxaudit.audit.check.baseline import load_baseline
from ctxaudit.audit.check.folders import skipped_by_name
from ctxaudit.audit.check.git import read_at_ref
from ctxaudit.audit.check.selection import Selection, shortest
from ctxaudit.audit.check.snapshot import FileSnapshot, KnownFinding, remember, snapshot
from ctxaudit.audit.check.targets import CheckedInput, CheckedLog, Contents, TargetReader
from ctxaudit.context import Call, CtxauditError, InputError
from ctxaudit.formats.project import may_include, read_from_disk
from ctxaudit.formats.rotation import part_of
from ctxaudit.formats.source import STDIN, ignore
from ctxaudit.settings import Settings
from ctxaudit.settings.gate import Composition
from ctxaudit.settings.load import load_settings, settings_in

_MODEL_SETTINGS = ("model", "provider", "window", "models")


class BaseVersion(Struct):
    """One checked file, or composed request, as it is in the base."""

    snapshot: FileSnapshot | None = None
    """None if the target is new, or if neither its log nor the settings changed."""
    calls: list[Call] = field(default_factory=list)
    """The calls of the snapshot. A baseline does not have them."""
    same: bool = False
    """Whether the target's files are unchanged."""
    contents: Contents = field(default_factory=dict)
    renamed_from: str | None = None
    is_version_1: bool = False
    """Whether the snapshot comes from a baseline of version 1, whose findings need migrating."""
    rotated_findings: Mapping[str, KnownFinding] = field(default_factory=dict)
    """The findings of all parts of its rotated log, because rotation moves calls from one file to another."""


def share_rotated_findings(befores: Mapping[str, BaseVersion]) -> None:
    by_log: dict[str, dict[str, KnownFinding]] = {}
    for name, before in befores.items():
        before.rotated_findings = shared = by_log.setdefault(part_of(name).log, {})
        shared.update(before.snapshot.findings if before.snapshot else {})


class GitBase:
    def __init__(self, ref: str, selection: Selection, settings: Settings, as_prompt: bool, keep_bodies: bool) -> None:
        files = dict.fromkeys(file for target in selection.targets() for file in target.files)
        if STDIN in files:
            raise CtxauditError("standard input has no version in git; see --baseline")
        own = [os.fspath(settings.file)] if settings.file else []
        self.commit, self._versions, self.gone, renames, self._read = read_at_ref(ref, files, own, selection.skipped)
        self.renames = {file: shortest(old) for file, old in renames.items()}
        """The old name of each renamed file, by its present name."""
        old_settings = _settings_then(settings, self._versions[own[0]]) if own and own[0] in self._versions else None
        self._settings = _mixed_settings(settings, old_settings) if old_settings else settings
        self._as_prompt, self._keep_bodies = as_prompt, keep_bodies
        self._settings_changed = self._settings != settings
        selections = [selection, Selection((), settings), Selection((), old_settings or settings)]
        for file in files.keys() & self.renames.keys():
            if not _was_checked(self.renames[file], file, selections):
                del self._versions[file]
        # The base may have composed its requests differently, and from files that are no longer named.
        self._plans: dict[str, Composition | None] = {}
        if self._settings_changed:
            self._plans = {target.name: target.plan for target in Selection((), self._settings).composed}
            if parts := {file for plan in self._plans.values() for file in CheckedInput("", plan).files} - files.keys():
                self._versions |= read_at_ref(ref, (), parts).files

    def before(self, log: CheckedLog) -> dict[str, BaseVersion]:
        """Return the base's version of each target, by name. The old files are audited under their present names."""
        befores = {target.name: BaseVersion() for target in log.targets}
        old_targets, contents = [], dict[str, bytes]()
        for target in log.targets:
            if (name := target.files[0]) in self._versions:
                plan = target.plan and self._plans.get(target.name.replace(name, self.renames.get(name, name), 1))
                old = CheckedInput(target.name, replace(plan, prompt=name)) if plan else target
                own = {file: self._versions[file] for file in old.files if file in self._versions}
                same = list(own) == target.files and all(_holds(file, data) for file, data in own.items())
                befores[target.name] = BaseVersion(same=same, contents=own, renamed_from=self.renames.get(name))
                old_targets.append(old.with_only(own))
                contents |= own
        is_same = all(before.same for before in befores.values())
        if self._settings_changed or not is_same or any(starmap(may_include, contents.items())):
            included: dict[Path, bytes | None] = {}

            def read(path: Path) -> bytes | None:
                return included.setdefault(path, self._read(path))

            reader = TargetReader(self._settings, contents, ignore, self._as_prompt, read)
            audit_base(befores, reader, old_targets, self._keep_bodies)
            includes_the_same = all(read_from_disk(path) == data for path, data in included.items())
            for before in befores.values():
                before.same &= includes_the_same
        return befores


def _was_checked(old: str, new: str, selections: list[Selection]) -> bool:
    """Return whether the gate read a file under its old name. If not, the base has accepted none of its findings."""
    if any(old in target.files for selection in selections for target in selection.composed):
        return True
    if any(selection.excludes(old) for selection in selections):
        return False
    # A hook is given only the new name, so a rename within a folder counts as well.
    is_sibling = Path(old).parent == Path(new).parent and not skipped_by_name(Path(old).name)
    return is_sibling or any(selection.covers(old) for selection in selections)


def audit_base(
    befores: Mapping[str, BaseVersion], reader: TargetReader, targets: list[CheckedInput], keep_bodies: bool
) -> None:
    """Fill in each version's snapshot and calls. Bodies take most of the memory, and only a replay needs them."""
    snapshots = {name: FileSnapshot() for name in befores}
    for log in reader.logs(targets):
        # The change may be the one that fixes a broken file or setting, so an error in the base is ignored.
        with suppress(CtxauditError):
            for name, label in reader.labels(log):
                snapshots[name].calls.append(snapshot(label))
                remember(snapshots[name], label)
                befores[name].calls.append(label.call if keep_bodies else replace(label.call, body=None))
    for name, before in befores.items():
        before.snapshot = snapshots[name]


def _settings_then(settings: Settings, data: bytes) -> Settings | None:
    with suppress(InputError):
        return settings_in(data, settings.file or Path())
    return None


def _mixed_settings(settings: Settings, then: Settings) -> Settings:
    """Return today's budgets and rules, with the base's settings for models and composed requests.

    An option that was given for this run holds for both sides.
    """
    today = load_settings(settings.file) if settings.file and settings.file.is_file() else settings
    facts = {key: getattr(then, key) for key in _MODEL_SETTINGS if getattr(settings, key) == getattr(today, key)}
    check = replace(settings.check, default_model=then.check.default_model, compose=then.check.compose)
    # Today's samples hold for both sides. The base's fill in the variables that only its templates use.
    if then.templates != settings.templates:
        facts["templates"] = (*then.templates, *settings.templates)
    return replace(settings, check=check, **facts)


def _holds(file: str, data: bytes) -> bool:
    with suppress(OSError):
        return Path(file).stat().st_size == len(data) and Path(file).read_bytes() == data
    return False


class SavedBase:
    commit = None

    def __init__(self, path: Path, selection: Selection) -> None:
        saved = load_baseline(path)
        self._is_version_1 = saved.ctxaudit_baseline == 1
        self._files = {key if key == STDIN else shortest(path.parent / key): file for key, file in saved.files.items()}
        names = dict.fromkeys(target.name for target in selection.targets())
        gone = [file for file in self._files if file not in names and not os.path.lexists(file)]
        # A baseline has no history, so only a change of suffix is recognised as a rename.
        by_stem = {Path(file).with_suffix(""): file for file in gone}
        new = (file for file in (*names, *selection.skipped) if file not in self._files)
        self.renames = {file: old for file in new if (old := by_stem.pop(Path(file).with_suffix(""), None))}
        """The old name of each renamed file, by its present name."""
        self.gone = [file for file in gone if file not in self.renames.values()]
        if not any(self.renames.get(name, name) in self._files for name in names):
            raise CtxauditError(f"{path}: it holds none of these files; save it again with --save-baseline")

    def before(self, log: CheckedLog) -> dict[str, BaseVersion]:
        """Return the base's version of each target, by name."""
        olds = {target.name: self.renames.get(target.name) for target in log.targets}
        return {
            name: BaseVersion(self._files.get(old or name), renamed_from=old, is_version_1=self._is_version_1)
            for name, old in olds.items()
        }


def baseline_key(name: str, baseline: Path) -> str:
    """Return the name of a target in a baseline, which is the same from any working folder."""
    return STDIN if name == STDIN else Path(os.path.relpath(name, baseline.parent)).as_posix()
