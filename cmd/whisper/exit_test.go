package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	for _, test := range []struct {
		err    error
		status int
		line   string
	}{
		{nil, 0, ""},
		{errReported, 1, ""},
		{errors.New("r\u00e9union\x1b[2J\n.wav: empty"), 1, "whisper: r\u00e9union\\x1b[2J\\n.wav: empty\n"},
		{fmt.Errorf("--end: %w", usagef("too early")), 2, "whisper: --end: too early\n"},
		{fmt.Errorf("download: %w", context.Canceled), 130, "whisper: interrupted\n"},
	} {
		var stderr strings.Builder
		if status := report(&stderr, test.err); status != test.status || stderr.String() != test.line {
			t.Errorf("%v gave %d and %q, want %d and %q", test.err, status, stderr.String(), test.status, test.line)
		}
	}
}
