"""Opening a log or a ledger for `why` and `facts`."""

from pathlib import Path
from typing import Any

from ctxaudit.context import InputError, Location
from ctxaudit.facts.ledger import is_ledger, read_ledger
from ctxaudit.formats.files import File, Log
from ctxaudit.formats.read import LogReader
from ctxaudit.formats.source import OnProblem
from ctxaudit.lineage.graph import Graph
from ctxaudit.lineage.ledgers import LedgerLineage
from ctxaudit.lineage.logs import LogLineage
from ctxaudit.lineage.provenance import Lineage
from ctxaudit.lineage.transcripts import calls_in_order
from ctxaudit.settings import Settings


def read_lineage(path: str, settings: Settings, on_problem: OnProblem) -> Lineage[Any]:
    """Read a ledger, or a log together with its sub-agents' transcripts."""
    if is_ledger(Path(path)):
        return LedgerLineage(read_ledger(path, settings.now), path)
    graph = Graph(calls_in_order(LogReader(settings, on_problem), Log([File(path, named=True)])))
    if not graph.nodes:
        raise InputError(Location(path), "it holds no message content")
    return LogLineage(graph, settings.tools)
