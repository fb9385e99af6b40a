"""Fetches the Go modules that the tool is built from.

Gazelle's go_repository cannot be used outside go_deps: what it writes needs repositories that depend on its version.
"""

load(":go_modules.bzl", "GO_MODULES", "GO_PACKAGES")

_BUILD = """load("@io_bazel_rules_go//go:def.bzl", "go_library")

go_library(
    name = %r,
    srcs = glob(["*.go", "*.s", "*.h"], exclude = ["*_test.go"], allow_empty = True),
    embedsrcs = %r,
    importpath = %r,
    tags = ["no-nogo"],
    visibility = ["//visibility:public"],
    deps = %r,
)
"""

def _folder(import_path):
    return import_path.removeprefix(GO_PACKAGES[import_path].module).removeprefix("/")

def _name(import_path):
    """Names a library as Gazelle does, since that writes the labels in mutcone's own BUILD files."""
    parts = import_path.split("/")
    is_version = parts[-1].startswith("v") and parts[-1][1:].isdigit()
    return parts[-2 if is_version else -1].replace(".", "_")

def _label(import_path):
    return "@%s//%s:%s" % (GO_MODULES[GO_PACKAGES[import_path].module].repository, _folder(import_path), _name(import_path))

def _download(rctx):
    """Has the go command download the module, and returns its zip file."""
    sdk = rctx.path(rctx.attr.go_sdk).dirname
    go = sdk.get_child("bin", "go.exe" if rctx.os.name.startswith("windows") else "go")
    module = "%s@%s" % (rctx.attr.path, rctx.attr.version)
    rctx.file("_download/go.mod", "module download\n")
    result = rctx.execute(
        [go, "mod", "download", "-json", module],
        environment = {
            "GO111MODULE": "on",
            "GOFLAGS": "-modcacherw",
            "GOMODCACHE": str(rctx.path("_download/cache")),
            "GOROOT": str(sdk),
            "GOSUMDB": "off",  # the sum is checked below
            "GOTOOLCHAIN": "local",
            "GOWORK": "off",
        },
        working_directory = "_download",
    )
    answer = json.decode(result.stdout, default = {})
    if result.return_code:
        error = answer.get("Error") or result.stderr
        fail("mutcone could not download %s: %s\n%s" % (module, error, (
            "The mutcone command needs a newer Go SDK than the rules do. Install it with `go install` instead of `bazel run`."
        ) if "requires go >=" in error else "To use another proxy, pass --repo_env=GOPROXY=URL."))
    if answer["Sum"] != rctx.attr.sum:
        fail("the download of %s has the sum %s, but should have %s" % (module, answer["Sum"], rctx.attr.sum))
    return rctx.path(answer["Zip"])

def _delete_cgo_files(rctx, folder):
    """Only generators that no build uses import "C" here. Without cgo, rules_go would drop the assembly beside them."""
    for file in rctx.path(folder or ".").readdir(watch = "no"):
        if file.basename.endswith(".go") and '\nimport "C"' in rctx.read(file, watch = "no"):
            rctx.delete(file)

def _go_module_impl(rctx):
    rctx.extract(_download(rctx), "", "%s@%s" % (rctx.attr.path, rctx.attr.version), watch_archive = "no")
    for name in ["_download", "MODULE.bazel", "REPO.bazel", "WORKSPACE"]:
        rctx.delete(name)
    rctx.file("BUILD.bazel")
    for import_path, package in GO_PACKAGES.items():
        if package.module == rctx.attr.path:
            _delete_cgo_files(rctx, _folder(import_path))
            content = _BUILD % (_name(import_path), package.embedsrcs, import_path, [_label(dep) for dep in package.deps])
            rctx.file("./%s/BUILD.bazel" % _folder(import_path), content, executable = False)

_go_module = repository_rule(
    _go_module_impl,
    attrs = {"go_sdk": attr.label()} | {name: attr.string() for name in ["path", "sum", "version"]},
)

def declare_go_modules(go_sdk):
    """Declares a repository for each module. Bazel fetches only those that a build needs.

    Args:
      go_sdk: the label of the ROOT file of a Go SDK that runs on this machine.
    """
    for path, module in GO_MODULES.items():
        _go_module(name = module.repository, go_sdk = go_sdk, path = path, sum = module.sum, version = module.version)
