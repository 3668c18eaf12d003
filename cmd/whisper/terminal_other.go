//go:build !windows

package main

import "os"

// drawsEscapes reports whether a terminal obeys ANSI escape sequences.
func drawsEscapes(*os.File) bool { return os.Getenv("TERM") != "dumb" }
