"""Compiles and links through rules_go from an aspect. All use of its private API is in this file."""

load("@io_bazel_rules_go//go:def.bzl", "GoArchive", "GoInfo", "go_context")

# buildifier: disable=bzl-visibility
load("@io_bazel_rules_go//go/private/rules:transition.bzl", "non_go_transition")

# A transition that takes back what a go_test or go_binary has set, such as race or gotags.
top_level_go_settings = non_go_transition

# What go_rule() adds to a rule. rules_go has nothing like it for aspects.
GO_ASPECT_ATTRS = {
    # Under the rule's own name for it, this would hide the rule's.
    "_default_context_data": attr.label(default = "@io_bazel_rules_go//:go_context_data"),
    "_pure_constraint": attr.label(default = "@io_bazel_rules_go//go/toolchain:cgo_off"),
    "_pure_flag": attr.label(default = "@io_bazel_rules_go//go/config:pure"),
    "_xcode_config": attr.label(default = configuration_field(fragment = "apple", name = "xcode_config_label")),
}
GO_FRAGMENTS = ["apple", "cpp"]
GO_TOOLCHAINS = [
    "@io_bazel_rules_go//go:toolchain",
    config_common.toolchain_type("@bazel_tools//tools/cpp:toolchain_type", mandatory = False),
]

def _fields(value):
    return {name: getattr(value, name) for name in dir(value) if name not in ("to_json", "to_proto")}

def _require(value, names):
    missing = [name for name in names if not hasattr(value, name)]
    if missing:
        fail("rules_mutcone does not support this version of rules_go (it lacks %s); use a version from 0.55 to 0.66" % ", ".join(missing))

def _is_0_64(archive):
    """Returns whether rules_go is 0.64 or later, which gave go_context and go.link more parameters."""
    return hasattr(archive.data, "_imports")

def aspect_go_context(target, ctx):
    """Returns the context in which rules_go built target.

    Args:
      target: a target that provides GoArchive.
      ctx: the aspect's context.

    Returns:
      A value like that of go_context.
    """

    # RULES_GO_VERSION is not kept current, so look for the features themselves.
    _require(target[GoArchive].data, ["export_file"])
    context_data = getattr(ctx.rule.attr, "_go_context_data", ctx.attr._default_context_data)
    go = go_context(
        ctx,
        go_context_data = context_data[0] if type(context_data) == "list" else context_data,
        **{name: getattr(ctx.rule.attr, name, "auto") for name in ["goos", "goarch"] + (["static"] if _is_0_64(target[GoArchive]) else [])}
    )
    _require(go, ["_ctx", "archive", "link", "mode", "sdk", "stdlib"])

    # go.archive reads the tags from go._ctx.attr, and an aspect's attributes have none.
    borrowed = ["actions", "bin_dir", "configuration", "expand_make_variables", "fragments", "label", "runfiles", "workspace_name"]
    rule_ctx = struct(attr = struct(tags = ctx.rule.attr.tags), **{name: getattr(ctx, name) for name in borrowed})
    return struct(**(_fields(go) | {"_ctx": rule_ctx}))

def stdlib_folder(go):
    """Returns the folder that holds the standard library's archives."""
    suffix = "_race" if go.mode.race else "_msan" if go.mode.msan else ""
    return "%s/%s_%s%s" % (go.stdlib.libs.to_list()[0].path, go.mode.goos, go.mode.goarch, suffix)

def is_internal_test(archive):
    """Returns whether archive is a go_test's copy of the package under test."""
    return archive.source.testfilter == "exclude"

def recompile(go, archive, name, srcs, deps):
    """Returns a GoArchive like archive, from other sources and dependencies."""
    return go.archive(go, GoInfo(**(_fields(archive.source) | {"cover": depset(), "deps": deps, "mode": go.mode, "name": name, "srcs": srcs})))

def in_mode(go, candidates, name):
    """Returns the first of some archives of one package that was compiled with go's settings, or else compiles one.

    Before rules_go 0.58, a go_test or go_binary handed race and gotags to its dependencies without taking them on itself.
    """
    fitting = [archive for archive in candidates if archive.source.mode == go.mode]
    return fitting[0] if fitting else recompile(go, candidates[0], name, candidates[0].source.srcs, [])

def link(go, ctx, archive, executable, is_test):
    """Links archive as the go_test or go_binary under the aspect would."""
    options = [ctx.expand_make_variables("gc_linkopts", option, {}) for option in ctx.rule.attr.gc_linkopts]
    tested = [a.data for a in archive.direct if is_internal_test(a)]
    go.link(
        go,
        archive = archive,
        executable = executable,
        # Nobody debugs these, and DWARF is a large part of the link.
        gc_linkopts = options + (["-s", "-w", "-X", "testing.testBinary=1"] if is_test else []),
        info_file = ctx.info_file,
        test_archives = tested,
        version_file = ctx.version_file,
        **({"buildinfo_main_package_path": tested[0].importpath + ".test"} if is_test and _is_0_64(archive) else {})
    )
