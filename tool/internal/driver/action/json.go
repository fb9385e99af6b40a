package action

import (
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// JSON lets a protobuf message, or null, stand in a struct that encoding/json reads and writes.
type JSON[M proto.Message] struct{ Message M }

// MarshalJSON implements json.Marshaler.
func (j JSON[M]) MarshalJSON() ([]byte, error) {
	if !j.Message.ProtoReflect().IsValid() {
		return []byte("null"), nil
	}
	return protojson.Marshal(j.Message)
}

// UnmarshalJSON implements json.Unmarshaler.
func (j *JSON[M]) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	j.Message = j.Message.ProtoReflect().New().Interface().(M)
	return protojson.Unmarshal(data, j.Message)
}
