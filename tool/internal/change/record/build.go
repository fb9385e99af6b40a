package record

import (
	"cmp"
	"fmt"
	"go/build"
	"hash/crc32"
	"os"
	"regexp"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// Build describes what the go command builds with some settings and flags.
func Build(env gocmd.Env, flags gocmd.Flags) *pb.RecordedBuild {
	b := &pb.RecordedBuild{
		Platform: env.GOOS + "/" + env.GOARCH, Toolchain: env.GOVERSION, Tags: slices.Compact(slices.Sorted(slices.Values(flags.Tags))),
		Settings: flags.Decisive(),
	}
	for name, value := range map[string]string{
		"CGO_ENABLED": env.CGO_ENABLED, "GOEXPERIMENT": env.GOEXPERIMENT, "GOFIPS140": strings.TrimPrefix(env.GOFIPS140, "off"),
		"GO386": env.GO386, "GOAMD64": env.GOAMD64, "GOARM": env.GOARM, "GOARM64": env.GOARM64,
		// The runtime reads these without a trace.
		"GODEBUG": os.Getenv("GODEBUG"), "TZ": os.Getenv("TZ"),
	} {
		if value != "" {
			b.Settings = append(b.Settings, name+"="+value)
		}
	}
	slices.Sort(b.Settings)
	return b
}

// Platform returns the files that a build takes.
func Platform(b *pb.RecordedBuild) *build.Context {
	goos, goarch, _ := strings.Cut(b.GetPlatform(), "/")
	return &build.Context{GOOS: goos, GOARCH: goarch, BuildTags: b.GetTags()}
}

// Mismatch says why a recording of one build cannot serve another. It is empty if it can.
func Mismatch(recorded, wanted *pb.RecordedBuild) string {
	only := func(a, b []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(a), func(word string) bool { return slices.Contains(b, word) }), " ")
	}
	differ := func(noun string, a, b []string) string {
		if with := only(a, b); with != "" {
			return "it was made with " + noun + with
		} else if without := only(b, a); without != "" {
			return "it was made without " + noun + without
		}
		return ""
	}
	switch {
	case recorded.GetPlatform() != wanted.GetPlatform():
		return fmt.Sprintf("it was made for %s, not %s", recorded.GetPlatform(), wanted.GetPlatform())
	case recorded.GetToolchain() != wanted.GetToolchain():
		return fmt.Sprintf("it was made with %s, not %s", recorded.GetToolchain(), wanted.GetToolchain())
	}
	return cmp.Or(differ("the build tag ", recorded.GetTags(), wanted.GetTags()), differ("", recorded.GetSettings(), wanted.GetSettings()))
}

// An Offer is a recording for a planner, or the reason why the one that exists cannot be used. Without any, both are empty.
type Offer struct {
	Recording *pb.Recording
	Unused    string
}

// Open reads the recording at a path, and checks it against a build. It asks for that only if there is a recording.
func Open(path string, wanted func() (*pb.RecordedBuild, error)) Offer {
	if _, err := os.Lstat(path); err != nil {
		return Offer{}
	}
	var b *pb.RecordedBuild
	asked := make(chan error, 1)
	go func() {
		var err error
		b, err = wanted()
		asked <- err
	}()
	r, err := Read(path)
	if err = cmp.Or(err, <-asked); err != nil {
		return Offer{r, err.Error()}
	}
	return Offer{r, Mismatch(r.GetBuild(), b)}
}

// placeVariable matches the variables that say where things are on one machine. The sandbox gives tests its own values of most.
var placeVariable = regexp.MustCompile(`(?i)^(HOME|USERPROFILE|(LOCAL)?APPDATA|XDG_\w+|TMPDIR|TE?MP|PWD|PATH|PATHEXT|GO(TMPDIR|CACHE|MODCACHE|PATH|ROOT|FLAGS)|_MUTCONE_\w+)$`)

// Variables returns the present values of the environment variables that a test read.
func Variables(names []string) (variables []*pb.RecordedVariable) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !placeVariable.MatchString(name) {
			variables = append(variables, &pb.RecordedVariable{Name: strings.ToValidUTF8(name, "?"), Digest: digest(name)})
		}
	}
	return variables
}

func digest(name string) uint32 {
	value, set := os.LookupEnv(name)
	if !set {
		return 0
	}
	return 1 + crc32.ChecksumIEEE([]byte(value))&0xffff
}
