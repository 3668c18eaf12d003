package whisper

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"reflect"
)

// Resume says where a transcription keeps its work, so that it can be cut off at any moment
// and lose only what was on the device. Given the same Resume, Model and Request again, it
// gives the finished text at once, carries on from there, and ends with the same result.
type Resume struct {
	// Dir is a folder that exists. Each transcription has a file in it, which no two may
	// use at once. The caller deletes the files once the transcript is safe.
	Dir string
	// Recording tells the audio from any other, as a file's name, size and time of change do.
	Recording string
}

// journalPath names the file of a request's work by all that the work depends on. A field
// that is not set has no part in the name, so a later version with more fields finds the file.
func journalPath(request Request, fingerprint string) string {
	resume, key := request.Resume, sha256.New()
	fmt.Fprintf(key, "%q %q", resume.Recording, fingerprint)
	request.Resume = nil
	var describe func(name string, value reflect.Value)
	describe = func(name string, value reflect.Value) {
		if value.IsZero() {
			return
		}
		if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
			fmt.Fprintf(key, " %s=%q", name, fmt.Sprint(value))
			return
		}
		fmt.Fprint(key, " ", name)
		for field, inner := range value.Fields() {
			describe(field.Name, inner)
		}
	}
	describe("Request", reflect.ValueOf(request))
	return filepath.Join(resume.Dir, fmt.Sprintf("%x.jsonl", key.Sum(nil)[:16]))
}
