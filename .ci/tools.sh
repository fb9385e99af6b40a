# Sourced by the scripts in this folder. Each need_* function installs a tool into the cache
# folder, unless it is there already, and puts it within reach.
ci=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${MUTCONE_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/mutcone-ci}
mkdir -p "$cache/bin"
PATH=$cache/bin:$PATH
. "$ci/bazel/versions.sh"

# from_conda PACKAGE=VERSION PROGRAM
from_conda() {
  local prefix=$cache/conda/${1/=/-}
  [ -x "$prefix/bin/$2" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$1"
  ln -sfn "$prefix/bin/$2" "$cache/bin/$2"
}

# from_debian PACKAGE PROGRAM
from_debian() {
  command -v "$2" >/dev/null && return
  [ -n "${apt_updated:-}" ] || apt-get -qq update
  apt_updated=1
  DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "$1" >/dev/null
}

need_buildifier() { from_conda buildifier=8.5.1 buildifier; }

need_gazelle() {
  local dir=$cache/gazelle-$GAZELLE
  # `go install` cannot build it: its go.mod names a version of its own v2 module that is too old.
  [ -x "$dir/gazelle" ] || (
    rm -rf "$dir" && mkdir "$dir" && cd "$dir" && go mod init gazelle &&
      go get "github.com/bazelbuild/bazel-gazelle/cmd/gazelle@$GAZELLE" "github.com/bazel-contrib/bazel-gazelle/v2@$GAZELLE_V2" &&
      go build -o gazelle github.com/bazelbuild/bazel-gazelle/cmd/gazelle
  )
  ln -sfn "$dir/gazelle" "$cache/bin/gazelle"
}

# need_bazel VERSION installs bazel-VERSION, and for Bazel 7 its variants -workspace and -oldest.
need_bazel() {
  "$ci/bazel/install.sh" "$cache/bazel" "$1" >/dev/null
  ln -sf "$cache"/bazel/bin/bazel-"$1"* "$cache/bin"
}

need_please() { from_conda please=17.27.0 plz; }

need_remote_executor() {
  "$ci/bazel/install-executor.sh" "$cache/bazel"
  ln -sfn "$cache/bazel/re/remote-executor" "$cache/bin/remote-executor"
}

# What the tests in rules/tests need.
need_build_systems() {
  need_bazel 7.7.1
  need_bazel 9.0.0
  need_remote_executor
  need_please
  export MUTCONE_TEST_TOOLS=$cache
}
