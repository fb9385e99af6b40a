"""Carries what is known only outside the build, such as the scope of a diff, to the aspect."""

RequestInfo = provider(
    doc = "What this build was asked to mutate.",
    fields = {
        "allowances": "dict: the skip_tests, writable and network of every run action.",
        "diff": "dict or None: the scope without its packages, for the report.",
        "files": "dict or None: workspace-relative path to its hash and lines. None means every line.",
        "ignore_calls": "list of further calls that are noise.",
        "modules": "dict: the folder of each Go module, from the workspace, to its path.",
        "packages": "dict or None: its keys are the Bazel packages to mutate. None means all.",
        "selection": "dict: which mutants mutcone_aspect judges.",
        "shards": "int: into how many actions mutcone_aspect splits one test's mutants.",
        "test_args": "list: further arguments of every test.",
        "tests": "dict: the go_test targets that mutcone_aspect runs, by label. `plain` says whether its plain binary comes along, and `mutants` may list the only ids to judge.",
        "workspace": "string: with a scope, the workspace's folder in its git repository, with its slash.",
    },
)

def _request_impl(ctx):
    settings = json.decode(ctx.attr.settings)
    packages = settings.get("packages")
    return [RequestInfo(
        allowances = {key: settings.get(key) or [] for key in ["network", "skip_tests", "writable"]},
        diff = json.decode(ctx.attr.diff),
        files = json.decode(ctx.attr.files),
        ignore_calls = settings.get("ignore_calls") or [],
        modules = json.decode(ctx.attr.modules),
        packages = None if packages == None else {p: None for p in packages},
        selection = settings.get("selection") or {},
        shards = settings.get("shards") or 1,
        test_args = settings.get("test_args") or [],
        tests = settings.get("tests") or {},
        workspace = json.decode(ctx.attr.workspace),
    )]

request = rule(
    _request_impl,
    attrs = {name: attr.string(doc = "JSON.") for name in ["diff", "files", "modules", "settings", "workspace"]},
)

def _watched(rctx, name):
    path = rctx.workspace_root.get_child(name)
    rctx.watch(path)
    return path

def _read_json(rctx, variable, basename):
    if rctx.attr.folder:
        path = _watched(rctx, rctx.attr.folder + "/" + basename)
        return json.decode(rctx.read(path)) if path.exists else None
    name = rctx.getenv(variable)
    if not name:
        return None
    path = _watched(rctx, name)
    if not path.exists:
        fail("%s names %s, which does not exist" % (variable, path))
    value = json.decode(rctx.read(path), default = None)
    if type(value) != "dict":
        fail("%s names %s, which is not a JSON object; `mutcone scope --diff REF --format json` writes a scope" % (variable, path))
    return value

def _workspace_prefix(root):
    """Returns the workspace's path within its git repository, which a scope's paths start with."""
    prefix, folder = "", root.realpath
    for _ in str(folder).split("/"):
        if folder.get_child(".git").exists:
            return prefix
        if not folder.dirname:
            break
        prefix, folder = folder.basename + "/" + prefix, folder.dirname
    return ""

def _files(rctx, scope):
    prefix = _workspace_prefix(rctx.workspace_root)
    files = {}
    for package in scope.get("packages", []):
        for file in package.get("files", []):
            if not file["path"].startswith(prefix):
                continue
            name = file["path"].removeprefix(prefix)

            # The rewrite action checks a file's contents, but no action would miss a file that is gone.
            if not _watched(rctx, name).exists:
                fail("the scope names %s, which no longer exists; run `mutcone scope` again" % name)
            files[name] = file | {"path": name}
    return files

def _directives(rctx, name, verb):
    """Returns the first word after each use of verb in a go.mod or go.work file, in a block or not."""
    path = _watched(rctx, name)
    found, in_block = [], False
    for line in rctx.read(path).splitlines() if path.exists else []:
        words = [word.strip('"`') for word in line.partition("//")[0].replace("\t", " ").replace("(", " ( ").split(" ") if word]
        if words[:2] == [verb, "("] or words[:1] == [")"]:
            in_block = words[0] == verb
        elif in_block or words[:1] == [verb]:
            found += words[:1] if in_block else words[1:2]
    return found

def _modules(rctx):
    folders = ["/".join([part for part in use.split("/") if part not in ("", ".")]) for use in ["."] + _directives(rctx, "go.work", "use")]
    return {folder: path for folder in folders if ".." not in folder for path in _directives(rctx, "./%s/go.mod" % folder, "module")}

def _request_repository_impl(rctx):
    scope = _read_json(rctx, "MUTCONE_SCOPE", "scope.json")
    if scope != None and "mergeBase" not in scope:
        fail("MUTCONE_SCOPE names a file that is not a scope; `mutcone scope --diff REF --format json` writes one")
    values = {
        "diff": scope and {k: v for k, v in scope.items() if k != "packages"},
        "files": scope and _files(rctx, scope),
        "modules": _modules(rctx),
        "settings": _read_json(rctx, "MUTCONE_SETTINGS", "settings.json") or {},
        "workspace": _workspace_prefix(rctx.workspace_root) if scope else "",
    }
    rctx.file("BUILD.bazel", 'load(%r, "request")\n\nrequest(name = "request", visibility = ["//visibility:public"], %s)\n' % (
        str(Label(":request.bzl")),
        ", ".join(["%s = %r" % (k, json.encode(v)) for k, v in values.items()]),
    ))

request_repository = repository_rule(
    _request_repository_impl,
    attrs = {
        "folder": attr.string(doc = "Read scope.json and settings.json in this folder instead. A new --repo_env would make Bazel check every repository again."),
    },
    doc = "Reads the files that --repo_env=MUTCONE_SCOPE and --repo_env=MUTCONE_SETTINGS name.",
)
