"""Copies of results that hold figures and places, but no text, name or id from the input."""

from collections import Counter, defaultdict
from functools import partial

from msgspec import structs

from ctxaudit.audit.align import Change
from ctxaudit.audit.diff import Diff
from ctxaudit.audit.result import Label
from ctxaudit.audit.trace.advice.savings import Saving, Savings
from ctxaudit.audit.trace.advice.wording import Proposal
from ctxaudit.audit.trace.agents import AgentNode
from ctxaudit.audit.trace.causes import FindingCause, RankedFinding
from ctxaudit.audit.trace.prompts import PromptHistory
from ctxaudit.audit.trace.result import Conversation, Spend, Trace
from ctxaudit.audit.why import Why
from ctxaudit.context import Block, Finding, Media, Message, Unknown
from ctxaudit.count.tally import Placed
from ctxaudit.lineage.provenance import ChainStep, Verdict
from ctxaudit.render.rules import summary
from ctxaudit.rules import all_rules

REDACTED = "[redacted]"
_SUMMARIES: dict[Verdict, str] = {
    "sourced": "An input states the claim.",
    "outdated": "What the claim rests on had already been superseded.",
    "concluded": "No input states the claim, but some led to it.",
    "no-source": "No input states the claim or leads to it.",
    "not-found": "Nothing in the log says it.",
}


class _RedactedLabel(Label, kw_only=True):
    """A label that keeps the original call for its figures, and redacts every name and text that it returns."""

    redactor: "Redactor"

    @property
    def source(self) -> str:
        return self.redactor.name("file", self.call.envelope.origin.file)

    def blocks(self) -> list[Placed]:
        return list(map(self.redactor.placed, Label.blocks(self)))

    def tools(self) -> Counter[str]:
        return Counter({self.redactor.name("tool", name): size for name, size in Label.tools(self).items()})

    def servers(self) -> Counter[str]:
        return Counter({self.redactor.name("server", name): size for name, size in Label.servers(self).items()})

    def provenance(self) -> Counter[str]:
        return Counter({self.redactor.name("addition", name): size for name, size in Label.provenance(self).items()})

    def unknown(self) -> Counter[str]:
        return Counter({self.redactor.name("type", name): size for name, size in Label.unknown(self).items()})


class _RedactedDiff(Diff):
    """A diff without its summary in words, which names tools and their parameters."""

    @property
    def summary(self) -> list[str]:
        return []


class Redactor:
    """Makes redacted copies of results. Within one report, a name always gets the same placeholder."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._blocks: dict[Block, Block] = {}

    def name(self, kind: str, name: str | None) -> str:
        """Return a placeholder such as `tool 2`. It is a number because a hash could be checked against a guess."""
        numbers = self._numbers[kind]
        return f"{kind} {numbers.setdefault(name, len(numbers) + 1)}" if name else ""

    def label(self, label: Label) -> Label:
        copy = _RedactedLabel(**structs.asdict(label), redactor=self)
        copy.findings = list(map(self.finding, label.findings))
        if label.tokens.counter.startswith("hf:"):  # It may be a path.
            copy.tokens = structs.replace(label.tokens, counter=self.name("tokenizer", label.tokens.counter))
        return copy

    def placed(self, item: Placed) -> Placed:
        return item._replace(block=self._block(item.block))

    def _block(self, block: Block) -> Block:
        if block not in self._blocks:
            kind = "tool" if block.kind.startswith("tool") else "type" if isinstance(block, Unknown) else "name"
            # The block is built afresh, so any field added to `Block` later is left out by default.
            blank = self._blocks[block] = type(block)(REDACTED, block.path, block.section, self.name(kind, block.name))
            if isinstance(blank, Media) and isinstance(block, Media):
                blank.modality, blank.data = block.modality, block.data and REDACTED
        return self._blocks[block]

    def finding(self, finding: Finding) -> Finding:
        def place(at: Block | Message) -> Block | Message:
            if isinstance(at, Block):
                return self._block(at)
            return structs.replace(at, blocks=list(map(self._block, at.blocks)))

        return structs.replace(
            finding,
            message=_sentence(finding.rule),
            evidence="",
            subject=self.name("subject", finding.subject),
            identity=finding.fingerprint,
            at=finding.at and place(finding.at),
            related=list(map(place, finding.related)),
        )

    def diff(self, diff: Diff) -> Diff:
        blocks = [Change(kind, old and self.placed(old), new and self.placed(new)) for kind, old, new in diff.blocks]
        parameters = {
            name: (old, new) if name in ("model", "tool_choice") else (_figure(old), _figure(new))
            for name, (old, new) in diff.parameters.items()
        }
        unknown = {self.name("field", name): change for name, change in diff.unknown_fields.items()}
        return _RedactedDiff(self.label(diff.old), self.label(diff.new), blocks, parameters, unknown, diff.cache_break)

    def trace(self, trace: Trace) -> Trace:
        by, comparison = trace.selection.by and trace.selection.by.partition(".")[0], trace.comparison
        is_public = trace.selection.is_by_time or by == "model"
        shifts = [one._replace(cause=self._cause(one.cause)) for one in comparison.causes] if comparison else []
        return structs.replace(
            trace,
            files=[self.name("file", file) for file in trace.files],
            conversations=list(map(self._conversation, trace.conversations)),
            agents=list(map(self._agent, trace.agents)),
            spend={kind: self._spend(kind, spend) for kind, spend in trace.spend.items()},
            findings={key: self._ranked(finding) for key, finding in trace.findings.items()},
            causes={key: self._cause(cause) for key, cause in trace.causes.items()},
            selection=trace.selection._replace(by=by),
            groups={key if is_public else self.name("group", key): group for key, group in trace.groups.items()},
            prompts=PromptHistory(),
            savings=self._savings(trace.savings),
            comparison=comparison and comparison._replace(causes=shifts, new_versions=[]),
        )

    def _savings(self, savings: Savings) -> Savings:
        tool = partial(self.name, "tool")

        def renamed(proposal: Proposal) -> Proposal:
            # A harness's settings cap only its own tools, whose names are public.
            names_tool = proposal.kind == "unused-tools" or proposal[:2] == ("cap-results", "author")
            return proposal._replace(subject=tool(proposal.subject)) if names_tool else proposal

        def located(saving: Saving) -> Saving:
            dollars, source, call = saving.largest
            return structs.replace(saving, largest=(dollars, self.name("file", source), call))

        return Savings(
            {renamed(proposal): located(saving) for proposal, saving in savings.by_proposal.items()},
            set(map(tool, sorted(savings.called))),
            {tool(subject): set(map(tool, sorted(names))) for subject, names in savings.members.items()},
        )

    def _cause(self, cause: FindingCause) -> FindingCause:
        title = f"{_sentence(cause.rule).removesuffix('.')} ({self.name('cause', cause.title)})"
        return structs.replace(cause, title=title, example=self._ranked(cause.example))

    def _spend(self, kind: str, spend: defaultdict[str, Spend]) -> defaultdict[str, Spend]:
        if kind in ("section", "model"):
            return spend
        return defaultdict(Spend, {key if key == "unknown" else self.name(kind, key): spend[key] for key in spend})

    def _conversation(self, conversation: Conversation) -> Conversation:
        source, agent = self.name("file", conversation.source), self.name("agent", conversation.agent)
        blank = Conversation(source, self._conversation_name(conversation.name), agent)
        for row in conversation.rows():
            file = self.name("file", row.source)
            blank.append(structs.replace(row, source=file, id=None, conversation=blank.name, agent=agent))
        return blank

    def _conversation_name(self, name: str) -> str:
        return self.name("c", name).replace(" ", "")

    def _agent(self, agent: AgentNode) -> AgentNode:
        return structs.replace(
            agent,
            id=self.name("id", agent.id),
            name=self.name("agent", agent.name),
            source=self.name("file", agent.source),
            conversation=self._conversation_name(agent.conversation),
            parent=self.name("id", agent.parent) or None,
            given="",
            returned="",
            received=[structs.replace(link, sender=self.name("id", link.sender), text="") for link in agent.received],
        )

    def _ranked(self, finding: RankedFinding) -> RankedFinding:
        source, subject = self.name("file", finding.source), self.name("subject", finding.subject)
        return structs.replace(finding, source=source, subject=subject, message=_sentence(finding.rule), evidence="")

    def why(self, why: Why) -> Why:
        return structs.replace(
            why,
            source=self.name("file", why.source),
            claim=REDACTED,
            summary=_SUMMARIES[why.verdict],
            chain=tuple(map(self._step, why.chain)),
            superseded_by=why.superseded_by and self._step(why.superseded_by),
            also_reached=tuple(self.name("agent", name) for name in why.also_reached),
        )

    def _step(self, step: ChainStep) -> ChainStep:
        # Evidence from a ledger names its entries. All other evidence is fixed wording.
        edge = step.edge
        edge = structs.replace(edge, evidence=REDACTED) if edge and edge.kind == "depends-on" else edge
        fact, at, version = (step.version or "").rpartition("@")
        return structs.replace(
            step,
            agent=self.name("agent", step.agent),
            text=REDACTED,
            tool=self.name("tool", step.tool),
            source=self.name("file", step.source),
            version=self.name("fact", fact) + at + version if at else self.name("fact", version),
            edge=edge,
        )


def _figure(value: object) -> object:
    """Return an option's value if it is a number, a switch or not set. Anything else may be the user's text."""
    return value if isinstance(value, int | float | None) else REDACTED


def _sentence(rule: str) -> str:
    """Return the rule's summary, to replace a finding's message, which may name tools and fields."""
    return summary(all_rules()[rule]).replace("`", "")
