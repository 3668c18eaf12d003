package models

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/models/hub"
)

func TestOtherToolsCopiesAreUsedIfTheyAreTheModel(t *testing.T) {
	for name, want := range signatures {
		if name != "tiny" && name != "base" {
			continue
		}
		if got := signature(mustOpen(t, testenv.Model(t, name)).Tensors); got != want {
			t.Errorf("%s has the signature %s, not %s", name, got, want)
		}
	}
	tiny := mustOpen(t, testenv.Model(t, "tiny"))
	tuned := maps.Clone(tiny.Tensors)
	tuned["decoder.ln.bias"] = tuned["decoder.ln.weight"]
	startHub(t)
	t.Setenv("HF_HUB_OFFLINE", "1")
	dir := filepath.Join(os.Getenv("XDG_CACHE_HOME"), "whisper")
	folder := must(hub.DefaultCache()).Folder("Systran/faster-whisper-tiny")
	commit := strings.Repeat("a", 40)
	snapshot := filepath.Join(folder, "snapshots", commit)
	for _, path := range []string{dir, snapshot, filepath.Join(folder, "refs")} {
		must(0, os.MkdirAll(path, 0o777))
	}
	write(t, filepath.Join(folder, "refs", "main"), []byte(commit))
	write(t, filepath.Join(snapshot, hub.ConfigFile), []byte(cTranslate2Config))
	write(t, filepath.Join(snapshot, hub.TokenListFile), must(json.Marshal(smallTokens()[:50258])))
	write(t, filepath.Join(snapshot, hub.CTranslate2File), toCTranslate2(tuned, false))
	saved := smallOpenAI(tiny.Tensors, tiny.Shape)
	path := write(t, filepath.Join(dir, "tiny.pt"), saved)
	refused(t, "tiny", "cannot download")

	known := elsewhere["tiny"]
	t.Cleanup(func() { elsewhere["tiny"] = known })
	elsewhere["tiny"] = copies{known.file, fmt.Sprintf("%x", sha256.Sum256(saved)), known.repository}
	if c := mustOpen(t, "tiny"); c.Path != path || c.Name != "tiny" {
		t.Errorf("%s is read from %s", c.Name, c.Path)
	}
	if _, err := Remove("tiny"); err == nil || !exists(path) {
		t.Errorf("removing another tool's copy gave %v", err)
	}
	// A change that only the hash shows, after the file was verified.
	saved[len(saved)/2]++
	must(0, os.Rename(write(t, path+".new", saved), path))
	refused(t, "tiny", "cannot download")

	write(t, filepath.Join(snapshot, hub.CTranslate2File), toCTranslate2(tiny.Tensors, false))
	if c := mustOpen(t, "tiny"); c.Path != snapshot || !slices.Equal(c.AlignmentHeads, tiny.AlignmentHeads) {
		t.Errorf("it is read from %s, with the heads %v", c.Path, c.AlignmentHeads)
	}
}
