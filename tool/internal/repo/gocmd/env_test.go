package gocmd

import (
	"context"
	"os"
	"testing"
)

// If go env were stopped, its work folder would stay in the user's temp folder.
func TestReadEnvFinishesThoughInterrupted(t *testing.T) {
	dir, temp := t.TempDir(), t.TempDir()
	t.Setenv("GOTMPDIR", temp)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	env, err := ReadEnv(ctx, dir)
	if left, _ := os.ReadDir(temp); err != nil || env.GOROOT == "" || len(left) > 0 {
		t.Error(env, err, left)
	}
}
