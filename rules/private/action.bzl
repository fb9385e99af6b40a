"""Runs one command of mutcone-action."""

load(":tool.bzl", "TOOLCHAIN_TYPE")

def run_tool(ctx, command, spec, inputs, outputs, **kwargs):
    """Declares an action.

    Args:
      ctx: a context with TOOLCHAIN_TYPE.
      command: the command of mutcone-action.
      spec: its input, a dict in the shape that tool/internal/driver/action gives.
      inputs: a depset of the files that spec names.
      outputs: the files that it writes.
      **kwargs: for ctx.actions.run.
    """
    spec_file = ctx.actions.declare_file(outputs[0].basename + ".json", sibling = outputs[0])
    ctx.actions.write(spec_file, json.encode(spec))
    ctx.actions.run(
        arguments = [command, spec_file.path],
        executable = ctx.toolchains[TOOLCHAIN_TYPE].tool,
        inputs = depset([spec_file], transitive = [inputs]),
        mnemonic = "Mutcone" + command.capitalize(),
        outputs = outputs,
        toolchain = TOOLCHAIN_TYPE,
        **kwargs
    )
