"""Mutation testing for rules_go. See docs/bazel.md."""

load("//rules/private:aspect.bzl", _mutcone_aspect = "mutcone_aspect")
load("//rules/private:test.bzl", _mutcone_test = "mutcone_test")

mutcone_aspect = _mutcone_aspect
mutcone_test = _mutcone_test
