"""The aspect that `mutcone bazel` applies from the command line."""

load(":action.bzl", "TOOL_ATTRS")
load(":instrument.bzl", "InstrumentedInfo", "REQUEST_ATTRS", "instrument")
load(":request.bzl", "RequestInfo")
load(":run.bzl", "run")

def _mutcone_aspect_impl(target, ctx):
    info, request = target[InstrumentedInfo], ctx.attr._request[RequestInfo]

    # A library that no test links still has mutants, which count as not covered.
    files = [info.rewrite.catalogue.file] if info.rewrite else []
    if info.launch:
        catalogues = info.catalogues.to_list()
        if request.own_tests:
            catalogues = [c for c in catalogues if c.package == ctx.label.package]
        files += [c.file for c in catalogues] + run(ctx, ctx.label.name + ".mutcone", info.launch, catalogues, request.selection, request.shards, request.allowances)
    return [OutputGroupInfo(mutcone = depset(files))]

mutcone_aspect = aspect(
    _mutcone_aspect_impl,
    attrs = REQUEST_ATTRS | TOOL_ATTRS,
    doc = "Puts a target's catalogues and, for a go_test, its results in the output group `mutcone`.",
    requires = [instrument],
)
