package models

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whisper/whisper/models/hub"
)

// Local is a model that Open finds by name without the network.
type Local struct {
	Name, Path string
	Bytes      int64
	// Imported is false for a model in Hugging Face's cache.
	Imported bool
	// Tool is the other program that keeps the model, if Open would try its copy.
	Tool string
	// Speakers is true for a network that OpenSpeakers reads, and Open does not.
	Speakers bool
}

// List returns the imported models, then those that it reads in Hugging Face's cache, then other tools' copies.
func List() ([]Local, error) {
	dir, err := usualHome.folder(importsFolder)
	if err != nil {
		return nil, err
	}
	entries, err := readDirIfAny(dir)
	if err != nil {
		return nil, err
	}
	var all []Local
	for _, entry := range entries {
		if importPattern.MatchString(entry.Name()) {
			path := filepath.Join(dir, entry.Name())
			paths := []string{path}
			if files, err := hub.Find(path); err == nil {
				paths = files.All()
			} else if kept := filepath.Join(path, openAIFile); exists(kept) {
				paths = []string{kept}
			}
			all = append(all, Local{Name: entry.Name(), Path: path, Bytes: totalSize(paths), Imported: true})
		}
	}
	downloads, err := listDownloads()
	return append(all, downloads...), err
}

func listDownloads() ([]Local, error) {
	cache, err := hub.DefaultCache()
	if err != nil {
		return nil, err
	}
	repositories, err := cache.Repositories()
	var all []Local
	for _, name := range repositories {
		files, err := cache.Find(name)
		if err != nil || hub.CheckModelType(files.Config) != nil {
			continue
		}
		if entry, ok := Lookup(name); ok {
			name = entry.Name
		}
		all = append(all, Local{Name: name, Path: filepath.Dir(files.Config), Bytes: totalSize(files.All())})
	}
	for _, entry := range Catalog() {
		others := usualHome.otherCopies(entry, cache)
		if len(others) > 0 && !slices.ContainsFunc(all, func(local Local) bool { return local.Name == entry.Name }) {
			all = append(all, Local{Name: entry.Name, Path: others[0].path, Bytes: totalSize(others[0].files), Tool: others[0].tool})
		}
	}
	return all, err
}

// Remove deletes an imported or downloaded model with its packs, and returns the
// path that it had. A download is gone for Hugging Face's own clients too.
func Remove(name string) (string, error) {
	if file, ok := usualHome.speakerFileNamed(name); ok {
		return file.remove()
	}
	at, err := usualHome.locate(name)
	switch {
	case err != nil:
		return "", err
	case !at.imported && at.repository == "":
		return "", fmt.Errorf("%w %q: only downloaded and imported models are removed, by name", ErrUnknown, name)
	case !exists(at.path):
		return "", fmt.Errorf("model %s has not been downloaded", at.name)
	}
	if at.repository != "" && !holdsWhisper(at) {
		return "", fmt.Errorf("%s is not a Whisper model that this program reads, and is left alone in %s", at.name, at.path)
	}
	err = removePacks(func(info os.FileInfo) bool { return strings.HasPrefix(info.Name(), packPrefix(at.path)) })
	return at.path, errors.Join(err, os.RemoveAll(at.path))
}

// holdsWhisper asks for proof, since the cache is shared with programs whose models have
// another config.json, or none.
func holdsWhisper(at location) bool {
	if _, listed := Lookup(at.repository); listed {
		return true
	}
	configs, _ := fs.Glob(os.DirFS(at.path), "snapshots/*/"+hub.ConfigFile)
	return len(configs) > 0 && !slices.ContainsFunc(configs, func(config string) bool {
		return hub.CheckModelType(filepath.Join(at.path, config)) != nil
	})
}

func readDirIfAny(dir string) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func totalSize(paths []string) (total int64) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			total += info.Size()
		}
	}
	return total
}
