"""Works out how `bazel test` would start a go_test."""

load("@io_bazel_rules_go//go:def.bzl", "GoArchive")

_EXECUTION_TAGS = ("cpu:", "local", "no-cache", "no-remote", "no-sandbox", "requires-", "resources:")

def _arguments(ctx, further):
    # Instrumented tests are slower and share the machine, so a short limit would fail them unfairly.
    arguments = ["-test.timeout=" + ("1h" if ctx.rule.attr.timeout == "eternal" else "15m")]
    for text in ctx.rule.attr.args:
        # In args, $(location) stands for the path in the runfiles.
        text = ctx.expand_location(text.replace("$(location", "$(rootpath"), ctx.rule.attr.data)
        arguments += ctx.tokenize(ctx.expand_make_variables("args", text, {}))
    return arguments + further

def _execution_requirements(tags):
    requirements = {tag: "" for tag in tags if tag.startswith(_EXECUTION_TAGS)}
    if "requires-network" not in requirements:
        requirements["block-network"] = ""
    if "exclusive" in tags:
        requirements["no-remote-exec"] = ""
    return requirements

def _whole_machine(_os, _inputs):
    """Bazel runs an action that asks for more than the machine has when nothing else is running."""
    return {"cpu": 1 << 16}

def programs_of(archive, programs):
    """Returns those of programs that are among archive's runfiles. A rule that copies or packs one gets the original."""
    candidates = programs.to_list()
    runfiles = {f: None for f in archive.runfiles.files.to_list()} if candidates else {}
    return [program for program in candidates if program.original in runfiles]

def launch(target, ctx, executable, import_path, programs, arguments):
    """Describes how to run a go_test's instrumented twin.

    It lists the runfiles instead of using Bazel's tree of them, which would need the original
    test to be compiled and linked too.

    Args:
      target: the go_test.
      ctx: the aspect's context.
      executable: the twin.
      import_path: of the package under test.
      programs: the go_binary targets among the runfiles that have a twin.
      arguments: those of --test_arg.

    Returns:
      A struct of `spec`, `inputs` and `options` for the run action; `package`, the test's Bazel package; and `plain`, its own binary.
    """
    workspace = ctx.workspace_name
    archive, original = target[GoArchive], target[DefaultInfo].files_to_run
    runfiles = archive.runfiles

    placed = [(f, f) for f in depset(transitive = [runfiles.files, archive.cgo_deps]).to_list()]
    placed += [(program.original, program.twin) for program in programs] + [(original.executable, executable)]
    tree = {workspace + "/" + link.path: link.target_file for link in runfiles.symlinks.to_list()}
    tree |= {(f.short_path[3:] if f.short_path.startswith("../") else workspace + "/" + f.short_path): content for f, content in placed}
    tree |= {link.path: link.target_file for link in runfiles.root_symlinks.to_list()}
    if original.repo_mapping_manifest:
        tree["_repo_mapping"] = original.repo_mapping_manifest

    environment = target[RunEnvironmentInfo]
    exclusive = any([tag in ctx.rule.attr.tags for tag in ["exclusive", "exclusive-if-local"]])
    return struct(
        inputs = depset(tree.values()),
        options = {
            "execution_requirements": _execution_requirements(ctx.rule.attr.tags),
            # An action cannot inherit single variables. This brings in those of --action_env.
            "use_default_shell_env": bool(environment.inherited_environment),
        } | ({"resource_set": _whole_machine} if exclusive else {}),
        package = ctx.label.package,
        plain = original.executable,
        spec = {
            "args": _arguments(ctx, arguments),
            "dir": "%s/%s" % (ctx.label.repo_name or workspace, ctx.rule.attr.rundir or ctx.label.package),
            "env": {
                "BAZEL_TEST": "1",
                "PATH": "/bin:/usr/bin:/usr/local/bin",
                "TEST_BINARY": original.executable.short_path,
                "TEST_SIZE": ctx.rule.attr.size,
                "TEST_TARGET": str(ctx.label).removeprefix("@").removeprefix("@") if not ctx.label.repo_name else str(ctx.label),
                "TEST_WORKSPACE": workspace,
                "TZ": "UTC",
            } | ctx.configuration.test_env | environment.environment | {
                # The engine picks the working folder, so the binary must not.
                "GO_TEST_RUN_FROM_BAZEL": "",
            },
            "exclusive": exclusive,
            "executable": executable.path,
            "files": {name: f.path for name, f in tree.items()},
            "inherit_env": environment.inherited_environment,
            "package": import_path,
            "root_variables": ["JAVA_RUNFILES", "PYTHON_RUNFILES", "RUNFILES_DIR", "TEST_SRCDIR"],
            "temp_variables": ["HOME", "TEST_TMPDIR", "TEST_UNDECLARED_OUTPUTS_DIR"],
        },
    )
