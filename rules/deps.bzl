"""What a WORKSPACE file needs. With Bzlmod, MODULE.bazel does the same."""

load("@bazel_gazelle//:deps.bzl", "go_repository")
load("//rules/private:go_modules.bzl", "GO_MODULES")
load("//rules/private:request.bzl", "request_repository")

def mutcone_dependencies():
    """Declares the repositories of rules_mutcone. A Go module that is declared already keeps its version."""
    request_repository(name = "mutcone_request")
    for name, (importpath, version, checksum) in GO_MODULES.items():
        if not native.existing_rule(name):
            go_repository(name = name, build_file_proto_mode = "disable_global", importpath = importpath, sum = checksum, version = version)
