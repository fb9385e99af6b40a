"""The aspect that `mutcone bazel` applies from the command line."""

load(":instrument.bzl", "InstrumentedInfo", "instrument_for_command")
load(":request.bzl", "RequestInfo")
load(":run.bzl", "run")
load(":tool.bzl", "TOOLCHAIN_TYPE")

def _mutcone_aspect_impl(target, ctx):
    info, request = target[InstrumentedInfo], ctx.attr._request[RequestInfo]

    # A library that no test links still has mutants, which count as not covered.
    files = [info.rewrite.catalogue.file] if info.rewrite else []
    test = request.tests.get("//%s:%s" % (ctx.label.package, ctx.label.name))
    if info.launch and test:
        selection = request.selection | ({"mutants": test["mutants"]} if "mutants" in test else {})
        catalogues = info.catalogues.to_list()
        name = ctx.label.name + (".mutcone-with-plain" if test["plain"] else ".mutcone")
        files += [c.file for c in catalogues]
        files += run(ctx, name, info.launch, catalogues, selection, request.shards, request.allowances, with_plain = test["plain"])
    return [OutputGroupInfo(mutcone = depset(files))]

mutcone_aspect = aspect(
    _mutcone_aspect_impl,
    attrs = {"_request": attr.label(default = "@mutcone_command//:request")},
    doc = "Puts a target's catalogues and, for a go_test, its results in the output group `mutcone`.",
    requires = [instrument_for_command],
    toolchains = [TOOLCHAIN_TYPE],
)
