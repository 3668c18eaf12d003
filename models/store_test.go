package models

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/whisper/whisper/models/hub"
	"github.com/whisper/whisper/quant"
)

func wantLocal(t *testing.T, want ...string) {
	t.Helper()
	var names []string
	for _, local := range must(List()) {
		names = append(names, local.Name)
	}
	if !slices.Equal(names, want) {
		t.Errorf("the models are %q, want %q", names, want)
	}
}

func TestDownloadedModel(t *testing.T) {
	name := startHub(t).Repository
	var last Progress
	c := must(Open(t.Context(), name, Options{Progress: func(p Progress) { last = p }}))
	size := int64(len(smallWeights()))
	if want := (Progress{name, hub.WeightsFile, size, size}); last != want || c.Close() != nil {
		t.Errorf("the download ended at %v, want %v", last, want)
	}
	wantLocal(t, name)

	t.Setenv("HF_HUB_OFFLINE", "1")
	if err := mustOpen(t, name).Close(); err != nil {
		t.Fatal(err)
	}
	refused(t, "base", "HF_HUB_OFFLINE")
	flipped := slices.Clone(smallWeights())
	flipped[size/2] ^= 1
	write(t, filepath.Join(c.Path, hub.WeightsFile), flipped)
	refused(t, name, `run "whisper models pull example/speech"`)

	t.Setenv("HF_HUB_OFFLINE", "0")
	must(Pull(t.Context(), name, Options{}))
	if c = mustOpen(t, name); !reflect.DeepEqual(c.Tensors, smallTensors()) || c.Close() != nil {
		t.Error("the weights were not mended")
	}
	must(Remove(name))
	wantLocal(t)
	_, err := Remove(name)
	wantError(t, err, "has not been downloaded")
}

func TestUnknownNames(t *testing.T) {
	startHub(t)
	for name, want := range map[string]error{
		"huge": ErrUnknown, "": ErrUnknown, "example/absent": ErrUnknown,
		"absent.bin": fs.ErrNotExist, "./absent": fs.ErrNotExist, "models/absent.bin": fs.ErrNotExist,
	} {
		if _, err := Open(t.Context(), name, Options{}); !errors.Is(err, want) {
			t.Errorf("%q gives %v, want %v", name, err, want)
		}
	}
}

func TestImport(t *testing.T) {
	startHub(t)
	folder := writeFolder(t, smallFiles())
	file := write(t, filepath.Join(t.TempDir(), "ggml-mine.bin"), toGGML(t, mustOpen(t, folder), quant.F16))
	must(Import(t.Context(), folder, ImportOptions{Name: "tuned"}))
	must(Import(t.Context(), file, ImportOptions{}))
	for name, cause := range map[string]string{"mine": "already", "../out": "cannot name", "base": "shape of base"} {
		_, err := Import(t.Context(), file, ImportOptions{Name: name})
		wantError(t, err, cause)
	}
	wantLocal(t, "mine", "tuned")
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"mine", "tuned"} {
		if c := mustOpen(t, name); c.Shape != smallShape || c.Close() != nil {
			t.Errorf("%s has the shape %+v", name, c.Shape)
		}
		must(Remove(name))
	}
	wantLocal(t)
}

func TestRemoveLeavesWhatIsNotOurs(t *testing.T) {
	server := startHub(t)
	server.Files[hub.ConfigFile] = []byte(`{"model_type":"bert"}`)
	refused(t, server.Repository, "not a Whisper model")
	dir := writeFolder(t, smallFiles())
	t.Chdir(dir)
	for _, name := range []string{server.Repository, dir, "."} {
		if path, err := Remove(name); err == nil {
			t.Errorf("%s was removed", path)
		}
	}
}

func TestRemoveNeedsProofOfWhisper(t *testing.T) {
	startHub(t)
	for i, test := range []struct {
		repository, file, text string
		removed                bool
	}{
		{"example/gguf", "weights.gguf", "GGUF", false},
		{"example/diffusion", "model_index.json", "{}", false},
		{"example/untyped", hub.ConfigFile, `{"architecture":"resnet"}`, false},
		{"example/unreadable", hub.ConfigFile, `{"limit":Infinity}`, false},
		{"example/half-downloaded", hub.ConfigFile, smallConfig, true},
		{"openai/whisper-base", hub.ConfigFile, "damaged", true},
	} {
		dir := filepath.Join(must(hub.DefaultCache()).Folder(test.repository), "snapshots", "a")
		must(0, os.MkdirAll(dir, 0o777))
		path := write(t, filepath.Join(dir, test.file), []byte(test.text))
		if _, err := Remove(test.repository); (err == nil) != test.removed || exists(path) == test.removed {
			t.Errorf("case %d, %s, gives %v", i, test.repository, err)
		}
	}
}

func TestImportHidesNoFile(t *testing.T) {
	startHub(t)
	t.Chdir(writeFolder(t, smallFiles()))
	for _, name := range []string{"second.bin", "weights.safetensors", write(t, "talk.mp3", []byte("ID3"))} {
		_, err := Import(t.Context(), ".", ImportOptions{Name: name})
		wantError(t, err, name, "a file's name")
	}
	wantLocal(t)
}

func TestImportClearsAwayKilledImports(t *testing.T) {
	startHub(t)
	dead, running := filepath.Join(must(usualHome.folder(importsFolder)), ".partial-1"), filepath.Join(must(usualHome.folder(importsFolder)), ".partial-2")
	must(0, errors.Join(os.MkdirAll(dead, 0o777), os.Mkdir(running, 0o777), os.Chtimes(dead, time.Time{}, time.Now().Add(-packLife))))
	if must(Import(t.Context(), writeFolder(t, smallFiles()), ImportOptions{})); exists(dead) || !exists(running) {
		t.Errorf("the dead and the running import exist: %t, %t", exists(dead), exists(running))
	}
}

func TestWhisperHomeIsExpanded(t *testing.T) {
	t.Setenv("WHISPER_HOME", "~/speech")
	if got := must(usualHome.folder("a")); got != filepath.Join(must(os.UserHomeDir()), "speech", "a") {
		t.Errorf("the folder is %s", got)
	}
}
