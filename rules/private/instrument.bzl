"""An aspect that builds an instrumented twin of each Go target that holds or links mutants.

A library is rewritten and compiled once, however many tests link it. A target that neither is in
scope nor depends on one that is declares no action.
"""

load("@io_bazel_rules_go//go:def.bzl", "GoArchive")
load(":action.bzl", "TOOL_ATTRS")
load(":launch.bzl", "launch")
load(":request.bzl", "RequestInfo")
load(":rewrite.bzl", "is_mutable", "library_sources", "rewrite")
load(":rules_go.bzl", "GO_ASPECT_ATTRS", "GO_FRAGMENTS", "GO_TOOLCHAINS", "aspect_go_context", "is_internal_test", "link", "recompile")

InstrumentedInfo = provider(
    doc = "The instrumented twin of a target.",
    fields = {
        "archive": "GoArchive or None: the twin; None if the original will do.",
        "below": "depset of struct(file, package): the catalogues of its dependencies and data.",
        "catalogues": "depset: those, and its own.",
        "deps": "list of InstrumentedInfo: its direct dependencies that have a twin.",
        "kind": "string: its rule.",
        "launch": "struct or None: for a go_test that can reach a mutant, how to run its twin.",
        "original": "GoArchiveData or None: what the twin stands in for.",
        "programs": "depset of (File, File): each go_binary in its runfiles that has a twin, and the twin.",
        "rewrite": "struct or None: its rewritten sources and their catalogue.",
    },
)

REQUEST_ATTRS = {"_request": attr.label(default = "@mutcone_request//:request")}

# Starlark has no while loop.
_FOREVER = range(1 << 30)

def _infos(ctx, attribute):
    targets = getattr(ctx.rule.attr, attribute, None)
    return [t[InstrumentedInfo] for t in targets if InstrumentedInfo in t] if type(targets) == "list" else []

def _transitive(deps):
    """Returns deps and all that lies below them, by the file of the original archive."""
    found, stack = {}, list(deps)
    for _ in _FOREVER:
        if not stack:
            break
        info = stack.pop()
        if info.original.file not in found:
            found[info.original.file] = info
            stack.extend(info.deps)
    return found

def _twin(ctx, go, archive, name, rewritten, twins):
    """Recompiles archive against twins, a dict by original file. Returns None if nothing would differ."""
    if not rewritten and not any([dep.data.file in twins for dep in archive.direct]):
        return None
    srcs, deps = archive.source.srcs, [twins.get(dep.data.file, dep) for dep in archive.direct]
    if rewritten:
        srcs = [rewritten.files.get(f, f) for f in srcs]
        hook = ctx.attr._hook[GoArchive]
        if hook.data.file not in [dep.data.file for dep in deps]:
            deps.append(hook)
    return recompile(go, archive, name, srcs, deps)

def _test_twin(ctx, go, main, prefix, rewritten, deps):
    """Recompiles the archives that a go_test made for itself, dependencies first.

    Those are the package with its tests, the external tests, the main function, and each library
    through which the external tests import the package under test.
    """
    libraries = _transitive(deps)
    rewrites = {info.original.label: info.rewrite for info in libraries.values()}
    twins = {file: info.archive for file, info in libraries.items()}
    seen, stack = {}, [(main, False)]
    for _ in _FOREVER:
        if not stack:
            break
        archive, expanded = stack.pop()
        if expanded:
            sources = rewritten if is_internal_test(archive) else rewrites.get(archive.data.label)
            twin = _twin(ctx, go, archive, "%s.%d" % (prefix, seen[archive.data.file]), sources, twins)
            if twin:
                twins[archive.data.file] = twin
        elif archive.data.file.owner == ctx.label and archive.data.file not in seen:
            seen[archive.data.file] = len(seen)
            stack += [(archive, True)] + [(dep, False) for dep in archive.direct]
    return twins.get(main.data.file, main)

def _has_mutants(ctx, sources, request):
    if ctx.label == ctx.attr._hook.label or request.packages != None and ctx.label.package not in request.packages:
        return False

    # All that a go_test adds to what it embeds is test code.
    if ctx.rule.kind == "go_test" and ctx.rule.attr.embed:
        return False
    return any([is_mutable(f, request) for f in sources])

def _instrument_impl(target, ctx):
    embeds, data = _infos(ctx, "embed"), _infos(ctx, "data")
    direct = _infos(ctx, "deps")
    deps = [info for info in direct if info.archive] + [info for embed in embeds for info in embed.deps]
    below = depset(transitive = [info.catalogues for info in direct + data] + [info.below for info in embeds])
    programs = depset(transitive = [info.programs for info in direct + data + embeds])
    info = dict(archive = None, below = below, catalogues = below, deps = deps, kind = ctx.rule.kind, launch = None, original = None, programs = programs, rewrite = None)
    if GoArchive not in target or target[GoArchive].data.file.owner != target.label:
        return [InstrumentedInfo(**info)]

    is_test = ctx.rule.kind == "go_test"
    archive = target[GoArchive]
    library = [a for a in archive.direct if is_internal_test(a)][0] if is_test else archive
    request = ctx.attr._request[RequestInfo]
    sources = library_sources(library)
    inherited = [embed.rewrite for embed in embeds if embed.rewrite]
    inherits = len(inherited) == 1 and (is_test or inherited[0].sources == sources)
    rewrites = not inherits and (inherited or _has_mutants(ctx, sources, request))
    if not (inherits or rewrites or below):
        return [InstrumentedInfo(**info)]

    go = aspect_go_context(target, ctx)
    prefix = "%s.mutcone-%s" % (ctx.label.name, ctx.attr.variants)
    rewritten = inherited[0] if inherits else rewrite(ctx, go, library, prefix, request, ctx.attr._hook[GoArchive]) if rewrites else None
    info.update(catalogues = depset([rewritten.catalogue] if rewritten else [], transitive = [below]), original = archive.data, rewrite = rewritten)
    executable_name = prefix + (".exe" if go.mode.goos == "windows" else ".bin")

    if is_test:
        executable = ctx.actions.declare_file(executable_name)
        link(go, ctx, _test_twin(ctx, go, archive, prefix, rewritten, deps), executable, is_test = True)
        info.update(launch = launch(target, ctx, executable, library.data.importpath, programs))
        return [InstrumentedInfo(**info)]

    twin = _twin(ctx, go, archive, prefix, rewritten, {dep.original.file: dep.archive for dep in deps})
    info.update(archive = twin)
    if twin and ctx.rule.kind == "go_binary":
        executable = ctx.actions.declare_file(executable_name)
        link(go, ctx, twin, executable, is_test = False)
        info.update(programs = depset([(target[DefaultInfo].files_to_run.executable, executable)], transitive = [programs]))
    return [InstrumentedInfo(**info)]

instrument = aspect(
    _instrument_impl,
    attr_aspects = ["data", "deps", "embed"],
    attrs = GO_ASPECT_ATTRS | REQUEST_ATTRS | TOOL_ATTRS | {
        "variants": attr.string(default = "lean", values = ["all", "lean"]),
        "_hook": attr.label(default = "//tool/internal/engine/hook"),
    },
    fragments = GO_FRAGMENTS,
    provides = [InstrumentedInfo],
    toolchains = GO_TOOLCHAINS,
)
