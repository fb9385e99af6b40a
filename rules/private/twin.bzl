"""Compiles the twin of an archive: the same package, from rewritten sources or against other twins."""

load(":rules_go.bzl", "is_internal_test", "recompile")

# Starlark has no while loop.
_FOREVER = range(1 << 30)

def transitive(deps):
    """Returns deps, a list of InstrumentedInfo, and all that lies below them.

    Args:
      deps: where to start.

    Returns:
      A list of InstrumentedInfo.
    """
    found, stack = {}, list(deps)
    for _ in _FOREVER:
        if not stack:
            break
        info = stack.pop()
        if info.original.file not in found:
            found[info.original.file] = info
            stack.extend(info.deps)
    return found.values()

def twin_of(go, hook, archive, name, rewritten, twins):
    """Recompiles one archive.

    Args:
      go: the Go context.
      hook: the GoArchive of the run-time package.
      archive: the original.
      name: starts the name of each output.
      rewritten: its rewritten sources, or None.
      twins: a dict from the file of an original archive to its twin.

    Returns:
      The twin, or None if nothing would differ.
    """
    if not rewritten and not any([dep.data.file in twins for dep in archive.direct]):
        return None
    srcs, deps = archive.source.srcs, [twins.get(dep.data.file, dep) for dep in archive.direct]
    if rewritten:
        srcs = [rewritten.files.get(f, f) for f in srcs]
        if hook.data.file not in [dep.data.file for dep in deps]:
            deps.append(hook)
    return recompile(go, archive, name, srcs, deps)

def program_twin(go, hook, main, prefix, rewritten, libraries):
    """Recompiles the archives of a go_test or go_binary that have no twin yet, dependencies first.

    A go_test makes some for itself: the package with its tests, the external tests, the main function,
    and each library through which the external tests import the package under test.

    Args:
      go: the Go context.
      hook: the GoArchive of the run-time package.
      main: the program's GoArchive.
      prefix: starts the name of each output.
      rewritten: the program's own rewritten sources, or None.
      libraries: a list of struct(original, archive, rewrite) for each library that holds or links mutants.

    Returns:
      The twin of main, or main itself if it links no mutant.
    """
    rewrites = {library.original.label: library.rewrite for library in libraries}
    twins = {library.original.file: library.archive for library in libraries if library.archive}
    wanted = {library.original.file: None for library in libraries if not library.archive}
    tested = [archive for archive in main.direct if is_internal_test(archive)]
    own = (tested[0] if tested else main).data.file
    seen, stack = {}, [(main, False)]
    for _ in _FOREVER:
        if not stack:
            break
        archive, expanded = stack.pop()
        file = archive.data.file
        if expanded:
            sources = rewritten if file == own or is_internal_test(archive) else rewrites.get(archive.data.label)
            twin = twin_of(go, hook, archive, "%s.%d" % (prefix, seen[file]), sources, twins)
            if twin:
                twins[file] = twin
        elif (file.owner == main.data.file.owner or file in wanted) and file not in seen:
            seen[file] = len(seen)
            stack += [(archive, True)] + [(dep, False) for dep in archive.direct]
    return twins.get(main.data.file, main)
