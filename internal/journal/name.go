package journal

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"reflect"

	"github.com/whisper/whisper/internal/request"
)

// Path names the file of a request's work by all that the work depends on: the recording, the
// model's fingerprint and the request. If the folder holds that work under a fingerprint that
// the model had in an earlier release, that file is the one.
func Path(r request.Request, fingerprint string, former iter.Seq[string]) string {
	resume := r.Resume
	r.Resume, r.Progress, r.Diarize = nil, nil, nil // speakers are found afresh, and no voice is kept
	settings := describe("Request", reflect.ValueOf(r))
	path := func(fingerprint string) string {
		key := sha256.Sum256(fmt.Appendf(nil, "%q %q%s", resume.Recording, fingerprint, settings))
		return filepath.Join(resume.Dir, fmt.Sprintf("%x.jsonl", key[:16]))
	}
	entries, _ := os.ReadDir(resume.Dir) // Writing reports a folder that cannot be used.
	present := map[string]bool{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".jsonl" {
			present[filepath.Join(resume.Dir, entry.Name())] = true
		}
	}
	if len(present) > 0 && !present[path(fingerprint)] {
		for old := range former {
			if present[path(old)] {
				return path(old)
			}
		}
	}
	return path(fingerprint)
}

// describe leaves out the fields that are not set, so a later version with more fields finds the file.
func describe(name string, value reflect.Value) (text string) {
	if value.IsZero() {
		return ""
	}
	if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
		return fmt.Sprintf(" %s=%q", name, fmt.Sprint(value))
	}
	for field, inner := range value.Fields() {
		text += describe(field.Name, inner)
	}
	return " " + name + text
}
