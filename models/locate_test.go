package models

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestACacheOfOnesOwn(t *testing.T) {
	name, cache, usual := startHub(t).Repository, filepath.Join(t.TempDir(), "new"), t.TempDir()
	for _, variable := range []string{"HF_HOME", "HF_HUB_CACHE", "WHISPER_HOME"} {
		t.Setenv(variable, usual)
	}
	for _, offline := range []string{"0", "1"} {
		t.Setenv("HF_HUB_OFFLINE", offline)
		c := must(Open(t.Context(), name, Options{Cache: cache}))
		pack := c.PackCache("plain")
		must(pack.Get("block", 64, func([]byte) {}))
		if err := errors.Join(pack.Commit(), c.Close()); err != nil {
			t.Fatal(err)
		}
	}
	for _, pattern := range []string{"hub/models--example--speech", "whisper/packs-v1/*.pack"} {
		if found := must(filepath.Glob(filepath.Join(cache, pattern))); len(found) != 1 {
			t.Errorf("the cache has %q for %s", found, pattern)
		}
	}
	if left := must(os.ReadDir(usual)); len(left) > 0 {
		t.Errorf("the usual folder got %v", left)
	}
}
