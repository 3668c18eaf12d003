package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/whisper/whisper"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errReported fails the command after the causes have been printed.
var errReported = errors.New("failed")

// usageError is a wrong call, as opposed to a failure of the work.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// report prints a command's error, and returns the exit status for it.
func report(stderr io.Writer, err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errReported):
		return exitFailed
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "whisper: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(stderr, "whisper:", err)
	if errors.As(err, new(usageError)) || errors.Is(err, whisper.ErrInvalid) {
		return exitUsage
	}
	return exitFailed
}
