_empty = repository_rule(lambda ctx: ctx.file("BUILD"))

buildozer_binary = module_extension(lambda _: _empty(name = "buildozer_binary"))
