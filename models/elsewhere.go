package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/whisper/whisper/models/hub"
)

// copies says where other tools keep a model of the Catalog: openai/whisper as a file
// with a known hash, and faster-whisper as a repository in Hugging Face's cache.
type copies struct{ file, sha256, repository string }

var elsewhere = map[string]copies{
	"tiny":      {"tiny.pt", "65147644a518d12f04e32d6f3b26facc3f8dd46e5390956a9424a650c0ce22b9", "Systran/faster-whisper-tiny"},
	"tiny.en":   {"tiny.en.pt", "d3dd57d32accea0b295c96e26691aa14d8822fac7d9d27d5dc00b4ca2826dd03", "Systran/faster-whisper-tiny.en"},
	"base":      {"base.pt", "ed3a0b6b1c0edf879ad9b11b1af5a0e6ab5db9205f891f668f8b0e6c6326e34e", "Systran/faster-whisper-base"},
	"base.en":   {"base.en.pt", "25a8566e1d0c1e2231d1c762132cd20e0f96a85d16145c3a00adf5d1ac670ead", "Systran/faster-whisper-base.en"},
	"small":     {"small.pt", "9ecf779972d90ba49c06d968637d720dd632c55bbf19d441fb42bf17a411e794", "Systran/faster-whisper-small"},
	"small.en":  {"small.en.pt", "f953ad0fd29cacd07d5a9eda5624af0f6bcf2258be67c92b79389873d91e0872", "Systran/faster-whisper-small.en"},
	"medium":    {"medium.pt", "345ae4da62f9b3d59415adc60127b97c714f32e89e936602e85993674d08dcb1", "Systran/faster-whisper-medium"},
	"medium.en": {"medium.en.pt", "d7440d1dc186f76616474e0ff0b3b6b879abc9d1a4926b7adfa41db2d497ab4f", "Systran/faster-whisper-medium.en"},
	"large-v1":  {"large-v1.pt", "e4b87e7e0bf463eb8e6956e646f1e277e901512310def2c24bf0e11bd3c28e9a", "Systran/faster-whisper-large-v1"},
	"large-v2":  {"large-v2.pt", "81f7c96c852ee8fc832187b0132e569d6c3065a3252ed18e56effd0b6a73e524", "Systran/faster-whisper-large-v2"},
	"large-v3":  {"large-v3.pt", "e5b1a55b89c1367dacf97e3e19bfd829a01529dbfdeefa8caeb59b3f1b81dadb", "Systran/faster-whisper-large-v3"},
	"turbo":     {"large-v3-turbo.pt", "aff26ae408abcba5fbf8813c21e62b0941638c5f6eebfb145be0c9839262a19a", "mobiuslabsgmbh/faster-whisper-large-v3-turbo"},
}

// signatures has that of each model whose weights were at hand. It vouches for a copy in another format.
var signatures = map[string]string{
	"tiny": "d3008baea2346a43", "base": "4e16e1ce665300c2", "small": "23b325533a6694c8", "turbo": "4d93046823cd57ad",
}

// otherCopy is a model's file or folder in the cache of another tool.
type otherCopy struct {
	tool, path string
	files      []string
}

// otherCopies returns those that seem to be of a model, without reading them.
func (h home) otherCopies(entry Entry, cache hub.Cache) (found []otherCopy) {
	known, kept := elsewhere[entry.Name]
	if !kept {
		return nil
	}
	if dir, err := hub.Expand(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache")); err == nil && h == usualHome {
		if path := filepath.Join(dir, "whisper", known.file); exists(path) {
			found = append(found, otherCopy{"openai/whisper", path, []string{path}})
		}
	}
	if files, err := cache.Find(known.repository); err == nil {
		found = append(found, otherCopy{"faster-whisper", filepath.Dir(files.Config), files.All()})
	}
	return found
}

// borrow opens another tool's copy of a model, or returns nil if none proves to be that model.
func borrow(ctx context.Context, at location, cache hub.Cache, options Options) *Checkpoint {
	entry, listed := Lookup(at.name)
	if !listed {
		return nil
	}
	for _, other := range home(options.Cache).otherCopies(entry, cache) {
		c, err := open(at, options, func(c *Checkpoint) error {
			c.AlignmentHeads = entry.AlignmentHeads
			if err := other.verify(c.home, elsewhere[entry.Name].sha256); err != nil {
				return err
			}
			if err := c.readPath(ctx, other.path, options); err != nil {
				return err
			}
			if want, known := signatures[entry.Name]; c.Shape != entry.Shape || known && signature(c.Tensors) != want {
				return errOtherWeights
			}
			return nil
		})
		if err == nil {
			c.warnf("using %s's copy in %s", other.tool, other.path)
			return c
		}
		if options.Warn != nil && ctx.Err() == nil {
			options.Warn(fmt.Sprintf("not using %s: %v", other.path, err))
		}
	}
	return nil
}

var errOtherWeights = errors.New("its weights are not those that OpenAI published")

// verify checks a folder as any download is checked, and a file by its hash. An empty
// file among the packs spares later starts the hashing, while the file's size and time hold.
func (o otherCopy) verify(h home, want string) error {
	if o.path != o.files[0] {
		var err error
		for _, path := range o.files {
			err = cmp.Or(err, hub.Check(path))
		}
		return err
	}
	c := &Checkpoint{identity: sha256.New()}
	data, err := c.mapWeights(o.path)
	if err != nil {
		return err
	}
	defer c.Close() //nolint:errcheck // only read
	dir, homeless := h.folder(packsFolder)
	mark := filepath.Join(dir, packPrefix(o.path)+shortHash(c.identity.Sum([]byte(want)))+".verified")
	if homeless == nil && exists(mark) {
		return nil
	}
	if fmt.Sprintf("%x", sha256.Sum256(data)) != want {
		return errOtherWeights
	}
	if homeless == nil && os.MkdirAll(dir, 0o777) == nil {
		_ = os.WriteFile(mark, nil, 0o666) // at worst it is hashed again
	}
	return nil
}
