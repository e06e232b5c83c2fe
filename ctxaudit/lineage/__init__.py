"""Agents, the hand-overs between them, and the origin of a claim.

- `team` groups the calls of a log into the agents and runs of `runs`, and `handovers` finds what passed between them.
  `run_store` moves idle runs to disk.
- `divergence` finds agents that act on different versions of a fact.
- `read` opens a file for `why` and `facts` as a `Lineage`, which `provenance` defines and `logs` and `ledgers` give.
- For a log, `graph` holds every block, `log_facts` finds the versions, and `chain` infers each source of a claim with
  the help of `claims`, `conclusions` and `terms`.
"""
