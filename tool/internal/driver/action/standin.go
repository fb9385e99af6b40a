package action

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// PleaseTestVariable names the test binary that this program is to stand in for.
const PleaseTestVariable = "MUTCONE_PLEASE_TEST"

// StandInForTest runs a test binary of the go-rules plugin so that it behaves as one of go test, and returns the exit code.
//
// The plugin's main function differs in three ways. It exits 0 after a TestMain that returns, whatever the tests did,
// since Please reads failures from the output. It names ExampleFree "Free". And it is verbose unless told not to be.
func StandInForTest(binary string, args []string) (int, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(binary, append([]string{"-test.v=false"}, pluginArguments(args)...)...)
	cmd.Stdout, cmd.Stderr = writer, writer
	// A test that starts mutcone-action, or itself, must get the real thing.
	if err := errors.Join(os.Unsetenv(PleaseTestVariable), cmd.Start(), writer.Close()); err != nil {
		return 0, err
	}
	lists := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-test.list=") })
	failed, err := translateOutput(os.Stdout, reader, lists)
	if exit := cmd.Wait(); exit != nil || failed {
		return 1, err
	}
	return 0, err
}

var (
	exampleInPattern = regexp.MustCompile(`([(|])Example`)
	// What comes before a top-level name in the lines that the testing package prints.
	beforeName = regexp.MustCompile(`^=== (?:RUN   |NAME  )|^(?:\S.*)?--- (?:PASS|FAIL): `)
	listedName = regexp.MustCompile(`^[\p{Lu}_][\pL\pN_]*\r?\n$`)
)

func pluginArguments(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "-test.run=^(") || strings.HasPrefix(arg, "-test.skip=^(") {
			args[i] = exampleInPattern.ReplaceAllString(arg, "$1")
		}
	}
	return args
}

// translateOutput copies a test's output, and gives examples their full names. It reports whether the tests failed.
// Only the last verdict counts, since an earlier one may be that of a process which a test has started.
func translateOutput(out io.Writer, in io.Reader, lists bool) (failed bool, err error) {
	reader, writer := bufio.NewReader(in), bufio.NewWriter(out)
	for atStart := true; ; {
		line, readErr := reader.ReadSlice('\n')
		at := -1
		if match := beforeName.FindIndex(line); atStart && match != nil {
			at = match[1]
		} else if atStart && lists && listedName.Match(line) {
			at = 0
		}
		if at >= 0 && !bytes.HasPrefix(line[at:], []byte("Test")) && !bytes.HasPrefix(line[at:], []byte("Fuzz")) {
			line = slices.Concat(line[:at], []byte("Example"), line[at:])
		}
		failed = atStart && string(line) == "FAIL\n" || failed && !bytes.HasSuffix(line, []byte("PASS\n"))
		atStart = readErr == nil
		// The judge watches the output of a running test, so nothing is held back while the test is silent.
		_, err = writer.Write(line)
		if waiting, _ := reader.Peek(reader.Buffered()); err == nil && bytes.IndexByte(waiting, '\n') < 0 {
			err = writer.Flush()
		}
		if err != nil || readErr != nil && !errors.Is(readErr, bufio.ErrBufferFull) {
			return failed, errors.Join(err, writer.Flush())
		}
	}
}
