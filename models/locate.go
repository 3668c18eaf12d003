package models

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/whisper/whisper/models/hub"
)

// ErrUnknown is wrapped by the error for a name that stands for no model.
var ErrUnknown = errors.New("unknown model")

// location is where a name leads.
type location struct {
	name string
	// path is a file or a folder. For a repository it is the folder in the hub's cache.
	path       string
	repository string
	imported   bool
}

func locate(name string) (location, error) {
	entry, listed := Lookup(name)
	if listed {
		name = entry.Name
	}
	if path, err := importPath(name); err == nil && exists(path) {
		return location{name: name, path: path, imported: true}, nil
	}
	if listed {
		return locateRepository(name, entry.Repository)
	}
	if exists(name) || looksLikePath(name) {
		path, err := filepath.Abs(name)
		return location{name: name, path: path}, err
	}
	if _, ok := speakerFileNamed(name); ok {
		return location{}, fmt.Errorf("%w %q: it tells speakers apart, and does not transcribe", ErrUnknown, name)
	}
	if hub.IsRepository(name) {
		return locateRepository(name, name)
	}
	var names []string
	for _, entry := range Catalog() {
		names = append(names, entry.Name)
	}
	return location{}, fmt.Errorf("%w %q: give one of %s, a Hugging Face id, a folder or a .bin file",
		ErrUnknown, name, strings.Join(names, ", "))
}

func locateRepository(name, repository string) (location, error) {
	cache, err := hub.DefaultCache()
	return location{name: name, path: cache.Folder(repository), repository: repository}, err
}

// looksLikePath keeps a mistyped path from being sent to the hub as an id.
func looksLikePath(name string) bool {
	if slices.Contains([]string{".bin", ".safetensors", ".pt", ".gguf"}, strings.ToLower(filepath.Ext(name))) {
		return true
	}
	return strings.ContainsAny(name, `/\`) && !hub.IsRepository(name)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// The folders in WHISPER_HOME. A new layout takes a new name.
const (
	importsFolder  = "imported-v1"
	packsFolder    = "packs-v1"
	speakersFolder = "speakers-v1"
)

func homeFolder(name string) (string, error) {
	if home := os.Getenv("WHISPER_HOME"); home != "" {
		home, err := hub.Expand(home)
		return filepath.Join(home, name), err
	}
	home, err := hub.Home()
	return filepath.Join(home, "whisper", name), err
}

var importPattern = regexp.MustCompile(`^\w[\w.-]{0,95}$`)

func importPath(name string) (string, error) {
	if !importPattern.MatchString(name) {
		return "", fmt.Errorf("%q cannot name a model: use letters, digits, '.', '-' and '_'", name)
	}
	dir, err := homeFolder(importsFolder)
	return filepath.Join(dir, name), err
}
