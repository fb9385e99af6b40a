"""The gate: a test that prints a report and holds it against thresholds."""

load(":action.bzl", "TOOL_ATTRS")

def _gate_impl(ctx):
    # The tool itself is the test, so that no shell is needed. It gets its arguments from the environment.
    tool = ctx.executable._tool
    executable = ctx.actions.declare_file(ctx.label.name + (".exe" if tool.extension == "exe" else ""))
    ctx.actions.symlink(output = executable, target_file = tool, is_executable = True)
    spec = ctx.file.report and {"formats": ctx.attr.formats, "report": ctx.file.report.short_path, "thresholds": json.decode(ctx.attr.thresholds)}
    return [
        DefaultInfo(executable = executable, runfiles = ctx.runfiles(ctx.files.report)),
        RunEnvironmentInfo({"MUTCONE_GATE": json.encode(spec)}),
    ]

gate_test = rule(
    _gate_impl,
    attrs = TOOL_ATTRS | {
        "formats": attr.string_list(),
        "report": attr.label(allow_single_file = True, doc = "Only the placeholder goes without."),
        "thresholds": attr.string(doc = "JSON, since attributes cannot hold fractions."),
    },
    test = True,
)
