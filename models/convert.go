package models

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/models/hub"
)

// ErrOutput is wrapped by the error for a path that Convert never writes to.
var ErrOutput = errors.New("will not write")

var errOnlyWhisper = errors.New("the format holds only Whisper models, and not Parakeet")

// ConvertOptions say how to convert a model.
type ConvertOptions struct {
	Options
	GGMLOptions
	// Overwrite allows a whisper.cpp file to be replaced, unless it is the input, or a downloaded
	// or imported model. Without it the error for such a file matches fs.ErrExist.
	Overwrite bool
}

// Convert opens a model as Open does, and saves it as a whisper.cpp file, whole or not at all.
func Convert(ctx context.Context, name, path string, options ConvertOptions) error {
	at, err := home(options.Cache).locate(name)
	if err != nil {
		return err
	}
	check := func() error { return checkOutput(path, at.path, options.Overwrite) }
	if err := check(); err != nil {
		return err
	}
	if entry, _ := Lookup(name); entry.IsParakeet() { // before it is downloaded
		return fmt.Errorf("%w %s: %w", ErrOutput, path, errOnlyWhisper)
	}
	c, err := Open(ctx, name, options.Options)
	if err != nil {
		return err
	}
	if c.Language != "" || c.Translate {
		c.warnf("a whisper.cpp file has no place for its own language and task, so give those with each use of %s", path)
	}
	err = disk.Replace(path, scratchFor(path), 0o666, func(file *os.File) error {
		return cmp.Or(c.WriteGGML(ctx, file, options.GGMLOptions), ctx.Err(), check()) // minutes may have passed
	})
	if err = cmp.Or(err, c.Close()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// scratchFor names a draft of a large file. It is not hidden, so that one is seen if a kill leaves it.
func scratchFor(path string) string { return path + "." + rand.Text() + partialSuffix }

func checkOutput(path, input string, overwrite bool) error {
	var reason string
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case sameFile(path, input):
		reason = "it is the model that is being converted"
	case path == "" || path == "-" || extension != "" && extension != ".bin":
		reason = "the name of a whisper.cpp file ends in .bin"
	case isStored(path):
		reason = "it is among the downloaded and imported models"
	case !exists(path):
		return nil
	case !isGGMLOrEmpty(path):
		reason = "it exists, and is not a whisper.cpp model"
	case overwrite:
		return nil
	default:
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	return fmt.Errorf("%w %s: %s", ErrOutput, path, reason)
}

// isStored reports whether a path lies in the hub's cache or among the imported models.
func isStored(path string) bool {
	// A store that cannot be named holds nothing.
	cache, _ := hub.DefaultCache()
	imports, _ := usualHome.folder(importsFolder)
	dir, _ := filepath.Split(path)
	// Only the system knows where ".." leads after a link, so the path is never cleaned.
	for dir += "."; exists(dir); dir += "/.." {
		if slices.ContainsFunc([]string{string(cache), imports}, func(store string) bool { return sameFile(dir, store) }) {
			return true
		}
		if sameFile(dir, dir+"/..") {
			break
		}
	}
	return false
}

func isGGMLOrEmpty(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	start, err := io.ReadAll(io.LimitReader(file, int64(len(ggmlMagic))))
	return err == nil && (len(start) == 0 || string(start) == ggmlMagic)
}
