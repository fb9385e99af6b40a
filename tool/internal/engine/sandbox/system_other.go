//go:build !linux

package sandbox

// Detect finds out what the kernel offers this process.
func Detect() Kernel { return Kernel{} }

// The rest needs Linux.
func confine(*Box, bool) (stop func(), err error) { return func() {}, nil }
func isMainThread() bool                          { return false }
func findServices() services                      { return services{} }
func endStrays(string)                            {}
