#!/usr/bin/env bash
# Usage: install.sh PREFIX [7.7.1|9.0.0]
# Installs real Bazel + rules_go + Gazelle under PREFIX and writes PREFIX/bin/bazel-VERSION,
# a wrapper that never contacts a Bazel registry or download host.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && prefix=$(cd "$1" && pwd)
version=${2:-7.7.1} major=${2:-7}; major=${major%%.*}
. "$here/versions.sh"
conda=$prefix/conda-$version m=$prefix/modules-$version
export GOPROXY=$(go env GOPROXY | cut -d, -f1) # the configured proxy, without the "direct" fallback

# Rewriting the modules would make Bazel fetch everything again, so do it only when this folder changes.
stamp=$(cd "$here" && { find . -type f | sort | xargs cat; go env GOROOT GOPROXY; } | cksum)
if [ "$(cat "$prefix/stamp-$version" 2>/dev/null)" = "$stamp" ]; then
  echo "$prefix/bin/bazel-$version"
  exit
fi

[ -x "$conda/bin/bazel-real" ] || micromamba create -y -q -p "$conda" -c conda-forge "bazel=$version" patchelf
rm -rf "$m" && mkdir -p "$m" "$prefix/bin" "$prefix/registry"

gomod() { # MODULE@VERSION DEST: a writable copy of a Go module
  local dir; dir=$(cd / && go mod download -json "$1" | sed -n 's/.*"Dir": "\(.*\)",/\1/p')
  cp -r "$dir" "$2" && chmod -R u+w "$2"
  find "$2" \( -name '*.sh' -o -name '*.bash' \) -exec chmod +x {} + # zips drop modes
}
gomod "github.com/bazelbuild/rules_go@$RULES_GO" "$m/rules_go"
gomod "github.com/bazelbuild/bazel-gazelle@$GAZELLE" "$m/gazelle"
# v2/ is a nested Go module, so Gazelle's zip lacks it. The version in Gazelle's go.mod is too old.
gomod "github.com/bazel-contrib/bazel-gazelle/v2@$GAZELLE_V2" "$m/gazelle/v2"

# bazel_skylib: Debian's. platforms: the copy inside the Bazel binary, plus a newer CPU and OS.
if [ ! -d "$prefix/deb/usr" ]; then
  mkdir -p "$prefix/deb" && (cd "$prefix/deb" &&
    { apt-get -qq download bazel-skylib 2>/dev/null || { apt-get -qq update && apt-get -qq download bazel-skylib; }; } &&
    dpkg -x bazel-skylib_*.deb .)
fi
cp -r "$prefix/deb/usr/share/bazel/tools/skylib" "$m/bazel_skylib"
unzip -qo "$conda/bin/bazel-real" 'platforms/*' -d "$m" 2>/dev/null || [ -d "$m/platforms/cpu" ]
chmod -R u+w "$m/platforms"
echo 'constraint_value(name = "loongarch64", constraint_setting = ":cpu")' >>"$m/platforms/cpu/BUILD"
echo 'constraint_value(name = "aix", constraint_setting = ":os")' >>"$m/platforms/os/BUILD"

# Our shims, and empty modules for names that are declared but never loaded.
cp -r "$here/shims/." "$here/shims-$major/." "$m/"
empty="protobuf rules_proto rules_python buildozer zlib apple_support"
for name in $empty; do mkdir -p "$m/$name"; done
for dir in "$m"/*/; do
  [ -f "$dir/MODULE.bazel" ] || echo "module(name = \"$(basename "$dir")\")" >"$dir/MODULE.bazel"
done
(cd "$here" && find shims "shims-$major" -name '*.bzl') | cut -d/ -f2- | while read -r f; do touch "$m/$(dirname "$f")/BUILD"; done

echo 'block *' >"$prefix/downloader.cfg"
{
  echo "startup --output_user_root=$prefix/out-$version"
  echo "startup --install_base=$prefix/install-$version"
  echo "startup --max_idle_secs=900"
  echo "common --disk_cache=$prefix/disk-cache"
  echo "common --registry=file://$prefix/registry --lockfile_mode=off --check_direct_dependencies=off"
  echo "common --repo_env=GOROOT=$(go env GOROOT) --repo_env=GOPROXY=$GOPROXY --repo_env=GO_REPOSITORY_USE_HOST_CACHE=1"
  for dir in "$m"/*; do echo "common --override_module=$(basename "$dir")=$dir"; done
  if [ "$major" = 7 ]; then echo "common --noenable_workspace --experimental_downloader_config=$prefix/downloader.cfg"
  else echo "common --incompatible_autoload_externally= --downloader_config=$prefix/downloader.cfg"; fi
} >"$prefix/bazelrc-$version"

# Bazel 7 has two more wrappers: one for WORKSPACE builds, and one with the oldest rules_go, Gazelle and Go.
if [ "$major" = 7 ]; then
  {
    echo "common --noenable_bzlmod --enable_workspace"
    echo "common --override_repository=io_bazel_rules_go=$m/rules_go --override_repository=bazel_gazelle=$m/gazelle"
    for name in bazel_skylib platforms rules_cc rules_license rules_python rules_shell package_metadata; do
      echo "common --override_repository=$name=$m/$name"
    done
  } >"$prefix/workspace-bazelrc"

  rm -rf "$prefix/oldest" && mkdir "$prefix/oldest"
  gomod "github.com/bazelbuild/rules_go@$OLDEST_RULES_GO" "$prefix/oldest/rules_go"
  gomod "github.com/bazelbuild/bazel-gazelle@$OLDEST_GAZELLE" "$prefix/oldest/gazelle"
  {
    echo "common --override_module=rules_go=$prefix/oldest/rules_go --override_module=gazelle=$prefix/oldest/gazelle"
    echo "common --override_module=package_metadata=" # These versions do not use it.
    echo "common --repo_env=GOROOT=$(cd / && GOTOOLCHAIN=$OLDEST_GO go env GOROOT)"
  } >"$prefix/oldest-bazelrc"

  for variant in workspace oldest; do
    printf '#!/bin/sh\nexec %s --bazelrc=%s "$@"\n' "$prefix/bin/bazel-$version" "$prefix/$variant-bazelrc" >"$prefix/bin/bazel-$version-$variant"
  done
fi

# Call bazel-real: conda's own wrapper expands an unquoted $*, which splits arguments that hold spaces.
cat >"$prefix/bin/bazel-$version" <<W
#!/bin/sh
JAVA_HOME=$conda/lib/jvm exec $conda/bin/bazel-real --nohome_rc --nosystem_rc --bazelrc=$prefix/bazelrc-$version "\$@"
W
chmod +x "$prefix"/bin/*

# conda-forge's embedded helpers keep the build machine's RPATH and can't find libprotobuf or libstdc++.
# Unpack them, point them at the conda prefix, and restore the mtime that Bazel checks.
if [ ! -d "$prefix/install-$version" ]; then
  (cd "$prefix/registry" && JAVA_HOME=$conda/lib/jvm "$conda/bin/bazel-real" --ignore_all_rc_files --batch \
    --output_user_root="$prefix/out-$version" --install_base="$prefix/install-$version" version >/dev/null 2>&1)
  for helper in process-wrapper linux-sandbox build-runfiles daemonize; do
    f=$prefix/install-$version/$helper
    [ -f "$f" ] || continue
    "$conda/bin/patchelf" --force-rpath --set-rpath "$conda/lib" "$f"
    touch -r "$prefix/install-$version/A-server.jar" "$f"
  done
fi
echo "$stamp" >"$prefix/stamp-$version"
echo "$prefix/bin/bazel-$version"
