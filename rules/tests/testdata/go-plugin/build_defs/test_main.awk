# Writes the main package of a test from its sources, with the habits of go-rules 1.31: it is verbose, it takes a filter from
# $TESTS, it names ExampleFree "Free", and it exits 0 after a TestMain that returns. An example's output must be one line.
match($0, /^func (Test|Example)[A-Za-z_]*/) {
  name = substr($0, 6, RLENGTH - 5)
  if (name == "TestMain") has_main = 1
  else if (name ~ /^Test/) tests = tests sprintf("{\"%s\", t.%s},\n", name, name)
}
sub(/^\t\/\/ Output: /, "") { examples = examples sprintf("{\"%s\", t.%s, \"%s\", false},\n", substr(name, 8), name, $0) }
END {
  printf "package main\nimport (\"os\"; \"strings\"; \"testing\"; \"testing/internal/testdeps\"; t \"%s\")\n", library
  print "func main() {\nargs := []string{os.Args[0], \"-test.v\"}"
  print "if filter := os.Getenv(\"TESTS\"); filter != \"\" { args = append(args, \"-test.run\", strings.ReplaceAll(filter, \" \", \"|\")) }"
  print "os.Args = append(args, os.Args[1:]...)"
  printf "m := testing.MainStart(testdeps.TestDeps{}, []testing.InternalTest{\n%s}, nil, nil, []testing.InternalExample{\n%s})\n", tests, examples
  print (has_main ? "t.TestMain(m)" : "os.Exit(m.Run())") "\n}"
}
