package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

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
		say(stderr, "interrupted")
		return exitInterrupted
	}
	say(stderr, err.Error())
	if errors.As(err, new(usageError)) || errors.Is(err, whisper.ErrInvalid) {
		return exitUsage
	}
	return exitFailed
}

var controlCharacter = regexp.MustCompile(`\p{Cc}`)

// say prints a message as one line. It may hold a file's name, which must not act on the terminal.
func say(stderr io.Writer, message string) {
	fmt.Fprintln(stderr, "whisper:", controlCharacter.ReplaceAllStringFunc(message, func(character string) string {
		quoted := strconv.Quote(character)
		return quoted[1 : len(quoted)-1]
	}))
}
