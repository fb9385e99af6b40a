// Package action holds what Bazel and Please run: the stages of mutcone as functions from files to files.
// Paths are relative to the working folder, and nothing here calls git or the go command.
package action

import (
	"errors"
	"fmt"
	"os"

	"google.golang.org/protobuf/proto"
)

// ErrTestsFail marks a report in which some test fails without any mutant.
var ErrTestsFail = errors.New("tests fail without any mutant")

// readAll reads one message from each file.
func readAll[M any, P interface {
	*M
	proto.Message
}](paths []string) ([]P, error) {
	messages := make([]P, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		messages[i] = new(M)
		if err := proto.Unmarshal(data, messages[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return messages, nil
}

func write(path string, message proto.Message) error {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(message)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}
