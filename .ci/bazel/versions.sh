# The versions that MODULE.bazel names, as Go modules.
RULES_GO=v0.65.0
GAZELLE=v0.55.0
GAZELLE_V2=v2.0.0-beta.3
OLDEST_GO=go1.24.0
