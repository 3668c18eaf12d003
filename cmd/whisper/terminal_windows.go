package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// drawsEscapes asks a console to obey ANSI escape sequences, and reports whether it will.
func drawsEscapes(terminal *os.File) bool {
	console := windows.Handle(terminal.Fd())
	var mode uint32
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
