"""An aspect that builds an instrumented twin of each Go target that holds or links mutants.

A library is rewritten once, however many tests link it. With mutate = "linked" its twin is compiled once too.
With mutate = "own" each test and binary compiles what it needs, with the mutants of its own package alone.
A target that neither is in scope nor depends on one that is declares no action.
"""

load("@io_bazel_rules_go//go:def.bzl", "GoArchive")
load(":launch.bzl", "launch", "programs_of")
load(":request.bzl", "RequestInfo")
load(":rewrite.bzl", "import_path_of", "is_mutable", "library_sources", "rewrite")
load(":rules_go.bzl", "GO_ASPECT_ATTRS", "GO_FRAGMENTS", "GO_TOOLCHAINS", "aspect_go_context", "in_mode", "is_internal_test", "link")
load(":tool.bzl", "TOOLCHAIN_TYPE")
load(":twin.bzl", "program_twin", "transitive", "twin_of")

InstrumentedInfo = provider(
    doc = "The instrumented twin of a target.",
    fields = {
        "archive": "GoArchive or None: the twin of a library; None if the original will do.",
        "below": "depset of struct(file, package): the catalogues of its dependencies.",
        "catalogues": "depset: those and its own. For a go_test, all whose mutants its twin can run.",
        "deps": "list of InstrumentedInfo: its direct dependencies that hold or link mutants.",
        "hook": "GoArchive: the run-time package that it links.",
        "kind": "string: its rule.",
        "label": "Label: its label.",
        "launch": "struct or None: for a go_test that can reach a mutant, how to run its twin.",
        "members": "list of InstrumentedInfo: for a test_suite, its tests, with the suites among them expanded.",
        "original": "GoArchiveData or None: what the twin stands in for.",
        "programs": "depset of struct(original, twin, catalogues, package): each go_binary at or below it that has a twin.",
        "rewrite": "struct or None: its rewritten sources and their catalogue.",
    },
)

# The attributes through which a program may come into a test's runfiles, as through a filegroup.
_CARRIERS = ["data", "deps", "embed", "srcs"]
_SUITE_MEMBERS = ["tests", "_implicit_tests"]

def _infos(ctx, attributes):
    values = [getattr(ctx.rule.attr, attribute, None) for attribute in attributes]
    return [t[InstrumentedInfo] for targets in values if type(targets) == "list" for t in targets if type(t) == "Target" and InstrumentedInfo in t]

def _has_mutants(ctx, sources, request):
    if ctx.label == ctx.attr._hook.label or request.packages != None and ctx.label.package not in request.packages:
        return False
    return any([is_mutable(f, request) for f in sources])

def _link_twin(ctx, go, archive, prefix, info):
    """Links the twin of a go_test or go_binary. Returns it with the catalogues of its mutants."""
    libraries, catalogues = transitive(info["deps"]), info["catalogues"]
    if ctx.attr.mutate == "own":
        libraries = [struct(archive = None, original = lib.original, rewrite = lib.rewrite if lib.label.package == ctx.label.package else None) for lib in libraries]
        catalogues = depset([r.catalogue for r in [info["rewrite"]] + [lib.rewrite for lib in libraries] if r])
    executable = ctx.actions.declare_file(prefix + (".exe" if go.mode.goos == "windows" else ".bin"))
    link(go, ctx, program_twin(go, info["hook"], archive, prefix, info["rewrite"], libraries), executable, is_test = ctx.rule.kind == "go_test")
    return executable, catalogues

def _instrument_impl(target, ctx):
    embeds, direct = _infos(ctx, ["embed"]), _infos(ctx, ["deps"])
    deps = [info for info in direct if info.original] + [info for embed in embeds for info in embed.deps]
    below = depset(transitive = [info.catalogues for info in direct] + [info.below for info in embeds])
    members = _infos(ctx, _SUITE_MEMBERS) if ctx.rule.kind == "test_suite" else []
    info = dict(
        archive = None,
        below = below,
        catalogues = below,
        deps = deps,
        hook = ctx.attr._hook[GoArchive],
        kind = ctx.rule.kind,
        label = ctx.label,
        launch = None,
        members = [test for member in members for test in (member.members if member.kind == "test_suite" else [member])],
        original = None,
        programs = depset(transitive = [info.programs for info in _infos(ctx, _CARRIERS)]),
        rewrite = None,
    )
    if GoArchive not in target or target[GoArchive].data.file.owner != target.label:
        return [InstrumentedInfo(**info)]

    is_test = ctx.rule.kind == "go_test"
    archive = target[GoArchive]
    library = [a for a in archive.direct if is_internal_test(a)][0] if is_test else archive
    request = ctx.attr._request[RequestInfo]
    sources = library_sources(library)
    inherited = [embed.rewrite for embed in embeds if embed.rewrite]
    inherits = len(inherited) == 1 and len(inherited[0].sources) == len(sources)
    rewrites = not inherits and (inherited or _has_mutants(ctx, sources, request))
    programs = programs_of(archive, info["programs"]) if is_test else []
    if not (inherits or rewrites or below or programs):
        return [InstrumentedInfo(**info)]

    go = aspect_go_context(target, ctx)
    stem = "%s.%s-%s" % (ctx.label.name, ctx.attr._name, ctx.attr.variants)
    prefix = "%s-%s" % (stem, ctx.attr.mutate)
    info.update(hook = in_mode(go, [info["hook"]] + [other.hook for other in direct + embeds], prefix + ".hook"))
    rewritten = inherited[0] if inherits else rewrite(ctx, go, library, stem, request, info["hook"]) if rewrites else None
    info.update(catalogues = depset([rewritten.catalogue] if rewritten else [], transitive = [below]), original = archive.data, rewrite = rewritten)

    if is_test:
        executable, catalogues = _link_twin(ctx, go, archive, prefix, info)
        programs = [program for program in programs if ctx.attr.mutate == "linked" or program.package == ctx.label.package]
        info.update(
            catalogues = depset(transitive = [catalogues] + [program.catalogues for program in programs]),
            launch = launch(target, ctx, executable, import_path_of(library, request), programs, request.test_args),
        )
    elif ctx.rule.kind == "go_binary" and target[DefaultInfo].files_to_run.executable:
        executable, catalogues = _link_twin(ctx, go, archive, prefix, info)
        program = struct(catalogues = catalogues, original = target[DefaultInfo].files_to_run.executable, package = ctx.label.package, twin = executable)
        info.update(programs = depset([program] if catalogues else [], transitive = [info["programs"]]))
    elif ctx.attr.mutate == "linked":
        info.update(archive = twin_of(go, info["hook"], archive, prefix, rewritten, {dep.original.file: dep.archive for dep in deps if dep.archive}))
    return [InstrumentedInfo(**info)]

def _instrument(name, request):
    return aspect(
        _instrument_impl,
        attr_aspects = _CARRIERS + _SUITE_MEMBERS,
        attrs = GO_ASPECT_ATTRS | {
            "mutate": attr.string(default = "linked", values = ["linked", "own"]),
            "variants": attr.string(default = "lean", values = ["all", "lean"]),
            "_hook": attr.label(default = "//tool/internal/engine/hook"),
            "_name": attr.string(default = name),
            "_request": attr.label(default = request),
        },
        fragments = GO_FRAGMENTS,
        provides = [InstrumentedInfo],
        toolchains = GO_TOOLCHAINS + [TOOLCHAIN_TYPE],
    )

# Each has its own request and its own outputs, so that `mutcone bazel` leaves every mutcone_test as it was.
instrument_for_gate = _instrument("mutcone", "@mutcone_request//:request")
instrument_for_command = _instrument("mutcone-command", "@mutcone_command//:request")
