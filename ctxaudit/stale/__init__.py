"""Works out what tool results say about which entity, and which of them no longer hold.

A result becomes a finding in five steps:

1. `profiles` works out what its tool does: from settings, annotations, schemas and results, and from its name last.
2. `harness` takes off any wrapper, `content` parses the text, `outcome` tells how the call turned out, and `records`
   finds the entities in the value. Together these are an `Observation`.
3. `tracker` shows each observation to the `detectors/`, which hold the earlier ones and yield an `Outdating` for each
   that it outdates. One that rests on names alone, and not on values, ids or paths, is `guessed`.
4. `claims/` compares what people and models write with the results, and `loops` finds calls that lead nowhere.
5. The rules report all this, and the deadlines from `expiry`. What is guessed becomes a note, and the rest a warning.
"""
