package hook

import "embed"

// RecordSource holds what a build that records its tests needs besides Source.
//
//go:embed record.go
var RecordSource embed.FS
