constraint_setting(name = "cc_compiler")

constraint_value(
    name = "mingw",
    constraint_setting = ":cc_compiler",
    visibility = ["//visibility:public"],
)
