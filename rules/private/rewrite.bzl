"""The rewrite action: one library's sources in, instrumented sources and a catalogue out."""

load(":action.bzl", "run_tool")
load(":rules_go.bzl", "stdlib_folder")

def library_sources(archive):
    """Returns the Go files of archive, and folders of generated ones, without its tests."""
    return [f for f in archive.source.srcs if f.is_directory or f.extension == "go" and not f.basename.endswith("_test.go")]

def is_mutable(file, request):
    """Returns whether file is checked in to this workspace and in scope."""
    return file.is_source and not file.owner.repo_name and (request.files == None or file.path in request.files)

def import_path_of(archive, request):
    """Returns the import path that the go command gives archive's package, on which the ids of its mutants depend.

    Args:
      archive: a GoArchive.
      request: the RequestInfo.

    Returns:
      Its importpath. If rules_go had to make one up, as for a go_binary with srcs, the one that go.mod implies.
    """
    if archive.source.pathtype == "explicit":
        return archive.data.importpath
    folders = [f.dirname for f in archive.source.srcs if f.is_source] + [archive.data.label.package]
    parts = [part for part in folders[0].split("/") if part not in ("", ".")]
    for depth in range(len(parts), -1, -1):
        module = request.modules.get("/".join(parts[:depth]))
        if module:
            return "/".join([module] + parts[depth:])
    return archive.data.importpath

def rewrite(ctx, go, archive, prefix, request, hook):
    """Declares the rewrite action.

    Args:
      ctx: the aspect's context.
      go: its Go context.
      archive: the GoArchive of the library.
      prefix: starts the name of each output.
      request: the RequestInfo.
      hook: the GoArchive of the run-time package.

    Returns:
      A struct: `files` maps each source to its rewritten form, and `catalogue` lists the mutants.
    """
    sources = library_sources(archive)

    # The rewritten files lie flat in the package's output folder, where go:embed finds what it did
    # before. Go reads build constraints between a name's first underscore and its first dot, so what
    # goes before the name has neither.
    files = {
        f: ctx.actions.declare_file("mutcone%d-%d-%s" % (hash(prefix), i, f.basename))
        for i, f in enumerate(sources)
        if not f.is_directory and f.basename[0] not in "_."
    }
    catalogue = ctx.actions.declare_file(prefix + ".catalogue.pb")
    run_tool(
        ctx,
        "rewrite",
        spec = {
            "all_variants": ctx.attr.variants == "all",
            "catalogue": catalogue.path,
            "cgo": not go.mode.pure,
            "go_version": go.sdk.version,
            "goarch": go.mode.goarch,
            "goos": go.mode.goos,
            "hook": hook.data.importpath,
            "ignore_calls": request.ignore_calls,
            "import_path": import_path_of(archive, request),
            "imports": {
                path: {"file": dep.data.export_file.path, "package": dep.data.importmap}
                for dep in archive.direct
                for path in [dep.data.importpath] + list(dep.data.importpath_aliases)
            },
            "sources": [{
                "mutable": f in files and is_mutable(f, request),
                "output": files[f].path if f in files else "",
                "path": f.path,
                "scope": request.files and request.files.get(f.path),
            } for f in sources],
            "stdlib": stdlib_folder(go),
            "tags": go.mode.tags,
        },
        inputs = depset(sources + [dep.data.export_file for dep in archive.direct], transitive = [go.stdlib.libs]),
        outputs = [catalogue] + files.values(),
        progress_message = "Planting mutants in %{label}",
    )
    return struct(catalogue = struct(file = catalogue, package = ctx.label.package), files = files, sources = sources)
