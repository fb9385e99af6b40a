package gocmd

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"
)

// Env is what mutcone needs of go env.
type Env struct {
	GOARCH, GOOS, GOFLAGS, GOROOT, GOVERSION, GOWORK string
	GOCACHE, GOENV, GOPATH, GOTMPDIR                 string
	// These matter only to the verdict cache.
	GOMODCACHE, GOEXPERIMENT, GOFIPS140, CGO_ENABLED, GO386, GOAMD64, GOARM, GOARM64 string
	CC, CXX, CGO_CFLAGS, CGO_CPPFLAGS, CGO_CXXFLAGS, CGO_LDFLAGS                     string
}

type envKey struct{}

// RememberEnv returns a context under which ReadEnv asks only once for each folder.
func RememberEnv(ctx context.Context) context.Context {
	return context.WithValue(ctx, envKey{}, &sync.Map{})
}

// ReadEnv asks the go command in dir.
func ReadEnv(ctx context.Context, dir string) (Env, error) {
	read := sync.OnceValues(func() (Env, error) { return readEnv(ctx, dir) })
	if known, ok := ctx.Value(envKey{}).(*sync.Map); ok {
		first, _ := known.LoadOrStore(dir, read)
		read = first.(func() (Env, error))
	}
	return read()
}

func readEnv(ctx context.Context, dir string) (env Env, err error) {
	args := []string{"env", "-json"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Env]()) {
		args = append(args, field.Name)
	}
	// It makes a work folder before any Temp is known, so it is left to finish and remove that.
	out, err := Go{Dir: dir}.output(context.WithoutCancel(ctx), args...)
	if err != nil {
		return env, err
	}
	return env, json.Unmarshal(out, &env)
}
