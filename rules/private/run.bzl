"""The run action: one test binary judges the mutants of some packages."""

load(":action.bzl", "run_tool")

def run(ctx, name, launch, catalogues, selection, shards, allowances, earlier = [], with_plain = False):
    """Declares run actions.

    Args:
      ctx: a context with TOOLCHAIN_TYPE.
      name: starts the name of each output.
      launch: how to run the test.
      catalogues: a list of struct(file, package): whose mutants to judge.
      selection: a dict that narrows them.
      shards: into how many actions to split them.
      allowances: a dict with the lists skip_tests, writable and network.
      earlier: result files. A mutant that they detected is not judged again.
      with_plain: whether to bring the plain test binary, which tells a test that fails from one that only fails among the switches.

    Returns:
      The result files.
    """
    if not catalogues:
        return []
    files = [catalogue.file for catalogue in catalogues]
    plain = [launch.plain] if with_plain else []
    shards = 1 if launch.spec["exclusive"] else shards
    results = []
    for shard in range(shards):
        result = ctx.actions.declare_file("%s.%d.result.pb" % (name, shard))
        run_tool(
            ctx,
            "run",
            spec = allowances | {
                "catalogues": [f.path for f in files],
                "earlier": [f.path for f in earlier],
                "plain": launch.plain.path if with_plain else "",
                "result": result.path,
                "selection": selection,
                "shard": shard,
                "shards": shards,
                "test": launch.spec,
            },
            inputs = depset(files + earlier + plain, transitive = [launch.inputs]),
            outputs = [result],
            progress_message = "Judging mutants with the tests of //" + launch.package,
            **launch.options
        )
        results.append(result)
    return results
