"""Where the actions get mutcone-action: a toolchain that builds it, or one that names a prebuilt file."""

load("@io_bazel_rules_go//go:def.bzl", "GoArchive")
load(":rules_go.bzl", "top_level_go_settings")

TOOLCHAIN_TYPE = Label("//rules/toolchain:type")

def _from_source_impl(ctx):
    # The tool that is built like the user's own code shares its standard library. The other needs a second one.
    native_tool, exec_tool = ctx.attr.target_tool[0], ctx.attr.exec_tool
    mode, exec_mode = native_tool[GoArchive].source.mode, exec_tool[GoArchive].source.mode
    runs_here = (mode.goos, mode.goarch) == (exec_mode.goos, exec_mode.goarch)
    is_plain = not (mode.race or mode.msan or mode.debug) and mode.linkmode in ("auto", "normal", "pie")
    tool = native_tool if runs_here and is_plain else exec_tool
    return [platform_common.ToolchainInfo(tool = tool[DefaultInfo].files_to_run.executable)]

tool_from_source = rule(
    _from_source_impl,
    attrs = {
        "exec_tool": attr.label(cfg = "exec"),
        "target_tool": attr.label(cfg = top_level_go_settings),
    },
)

def _prebuilt_impl(ctx):
    return [platform_common.ToolchainInfo(tool = ctx.file.tool)]

_prebuilt_tool = rule(_prebuilt_impl, attrs = {"tool": attr.label(allow_single_file = True, cfg = "exec", mandatory = True)})

def mutcone_toolchain(name, tool, **kwargs):
    """Declares a toolchain with a prebuilt mutcone-action. Register it, and the tool is neither fetched nor compiled.

    Args:
      name: of the toolchain.
      tool: the program, from the same version of mutcone as the rules, and built with a Go that is no older than the SDK.
      **kwargs: for `toolchain`, such as exec_compatible_with.
    """
    _prebuilt_tool(name = name + "_tool", tags = ["manual"], tool = tool)
    native.toolchain(name = name, toolchain = name + "_tool", toolchain_type = TOOLCHAIN_TYPE, **kwargs)
