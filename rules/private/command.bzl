"""The mutcone command, for `bazel run`."""

_GO_TOOLCHAIN = "@io_bazel_rules_go//go:toolchain"

def _command_impl(ctx):
    command, go = ctx.executable._command, ctx.toolchains[_GO_TOOLCHAIN].sdk.go
    executable = ctx.actions.declare_file("bin/" + command.basename)
    ctx.actions.symlink(output = executable, target_file = command, is_executable = True)
    return [
        DefaultInfo(executable = executable, runfiles = ctx.runfiles([go])),
        # On a machine without Go, the commands that need it use the workspace's SDK.
        RunEnvironmentInfo({"BAZEL_GO_FOR_MUTCONE": go.short_path}),
    ]

mutcone_command = rule(
    _command_impl,
    attrs = {
        # Bazel does not validate what a rule depends on implicitly, so the user's nogo does not judge mutcone's code.
        "_command": attr.label(default = "//tool/cmd/mutcone", executable = True, cfg = "target"),
    },
    executable = True,
    toolchains = [_GO_TOOLCHAIN],
)
