"""The module extension that keeps the tool's Go modules apart from the user's."""

load("@go_host_compatible_sdk_label//:defs.bzl", "HOST_COMPATIBLE_SDK")
load(":go_module.bzl", "declare_go_modules")

def _go_modules_impl(mctx):
    declare_go_modules(HOST_COMPATIBLE_SDK)

    # This keeps it out of the user's lock file.
    return mctx.extension_metadata(reproducible = True)

go_modules = module_extension(_go_modules_impl)
