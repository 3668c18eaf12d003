package main

import (
	"slices"
	"testing"
)

func TestNamesMayBeQuoted(t *testing.T) {
	for list, want := range map[string][]string{
		``:                      {""},
		`Anna, Ben `:            {"Anna", "Ben"},
		`Anna,,Ben`:             {"Anna", "", "Ben"},
		`Ben, "Smith, J"`:       {"Ben", "Smith, J"},
		`Robert "Bob" Oak,Anna`: {`Robert "Bob" Oak`, "Anna"},
		`"Smith, J,Ben`:         nil,
	} {
		if got, err := parseNames(list); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s gives %q and %v, want %q", list, got, err, want)
		}
	}
}
