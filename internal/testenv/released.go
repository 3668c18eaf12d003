package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Released fails the test unless a file lists exactly the given names, one to a line. A name
// that is gone breaks users' programs. One that is new has to be added, and must then stay.
func Released(t testing.TB, path string, names []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
	without := func(all, some []string) string {
		rest := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(some, name) })
		return strings.Join(slices.Sorted(slices.Values(rest)), "\n")
	}
	if gone := without(listed, names); gone != "" {
		t.Errorf("these were released, and are gone or have changed:\n%s", gone)
	}
	if added := without(names, listed); added != "" {
		t.Errorf("add these to %s, if users are to rely on them:\n%s", path, added)
	}
}
