# The newest versions that the rules support, as Go modules.
RULES_GO=v0.66.0
GAZELLE=v0.55.0
GAZELLE_V2=v2.0.0-beta.3
# The oldest, which MODULE.bazel requires.
OLDEST_RULES_GO=v0.55.0
OLDEST_GAZELLE=v0.36.0
OLDEST_GO=go1.24.0
