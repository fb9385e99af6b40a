// Command mutcone-action is what the actions of Bazel and Please run. Every Bazel user compiles it, so it imports little.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/mutcone/mutcone/tool/internal/driver/action"
)

type job interface {
	Do(context.Context) error
}

// Each of these reads its input from a JSON file.
var commands = map[string]job{
	"rewrite": &action.Rewrite{},
	"run":     &action.Run{},
	"merge":   &action.Merge{},
}

func main() {
	if binary := os.Getenv(action.PleaseTestVariable); binary != "" {
		exit(action.StandInForTest(binary, os.Args[1:]))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	exit(0, err)
}

func exit(code int, err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutcone:", err)
		code = 1
	}
	os.Exit(code)
}

func run(ctx context.Context, args []string) error {
	// As the executable of a mutcone_test it gets the user's --test_arg, and none of ours.
	switch spec := os.Getenv("MUTCONE_GATE"); {
	case spec != "":
		return do(ctx, &action.Gate{}, []byte(spec))
	case len(args) >= 2 && args[0] == "please":
		return action.Please(ctx, args[1], args[2:])
	case len(args) == 2 && commands[args[0]] != nil:
		spec, err := os.ReadFile(args[1])
		if err != nil {
			return err
		}
		return do(ctx, commands[args[0]], spec)
	}
	return errors.New("this program is for the Bazel and Please rules; see 'mutcone bazel --help' and 'mutcone plz --help'")
}

func do(ctx context.Context, j job, spec []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(spec))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(j); err != nil {
		return fmt.Errorf("the rule's attributes: %w", err)
	}
	return j.Do(ctx)
}
