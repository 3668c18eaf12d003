// Package hub downloads files from Hugging Face into the cache that its own
// clients use, so that a model is on the disk once, whoever fetched it.
package hub

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/whisper/whisper/disk"
)

var (
	repositoryPattern = regexp.MustCompile(`^\w[\w.-]{0,95}/\w[\w.-]{0,95}$`)
	commitPattern     = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// IsRepository reports whether id has the form OWNER/NAME.
func IsRepository(id string) bool {
	return repositoryPattern.MatchString(id) && !strings.Contains(id, "--") && !strings.Contains(id, "..")
}

// Cache is the path of a hub cache. Each repository has a folder in it, with its
// files under blobs/HASH, linked from snapshots/COMMIT/NAME, and the commit of its
// main branch in refs/main.
type Cache string

const folderPrefix = "models--"

// Folder returns the folder that holds all that is cached of a repository.
func (c Cache) Folder(repository string) string {
	return filepath.Join(string(c), folderPrefix+strings.ReplaceAll(repository, "/", "--"))
}

// snapshot returns the folder with the cached files of a repository's main branch.
func (c Cache) snapshot(repository string) (dir string, ok bool) {
	ref, err := os.ReadFile(filepath.Join(c.Folder(repository), "refs", "main"))
	commit := strings.TrimSpace(string(ref))
	if err != nil || !commitPattern.MatchString(commit) {
		return "", false
	}
	return filepath.Join(c.Folder(repository), "snapshots", commit), true
}

// Copies returns the paths of a repository's file, in every revision that is cached.
func (c Cache) Copies(repository, name string) []string {
	paths, _ := fs.Glob(os.DirFS(c.Folder(repository)), "snapshots/*/"+name)
	for i, path := range paths {
		paths[i] = filepath.Join(c.Folder(repository), path)
	}
	return paths
}

// Repositories lists, in order, the repositories that have a folder in the cache.
func (c Cache) Repositories() ([]string, error) {
	entries, err := os.ReadDir(string(c))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, entry := range entries {
		name, ok := strings.CutPrefix(entry.Name(), folderPrefix)
		if id := strings.ReplaceAll(name, "--", "/"); ok && IsRepository(id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// setMain records the commit of a repository's main branch.
func (c Cache) setMain(repository, commit string) error {
	if dir, ok := c.snapshot(repository); ok && filepath.Base(dir) == commit {
		return nil
	}
	refs := filepath.Join(c.Folder(repository), "refs")
	if err := os.MkdirAll(refs, 0o777); err != nil {
		return err
	}
	return disk.Replace(filepath.Join(refs, "main"), "", 0o666, func(file *os.File) error {
		_, err := file.WriteString(commit)
		return err
	})
}

// link makes a blob appear in a snapshot. Where the system allows no symbolic
// links it moves the blob there, as the hub's own client does.
func link(blob, path string) error {
	return replaceLink(path, func(temporary string) error {
		if target, err := filepath.Rel(filepath.Dir(path), blob); err == nil && os.Symlink(target, temporary) == nil {
			return nil
		}
		return os.Rename(blob, temporary)
	})
}

// replaceLink has create make a link, or what stands in for one, under a temporary name,
// and moves it to path.
func replaceLink(path string, create func(temporary string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temporary := path + "." + rand.Text()
	err := create(temporary)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}
