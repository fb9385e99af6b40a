package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // git names its objects by SHA-1
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
)

// BlobID returns the name that git gives to content.
func (r *Repo) BlobID(content []byte) string {
	h := sha1.New() //nolint:gosec // git names its objects by SHA-1
	if r.sha256 {
		h = sha256.New()
	}
	h.Write(fmt.Appendf(nil, "blob %d\x00", len(content)))
	h.Write(content)
	return hex.EncodeToString(h.Sum(nil))
}

// ReadBlobs calls visit with the position and content of each blob, in order, through one git process.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string, visit func(i int, content []byte)) error {
	if len(ids) == 0 {
		return nil
	}
	var stderr bytes.Buffer
	cmd := r.command(ctx, "cat-file", "--batch=%(objectsize)", "--buffer")
	cmd.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return describe(cmd, err, &stderr)
	}
	readErr := readBatch(bufio.NewReaderSize(stdout, 1<<16), ids, visit)
	_, _ = io.Copy(io.Discard, stdout) // lets git finish after a missing object
	if err := cmd.Wait(); err != nil {
		return describe(cmd, err, &stderr)
	}
	return readErr
}

func readBatch(in *bufio.Reader, ids []string, visit func(int, []byte)) error {
	for i, id := range ids {
		var size int
		if _, err := fmt.Fscanln(in, &size); err != nil {
			return fmt.Errorf("git object %s is missing; get it with `git fetch --refetch`, or check the clone with `git fsck`", id)
		}
		content := make([]byte, size+1) // a newline follows each object
		if _, err := io.ReadFull(in, content); err != nil {
			return fmt.Errorf("reading git object %s: %w", id, err)
		}
		visit(i, content[:size])
	}
	return nil
}
