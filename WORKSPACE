workspace(name = "rules_mutcone")

load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")

http_archive(
    name = "io_bazel_rules_go",
    urls = ["https://github.com/bazel-contrib/rules_go/releases/download/v0.66.0/rules_go-v0.66.0.zip"],
)

http_archive(
    name = "bazel_gazelle",
    urls = ["https://github.com/bazel-contrib/bazel-gazelle/releases/download/v0.55.0/bazel-gazelle-v0.55.0.tar.gz"],
)

load("@bazel_gazelle//:deps.bzl", "gazelle_dependencies")
load("@io_bazel_rules_go//go:deps.bzl", "go_register_toolchains", "go_rules_dependencies")
load("//rules:deps.bzl", "mutcone_dependencies")

go_rules_dependencies()

go_register_toolchains(version = "host")

gazelle_dependencies()

mutcone_dependencies()

load("@platforms//host:extension.bzl", "host_platform_repo")

host_platform_repo(name = "host_platform")
