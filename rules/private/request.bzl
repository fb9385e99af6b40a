"""Carries what is known only outside the build, such as the scope of a diff, to the aspect."""

RequestInfo = provider(
    doc = "What this build was asked to mutate.",
    fields = {
        "allowances": "dict: the skip_tests, writable and network of every run action.",
        "diff": "dict or None: the scope without its packages, for the report.",
        "files": "dict or None: workspace-relative path to its hash and lines. None means every line.",
        "ignore_calls": "list of further calls that are noise.",
        "own_tests": "bool: whether mutcone_aspect lets only a package's own tests judge it.",
        "packages": "dict or None: its keys are the Bazel packages to mutate. None means all.",
        "selection": "dict: which mutants mutcone_aspect judges.",
        "shards": "int: into how many actions mutcone_aspect splits one test's mutants.",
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
        own_tests = settings.get("own_tests", False),
        packages = None if packages == None else {p: None for p in packages},
        selection = settings.get("selection") or {},
        shards = settings.get("shards") or 1,
        workspace = json.decode(ctx.attr.workspace),
    )]

request = rule(
    _request_impl,
    attrs = {name: attr.string(doc = "JSON.") for name in ["diff", "files", "settings", "workspace"]},
)

def _read_json(rctx, variable):
    name = rctx.getenv(variable)
    if not name:
        return None
    path = rctx.workspace_root.get_child(name)
    rctx.watch(path)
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
            path = rctx.workspace_root.get_child(name)
            rctx.watch(path)
            if not path.exists:
                fail("the scope names %s, which no longer exists; run `mutcone scope` again" % name)
            files[name] = file | {"path": name}
    return files

def _request_repository_impl(rctx):
    scope = _read_json(rctx, "MUTCONE_SCOPE")
    if scope != None and "mergeBase" not in scope:
        fail("MUTCONE_SCOPE names a file that is not a scope; `mutcone scope --diff REF --format json` writes one")
    values = {
        "diff": scope and {k: v for k, v in scope.items() if k != "packages"},
        "files": scope and _files(rctx, scope),
        "settings": _read_json(rctx, "MUTCONE_SETTINGS") or {},
        "workspace": _workspace_prefix(rctx.workspace_root) if scope else "",
    }
    rctx.file("BUILD.bazel", 'load(%r, "request")\n\nrequest(name = "request", visibility = ["//visibility:public"], %s)\n' % (
        str(Label(":request.bzl")),
        ", ".join(["%s = %r" % (k, json.encode(v)) for k, v in values.items()]),
    ))

request_repository = repository_rule(
    _request_repository_impl,
    doc = "Reads the files that --repo_env=MUTCONE_SCOPE and --repo_env=MUTCONE_SETTINGS name.",
)
