"""One model of the prompt cache, for the rules, `diff`, `trim --compare` and the advice of `trace`.

`policy` holds what each provider does, `prefix` finds where two requests first differ, `needless` tells whether that
was avoidable, and `tracker` follows a log with all three.
"""
