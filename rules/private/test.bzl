"""mutcone_test: run actions for each test, one merge, and a gate that is a target of its own."""

load(":action.bzl", "run_tool")
load(":gate.bzl", "mutcone_gate_test")
load(":instrument.bzl", "InstrumentedInfo", "instrument_for_gate")
load(":request.bzl", "RequestInfo")
load(":run.bzl", "run")
load(":tool.bzl", "TOOLCHAIN_TYPE")

def _tests(ctx):
    """Returns the InstrumentedInfo of each go_test, and of each test of another kind that a test_suite holds."""
    found = {}
    for info in [t[InstrumentedInfo] for t in ctx.attr.tests]:
        if info.kind not in ("go_test", "test_suite"):
            fail("%s is a %s; tests must list go_test and test_suite targets. If it wraps a go_test, list that one" % (info.label, info.kind))
        found |= {test.label: test for test in (info.members if info.kind == "test_suite" else [info])}
    tests = [test for test in found.values() if test.kind == "go_test"]
    if not tests:
        fail("tests holds no go_test")
    return tests, [test for test in found.values() if test.kind not in ("go_test", "mutcone_gate_test")]

def _results(ctx, tests, selection):
    """Lets each package's own tests go first, and other tests judge only what those leave alive."""
    named = [("%s_/%s/%s" % (ctx.label.name, t.label.repo_name + t.label.package or "_", t.label.name), t) for t in tests if t.launch]
    allowances = {key: values + getattr(ctx.attr, key) for key, values in ctx.attr._request[RequestInfo].allowances.items()}
    own = {}
    for name, info in named:
        catalogues = [c for c in info.catalogues.to_list() if c.package == info.launch.package]
        own.setdefault(info.launch.package, []).extend(run(ctx, name + ".own", info.launch, catalogues, selection, ctx.attr.shards, allowances, with_plain = True))

    results = [result for files in own.values() for result in files]
    for name, info in named:
        catalogues = [c for c in info.catalogues.to_list() if c.package != info.launch.package]
        earlier = [result for package in {c.package: None for c in catalogues} for result in own.get(package, [])]
        results += run(ctx, name + ".others", info.launch, catalogues, selection, ctx.attr.shards, allowances, earlier, with_plain = True)
    return results

def _catalogues(ctx, tests):
    libraries = [t[InstrumentedInfo] for t in ctx.attr.libraries]
    if ctx.attr.mutate == "own":
        return depset([info.rewrite.catalogue for info in libraries if info.rewrite], transitive = [info.catalogues for info in tests])
    programs = [program for info in libraries for program in info.programs.to_list()]
    return depset(transitive = [holder.catalogues for holder in tests + libraries + programs])

def _report_impl(ctx):
    if ctx.attr.shards < 1:
        fail("shards must be at least 1")
    tests, others = _tests(ctx)
    request = ctx.attr._request[RequestInfo]
    selection = {"excludes": ctx.attr.excludes, "includes": ctx.attr.includes, "mutators": ctx.attr.mutators}
    catalogues = [c.file for c in _catalogues(ctx, tests).to_list()]
    if ctx.attr.mutate == "own" and request.files == None and not catalogues:
        fail("the tests link no checked-in code of their own package; list its library in libraries, or drop mutate = \"own\"")
    results = _results(ctx, tests, selection)
    report = ctx.actions.declare_file(ctx.label.name + ".pb")
    run_tool(
        ctx,
        "merge",
        spec = {
            "allow_unbuilt": ctx.attr.allow_unbuilt,
            "catalogues": [f.path for f in catalogues],
            "folders": [test.label.package or "." for test in tests] if ctx.attr.mutate == "own" else [],
            "left_out": [
                {"folder": test.label.package or ".", "label": "//%s:%s" % (test.label.package, test.label.name), "why": "mutcone can run only go_test targets"}
                for test in others
            ],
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
    attrs = {
        "allow_unbuilt": attr.string_list(),
        "excludes": attr.string_list(),
        "includes": attr.string_list(),
        "libraries": attr.label_list(aspects = [instrument_for_gate]),
        "mutate": attr.string(values = ["linked", "own"]),
        "mutators": attr.string_list(),
        "network": attr.string_list(),
        "shards": attr.int(),
        "skip_tests": attr.string_list(),
        "tests": attr.label_list(allow_empty = False, aspects = [instrument_for_gate]),
        "variants": attr.string(values = ["all", "lean"]),
        "writable": attr.string_list(),
        "_request": attr.label(default = "@mutcone_request//:request"),
    },
    toolchains = [TOOLCHAIN_TYPE],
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
        mutate = "linked",
        accepted = None,
        **kwargs):
    """Mutates the workspace's Go code that tests link, and checks the score.

    Also declares NAME_report, which builds the report as protobuf.

    Args:
      name: of the test.
      tests: the go_test and test_suite targets that may kill mutants.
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
      mutate: "linked" for all of the workspace's code that a test links, or "own" for only that in the test's package.
      accepted: the label of the file of accepted mutants, which then do not count as missed.
      **kwargs: gates, named like the flags (threshold_total, threshold_diff_max_survivors), and the attributes of any test.
    """
    thresholds = {key: kwargs.pop(key) for key in kwargs.keys() if key.startswith("threshold_")}
    _mutcone_report(
        name = name + "_report",
        allow_unbuilt = allow_unbuilt,
        excludes = excludes,
        includes = includes,
        libraries = libraries,
        mutate = mutate,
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
    mutcone_gate_test(
        name = name,
        accepted = accepted,
        formats = formats,
        may_be_empty = mutate == "own" and not (includes or excludes or mutators),
        report = name + "_report",
        thresholds = json.encode(thresholds),
        **({"size": "small"} | kwargs | {"tags": kwargs.get("tags", []) + ["mutcone"]})
    )
