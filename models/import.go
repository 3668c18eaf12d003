package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/whisper/whisper/disk"
)

// ImportOptions say how to import a model.
type ImportOptions struct {
	// Name is what Open is to know the model by. The default comes from the path:
	// ggml-base-q5_1.bin gives base-q5_1. A name from the Catalog must suit the model.
	Name string
}

// Import checks the model in a folder or a file, and keeps a copy of it. It knows
// the file of a network of ListSpeakers by its content, and takes no name for that.
func Import(ctx context.Context, path string, options ImportOptions) (Local, error) {
	source, err := filepath.Abs(path)
	if err != nil {
		return Local{}, err
	}
	if file, ok := speakerFileLike(source); ok {
		return file.importFrom(path, options)
	}
	c, err := open(location{name: path, path: source}, Options{}, func(c *Checkpoint) error { return c.readPath(ctx, source, Options{}) })
	if err != nil {
		return Local{}, err
	}
	if err := c.Close(); err != nil {
		return Local{}, err
	}
	name := cmp.Or(options.Name, strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(filepath.Base(c.Path), ".bin"), ".pt"), "ggml-"))
	if entry, ok := Lookup(name); ok {
		if name = entry.Name; entry.Shape != c.Shape || entry.Parakeet != c.Parakeet {
			return Local{}, fmt.Errorf("%s does not have the shape of %s: give it another name", path, name)
		}
	}
	if _, taken := usualHome.speakerFileNamed(name); taken {
		return Local{}, fmt.Errorf("%s names a network that tells speakers apart: give %s another name", name, path)
	}
	target, err := usualHome.importPath(name)
	if err != nil {
		return Local{}, err
	}
	// An imported name comes before a path, so such a name would hide a file.
	if info, err := os.Stat(name); looksLikePath(name) || err == nil && info.Mode().IsRegular() && !sameFile(name, source) {
		return Local{}, fmt.Errorf("%s is a file's name, and cannot name a model: give one model, and then a name such as clinic", name)
	}
	if exists(target) {
		return Local{}, fmt.Errorf("a model has been imported as %s already: remove it, or give this one another name", name)
	}
	if err := c.copyTo(ctx, target); err != nil {
		return Local{}, fmt.Errorf("import %s: %w", path, err)
	}
	return Local{Name: name, Path: target, Bytes: totalSize(c.files), Imported: true}, nil
}

// copyTo makes the model's file or folder appear at target, whole or not at all.
func (c *Checkpoint) copyTo(ctx context.Context, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	removeDeadImports(filepath.Dir(target))
	scratch, err := os.MkdirTemp(filepath.Dir(target), importScratch)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // List ignores what is left
	staged := filepath.Join(scratch, "model")
	if err := os.Mkdir(staged, 0o777); err != nil {
		return err
	}
	for _, path := range c.files {
		name := filepath.Base(path)
		if path == c.Path {
			name = openAIFile // which stays its name only if it has a vocabulary beside it
		}
		if err := copyFile(ctx, filepath.Join(staged, name), path); err != nil {
			return err
		}
	}
	if len(c.files) == 1 {
		staged = filepath.Join(staged, openAIFile)
	}
	return disk.Move(staged, target)
}

const importScratch = ".partial-"

// removeDeadImports removes, if it can, the copies of imports that were killed.
func removeDeadImports(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), importScratch) && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}

func copyFile(ctx context.Context, to, from string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // only read
	return disk.Replace(to, "", 0o666, func(out *os.File) error {
		for {
			if _, err := io.CopyN(out, in, 64<<20); errors.Is(err, io.EOF) {
				return ctx.Err()
			} else if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
	})
}
