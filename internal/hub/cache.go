// Package hub downloads files from Hugging Face into the cache that its own
// clients use, so that a model is on the disk once, whoever fetched it.
package hub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	repositoryPattern = regexp.MustCompile(`^\w[\w.-]{0,95}/\w[\w.-]{0,95}$`)
	commitPattern     = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// IsRepository reports whether id has the form OWNER/NAME.
func IsRepository(id string) bool {
	return repositoryPattern.MatchString(id) && !strings.Contains(id, "--") && !strings.Contains(id, "..")
}

// Home returns the folder that holds all of Hugging Face's local data.
func Home() (string, error) {
	if home := os.Getenv("HF_HOME"); home != "" {
		return home, nil
	}
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		return filepath.Join(cache, "huggingface"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no place for models (set HF_HOME): %w", err)
	}
	return filepath.Join(user, ".cache", "huggingface"), nil
}

// Cache is the path of a hub cache. Each repository has a folder in it, with its
// files under blobs/HASH, linked from snapshots/COMMIT/NAME, and the commit of its
// main branch in refs/main.
type Cache string

// DefaultCache returns the cache that the environment names.
func DefaultCache() (Cache, error) {
	if dir := cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE")); dir != "" {
		return Cache(dir), nil
	}
	home, err := Home()
	return Cache(filepath.Join(home, "hub")), err
}

const folderPrefix = "models--"

// Folder returns the folder that holds all that is cached of a repository.
func (c Cache) Folder(repository string) string {
	return filepath.Join(string(c), folderPrefix+strings.ReplaceAll(repository, "/", "--"))
}

// Snapshot returns the folder with the cached files of a repository's main branch.
func (c Cache) Snapshot(repository string) (dir string, ok bool) {
	ref, err := os.ReadFile(filepath.Join(c.Folder(repository), "refs", "main"))
	commit := strings.TrimSpace(string(ref))
	if err != nil || !commitPattern.MatchString(commit) {
		return "", false
	}
	return filepath.Join(c.Folder(repository), "snapshots", commit), true
}
