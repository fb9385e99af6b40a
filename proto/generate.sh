#!/usr/bin/env bash
# Regenerates proto/mutconepb. Needs protoc on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
protoc --plugin=protoc-gen-go="$(go tool -n protoc-gen-go)" --go_out=. --go_opt=module=github.com/mutcone/mutcone proto/*.proto
# The output must not depend on which protoc made it.
perl -ni -e 'print unless m{^// \s+protoc\s}' proto/mutconepb/*.pb.go
