//go:build !linux

package job

// isBeingWritten is false where the system does not tell.
func isBeingWritten(string) bool { return false }
