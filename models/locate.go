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

func (h home) locate(name string) (location, error) {
	entry, listed := Lookup(name)
	if listed {
		name = entry.Name
	}
	if path, err := h.importPath(name); err == nil && exists(path) {
		return location{name: name, path: path, imported: true}, nil
	}
	if listed {
		return h.locateRepository(name, entry.Repository)
	}
	if exists(name) || looksLikePath(name) {
		path, err := filepath.Abs(name)
		return location{name: name, path: path}, err
	}
	if _, ok := h.speakerFileNamed(name); ok {
		return location{}, fmt.Errorf("%w %q: it tells speakers apart, and does not transcribe", ErrUnknown, name)
	}
	if hub.IsRepository(name) {
		return h.locateRepository(name, name)
	}
	var names []string
	for _, entry := range Catalog() {
		names = append(names, entry.Name)
	}
	return location{}, fmt.Errorf("%w %q: give one of %s, a Hugging Face id, a folder, or a .bin or .pt file",
		ErrUnknown, name, strings.Join(names, ", "))
}

func (h home) locateRepository(name, repository string) (location, error) {
	cache, err := h.downloads()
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
	kernelsFolder  = "kernels-v1"
	packsFolder    = "packs-v1"
	speakersFolder = "speakers-v1"
)

// home is Options.Cache: a folder that is laid out as HF_HOME is.
type home string

// usualHome stands for the folders that the environment names.
const usualHome home = ""

func (h home) folder(name string) (string, error) {
	if h != usualHome {
		return filepath.Abs(filepath.Join(string(h), "whisper", name))
	}
	if dir := os.Getenv("WHISPER_HOME"); dir != "" {
		dir, err := hub.Expand(dir)
		return filepath.Join(dir, name), err
	}
	dir, err := hub.Home()
	return filepath.Join(dir, "whisper", name), err
}

// KernelsFolder returns where a GPU's compiled kernels and the verdict on them are kept, given Options.Cache.
func KernelsFolder(cache string) (string, error) { return home(cache).folder(kernelsFolder) }

func (h home) downloads() (hub.Cache, error) {
	if h == usualHome {
		return hub.DefaultCache()
	}
	dir, err := filepath.Abs(filepath.Join(string(h), "hub"))
	return hub.Cache(dir), err
}

func (h home) client() (client *hub.Client, err error) {
	client, _ = hub.NewClient() // it fails only to find the usual cache
	client.Cache, err = h.downloads()
	return client, err
}

var importPattern = regexp.MustCompile(`^\w[\w.-]{0,95}$`)

func (h home) importPath(name string) (string, error) {
	if !importPattern.MatchString(name) {
		return "", fmt.Errorf("%q cannot name a model: use letters, digits, '.', '-' and '_'", name)
	}
	dir, err := h.folder(importsFolder)
	return filepath.Join(dir, name), err
}
