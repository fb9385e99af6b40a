"""Mutation testing for rules_go. See docs/bazel.md."""

load("//rules/private:aspect.bzl", _mutcone_aspect = "mutcone_aspect")
load("//rules/private:test.bzl", _mutcone_test = "mutcone_test")
load("//rules/private:tool.bzl", _mutcone_toolchain = "mutcone_toolchain")

mutcone_aspect = _mutcone_aspect
mutcone_test = _mutcone_test
mutcone_toolchain = _mutcone_toolchain
