"""What a WORKSPACE file needs. With Bzlmod, MODULE.bazel does the same."""

load("//rules/private:go_module.bzl", "declare_go_modules")
load("//rules/private:request.bzl", "request_repository")

# buildifier: disable=unnamed-macro
def mutcone_dependencies(go_sdk = "@go_sdk//:ROOT"):
    """Declares the repositories of rules_mutcone, whose names all start with mutcone_.

    Args:
      go_sdk: the ROOT file of a Go SDK that runs on this machine. It downloads the tool's Go modules.
    """
    request_repository(name = "mutcone_request")
    request_repository(name = "mutcone_command", folder = ".mutcone/bazel")
    declare_go_modules(go_sdk)
    native.register_toolchains(str(Label("//rules/toolchain:from_source")))
