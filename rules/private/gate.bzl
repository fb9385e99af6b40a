"""The gate: a test that prints a report and holds it against thresholds."""

load(":tool.bzl", "TOOLCHAIN_TYPE")

def _gate_impl(ctx):
    # The tool itself is the test, so that no shell is needed. It gets its arguments from the environment.
    tool = ctx.toolchains[TOOLCHAIN_TYPE].tool
    executable = ctx.actions.declare_file(ctx.label.name + (".exe" if tool.extension == "exe" else ""))
    ctx.actions.symlink(output = executable, target_file = tool, is_executable = True)
    spec = {
        "formats": ctx.attr.formats,
        "may_be_empty": ctx.attr.may_be_empty,
        "report": ctx.file.report.short_path,
        "thresholds": json.decode(ctx.attr.thresholds),
    }
    return [
        DefaultInfo(executable = executable, runfiles = ctx.runfiles(ctx.files.report + ctx.files.accepted)),
        RunEnvironmentInfo({"MUTCONE_GATE": json.encode(spec), "MUTCONE_GATE_ACCEPTED": ctx.file.accepted.short_path if ctx.file.accepted else ""}),
    ]

mutcone_gate_test = rule(
    _gate_impl,
    attrs = {
        "accepted": attr.label(allow_single_file = True),
        "formats": attr.string_list(),
        "may_be_empty": attr.bool(doc = "Whether code without any mutant passes."),
        "report": attr.label(allow_single_file = True, mandatory = True),
        "thresholds": attr.string(doc = "JSON, since attributes cannot hold fractions."),
    },
    test = True,
    toolchains = [TOOLCHAIN_TYPE],
)
