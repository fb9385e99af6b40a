"""mutcone_test: run actions for each test, one merge, and a gate that is a target of its own."""

load(":action.bzl", "TOOL_ATTRS", "run_tool")
load(":gate.bzl", "gate_test")
load(":instrument.bzl", "InstrumentedInfo", "REQUEST_ATTRS", "instrument")
load(":request.bzl", "RequestInfo")
load(":run.bzl", "run")

def _results(ctx, selection):
    """Lets each package's own tests go first, and other tests judge only what those leave alive."""
    tests = [
        ("%s_/%s/%s" % (ctx.label.name, t.label.repo_name + t.label.package or "_", t.label.name), t[InstrumentedInfo])
        for t in ctx.attr.tests
        if t[InstrumentedInfo].launch
    ]
    allowances = {key: values + getattr(ctx.attr, key) for key, values in ctx.attr._request[RequestInfo].allowances.items()}
    own = {}
    for name, info in tests:
        catalogues = [c for c in info.catalogues.to_list() if c.package == info.launch.package]
        own.setdefault(info.launch.package, []).extend(run(ctx, name + ".own", info.launch, catalogues, selection, ctx.attr.shards, allowances))

    results = [result for files in own.values() for result in files]
    for name, info in tests:
        catalogues = [c for c in info.catalogues.to_list() if c.package != info.launch.package]
        earlier = [result for package in {c.package: None for c in catalogues} for result in own.get(package, [])]
        results += run(ctx, name + ".others", info.launch, catalogues, selection, ctx.attr.shards, allowances, earlier)
    return results

def _report_impl(ctx):
    for test in ctx.attr.tests:
        if test[InstrumentedInfo].kind != "go_test":
            fail("%s is a %s; tests must list go_test targets" % (test.label, test[InstrumentedInfo].kind))
    if ctx.attr.shards < 1:
        fail("shards must be at least 1")

    request = ctx.attr._request[RequestInfo]
    selection = {"excludes": ctx.attr.excludes, "includes": ctx.attr.includes, "mutators": ctx.attr.mutators}
    linked = depset(transitive = [t[InstrumentedInfo].catalogues for t in ctx.attr.tests + ctx.attr.libraries])
    catalogues = [c.file for c in linked.to_list()]
    results = _results(ctx, selection)
    report = ctx.actions.declare_file(ctx.label.name + ".pb")
    run_tool(
        ctx,
        "merge",
        spec = {
            "allow_unbuilt": ctx.attr.allow_unbuilt,
            "catalogues": [f.path for f in catalogues],
            "report": report.path,
            "results": [f.path for f in results],
            "scope": request.diff,
            "selection": selection,
            "system": "bazel",
            "workspace": request.workspace,
        },
        inputs = depset(catalogues + results),
        outputs = [report],
        progress_message = "Merging the verdicts of %{label}",
    )
    return [DefaultInfo(files = depset([report]))]

_mutcone_report = rule(
    _report_impl,
    attrs = REQUEST_ATTRS | TOOL_ATTRS | {
        "allow_unbuilt": attr.string_list(),
        "excludes": attr.string_list(),
        "includes": attr.string_list(),
        "libraries": attr.label_list(aspects = [instrument]),
        "mutators": attr.string_list(),
        "network": attr.string_list(),
        "shards": attr.int(),
        "skip_tests": attr.string_list(),
        "tests": attr.label_list(allow_empty = False, aspects = [instrument]),
        "variants": attr.string(values = ["all", "lean"]),
        "writable": attr.string_list(),
    },
)

def mutcone_test(
        name,
        tests,
        libraries = [],
        mutators = [],
        variants = "lean",
        includes = [],
        excludes = [],
        shards = 1,
        formats = ["html", "json"],
        allow_unbuilt = [],
        skip_tests = [],
        writable = [],
        network = [],
        **kwargs):
    """Mutates the workspace's Go code that tests link, and checks the score.

    Also declares NAME_report, which builds the report as protobuf.

    Args:
      name: of the test.
      tests: the go_test targets that may kill mutants.
      libraries: further Go targets to mutate, so that they count even if no test links them.
      mutators: their names, or ["all"]; empty means the defaults.
      variants: "lean" or "all".
      includes: globs over workspace-relative paths; if any are given, only files that match are mutated.
      excludes: regular expressions over those paths, for files to leave alone.
      shards: into how many actions, at most, one test's mutants are split.
      formats: the reports to put among the test's undeclared outputs.
      allow_unbuilt: globs over workspace-relative paths, for changed files that build constraints may leave out.
      skip_tests: known failures to set aside, as TestName or importpath.TestName, with * as a wildcard.
      writable: absolute paths that tests and mutants may change.
      network: the addresses that mutants may reach. The go_test needs the tag requires-network too.
      **kwargs: gates, named like the flags (threshold_total, threshold_diff_max_survivors), and the attributes of any test.
    """
    thresholds = {key: kwargs.pop(key) for key in kwargs.keys() if key.startswith("threshold_")}
    _mutcone_report(
        name = name + "_report",
        allow_unbuilt = allow_unbuilt,
        excludes = excludes,
        includes = includes,
        libraries = libraries,
        mutators = mutators,
        network = network,
        shards = shards,
        skip_tests = skip_tests,
        tags = ["manual"],
        testonly = True,
        tests = tests,
        variants = variants,
        writable = writable,
        **{key: kwargs[key] for key in ["exec_compatible_with", "exec_properties", "target_compatible_with", "visibility"] if key in kwargs}
    )
    gate_test(
        name = name,
        formats = formats,
        report = name + "_report",
        thresholds = json.encode(thresholds),
        **({"size": "small"} | kwargs)
    )
