package bazel

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
	"github.com/mutcone/mutcone/tool/internal/timing"
)

// Bazel's exit codes.
const (
	exitBadOptions   = 2
	exitPartialQuery = 3
)

const (
	ownRC            = "mutcone.bazelrc"
	maxArgumentBytes = 25_000 // Windows allows little more
)

// A session calls Bazel with the options that `bazel test` would have.
type session struct {
	bazel   buildsystem.Program
	flags   []string // the user's
	root    string   // of the workspace
	scratch string

	rc      rc
	checked bool   // rc is known to be current
	cache   string // a folder of this workspace's own, which outlasts the session; "" if there is none
}

func newSession(bazel buildsystem.Program, root string, flags []string) (*session, error) {
	scratch, err := os.MkdirTemp("", "mutcone-bazel")
	s := &session{bazel: bazel, flags: flags, root: root, scratch: scratch}
	// A bazelrc may hold credentials, so this is kept out of the checkout, which CI may archive.
	if dir, err := os.UserCacheDir(); err == nil {
		s.cache = filepath.Join(dir, "mutcone", fmt.Sprintf("bazel-%.8x", sha256.Sum256([]byte(root+"\x00"+bazel.Name))))
	}
	return s, err
}

func (s *session) close() { _ = os.RemoveAll(s.scratch) }

func (s *session) path(name string) string { return filepath.Join(s.scratch, name) }

func (s *session) options() options { return s.rc.testOptions(s.flags) }

// quietEvents keeps what is only a question to Bazel out of the user's own event streams.
var quietEvents = []string{"--bes_backend=", "--build_event_binary_file=", "--build_event_text_file=", "--nobuild_event_json_file_path_conversion"}

// call runs a command with a further bazelrc. It returns its events even if it failed.
func (s *session) call(ctx context.Context, bazel buildsystem.Program, bazelrc string, args ...string) (events, error) {
	defer timing.Span(ctx, "bazel "+args[slices.IndexFunc(args, func(arg string) bool { return arg[0] != '-' })])()
	file := s.path("events.json")
	bazelrc += "common:mutcone-unused --announce_rc\n" // Bazel 9 does not report a file without options as read.
	if err := errors.Join(os.RemoveAll(file), os.WriteFile(s.path(ownRC), []byte(bazelrc), 0o600)); err != nil {
		return nil, err
	}
	_, failure := bazel.Lines(ctx, slices.Concat([]string{"--bazelrc=" + s.path(ownRC)}, args, []string{"--build_event_json_file=" + file})...)
	all, err := readEvents(file)
	if failure != nil {
		err = failure
	}
	return all, err
}

// readRC asks Bazel for the user's bazelrc lines, with a `bazel test` that builds nothing. Only it knows which files it reads.
func (s *session) readRC(ctx context.Context) error {
	var stderr strings.Builder // It fails for want of tests, and says so.
	bazel := s.bazel
	bazel.Stderr = &stderr
	all, err := s.call(ctx, bazel, "", slices.Concat([]string{"test"}, s.flags, quietEvents, []string{"--noanalyze", "--nobuild"})...)
	var readOwn bool
	switch s.rc, readOwn = all.rc(ownRC); {
	case ctx.Err() != nil:
		return ctx.Err()
	case all == nil || exitCode(err) == exitBadOptions:
		_, _ = io.WriteString(s.bazel.Stderr, stderr.String())
		return err
	case !readOwn:
		return fmt.Errorf("%s ignores --bazelrc, which mutcone needs; remove --bazelrc=/dev/null or --ignore_all_rc_files from it", s.bazel.Name)
	}
	s.checked = true
	saveRC(s.cache, s.rc, append(all.rcFiles(ownRC), filepath.Join(s.root, ".bazelrc")))
	return nil
}

// query returns what Bazel prints. With --keep_going, partial says that some package could not be loaded.
//
// The first query takes the bazelrc lines from the last session, which saves a call. Its events show whether they still hold,
// as they do not once a file that a bazelrc only tries to import has appeared.
func (s *session) query(ctx context.Context, expression string, flags ...string) (out []byte, partial bool, err error) {
	if !s.checked {
		var saved bool
		if s.rc, saved = loadRC(s.cache); !saved {
			if err := s.readRC(ctx); err != nil {
				return nil, false, err
			}
		}
	}
	if err := errors.Join(os.WriteFile(s.path("query"), []byte(expression), 0o600), os.WriteFile(s.path("answer"), nil, 0o600)); err != nil {
		return nil, false, err
	}
	bazelrc := s.rc.forQuery(s.flags)
	// An answer on standard output would be copied into the events.
	files := []string{"--query_file=" + s.path("query"), "--output_file=" + s.path("answer")}
	all, err := s.call(ctx, s.bazel, bazelrc, slices.Concat(s.queryCommand(), files, []string{"--order_output=no", "--ui_event_filters=-info"}, quietEvents, flags)...)
	if current, readOwn := all.rc(ownRC); !s.checked && ctx.Err() == nil && (!readOwn || !slices.Equal(current, s.rc)) {
		if err := s.readRC(ctx); err != nil {
			return nil, false, err
		}
		return s.query(ctx, expression, flags...)
	}
	s.checked = true
	if partial = exitCode(err) == exitPartialQuery; err != nil && !partial {
		return nil, false, err
	}
	out, err = os.ReadFile(s.path("answer"))
	return out, partial, err
}

// queryCommand returns the words that start a query.
//
// A query cannot take --action_env, and a server that is called without it drops its analysis. So such a workspace
// gets a second server for queries. Its repository rules still see those variables, as they would in a build.
func (s *session) queryCommand() []string {
	o := s.options()
	if len(o.values("action_env")) == 0 || s.cache == "" {
		return []string{"query"}
	}
	words := []string{"--output_base=" + filepath.Join(s.cache, "query"), "query"}
	for _, variable := range slices.Concat(o.values("action_env"), o.values("repo_env")) {
		words = append(words, "--repo_env="+variable)
	}
	return words
}

// build builds targets after a query, and gives the user's event file a copy of the events.
func (s *session) build(ctx context.Context, targets []string, flags ...string) (events, error) {
	// Bazel refuses a file of targets if a bazelrc names patterns too, so only a list that is too long for a command gets one.
	if list := strings.Join(targets, "\n"); len(list) > maxArgumentBytes {
		if err := os.WriteFile(s.path("targets"), []byte(list), 0o600); err != nil {
			return nil, err
		}
		targets = []string{"--target_pattern_file=" + s.path("targets")}
	}
	args := slices.Concat([]string{"build"}, forBuild(s.flags), flags, targets)
	all, err := s.call(ctx, s.bazel, s.rc.moved("build", "test"), args...)
	if wanted := s.options().value("build_event_json_file"); wanted != "" && all != nil {
		if !filepath.IsAbs(wanted) {
			wanted = filepath.Join(s.root, wanted)
		}
		data, readErr := os.ReadFile(s.path("events.json"))
		err = errors.Join(err, readErr, os.WriteFile(wanted, data, 0o666))
	}
	return all, err
}

func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	return 0
}

// union returns the query expression for target patterns, of which a negative one takes back what came before it.
func union(patterns []string) (string, error) {
	var expression strings.Builder
	expression.WriteString("set(") // Unlike a chain of +, a set of thousands does not overflow Bazel's stack.
	open := true
	for _, pattern := range patterns {
		pattern, negative := strings.CutPrefix(pattern, "-")
		if strings.Contains(pattern, `"`) {
			return "", fmt.Errorf("the pattern %s holds a quotation mark", pattern)
		}
		switch {
		case negative && open:
			expression.WriteString(") -")
		case negative:
			expression.WriteString(" -")
		case !open:
			expression.WriteString(" + set(")
		}
		open = !negative
		expression.WriteString(` "` + pattern + `"`)
	}
	if open {
		expression.WriteString(")")
	}
	return expression.String(), nil
}
