//go:build !linux

package vector

func mayUseTiles() bool { return false }
