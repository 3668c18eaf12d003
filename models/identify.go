package models

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/whisper/whisper/models/hub"
)

// readPath reads a folder, the weights' file in one, or a file of whisper.cpp or openai/whisper.
func (c *Checkpoint) readPath(ctx context.Context, path string, options Options) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fs.ErrNotExist
	}
	if err != nil {
		return err
	}
	dir := path
	if !info.IsDir() {
		dir = filepath.Dir(path)
	}
	files, err := hub.Find(dir)
	if !info.IsDir() && filepath.Ext(path) != ".safetensors" && !slices.Contains(files.Weights, path) {
		return c.readFile(ctx, path, options)
	}
	if kept := filepath.Join(dir, openAIFile); info.IsDir() && exists(kept) && !exists(filepath.Join(dir, hub.ConfigFile)) {
		return c.readFile(ctx, kept, options)
	}
	if err != nil {
		return explainFolder(dir, err)
	}
	if !info.IsDir() && !slices.Contains(files.Weights, path) {
		return fmt.Errorf("a checkpoint's weights must be in %s, or in the shards that %s names", hub.WeightsFile, hub.IndexFile)
	}
	return c.readFolder(files)
}

func (c *Checkpoint) readFile(ctx context.Context, path string, options Options) error {
	data, err := c.mapWeights(path)
	if err != nil {
		return err
	}
	c.Path, c.files = path, []string{path}
	if bytes.HasPrefix(data, []byte(ggmlMagic)) {
		return c.readGGML(data)
	}
	if what := identify(data); what == pyTorch {
		return c.readOpenAI(ctx, data, options)
	} else if what != "" {
		return errors.New("it is " + what)
	}
	return errors.New("it is not a whisper.cpp model: give a ggml .bin file, a .pt file, or a folder with " + hub.WeightsFile)
}

// What to say of a file that is not where its format is read.
const (
	pyTorch     = "a PyTorch checkpoint: give the path of the file itself"
	cTranslate2 = "a CTranslate2 (faster-whisper) model, which needs its converter's config.json and vocabulary beside it"
	zipArchive  = "a zip archive: unpack it first"
)

// identify says what a file is, if it is something that gets mistaken for a model.
func identify(data []byte) string {
	start := data[:min(len(data), 64)]
	starts := func(prefix string) bool { return bytes.HasPrefix(start, []byte(prefix)) }
	switch {
	case starts("PK\x03\x04") && bytes.Contains(data[:min(len(data), 512)], []byte(".pkl")):
		return pyTorch
	case starts("\x80\x02\x8a\x0a"):
		return "in the format of PyTorch before 1.6, which is not read: save it again"
	case starts("PK\x03\x04"):
		return zipArchive
	case bytes.Contains(start, []byte("WhisperSpec")):
		return cTranslate2
	case starts("GGUF"):
		return "a GGUF file, which is not read: use one of whisper.cpp's ggml .bin files"
	case starts("version https://git-lfs"):
		return `a Git LFS pointer, not the weights: run "git lfs pull"`
	case bytes.Contains(bytes.ToLower(start), []byte("html")):
		return "a web page, not the weights: download the file again"
	}
	return ""
}

// explainFolder says what a folder holds in place of a whole checkpoint.
func explainFolder(dir string, err error) error {
	missing, ok := errors.AsType[*hub.MissingError](err)
	if !ok {
		return err
	}
	if !exists(filepath.Join(dir, hub.WeightsFile)) && !exists(filepath.Join(dir, hub.IndexFile)) && !exists(filepath.Join(dir, hub.TorchFile)) {
		for _, other := range []struct{ pattern, what string }{
			{adapterConfigFile, `a LoRA adapter's: give the folder as --adapter, or merge it with "whisper models convert"`},
			{"pytorch_model-*.bin", "a shard of a PyTorch checkpoint, which is not read: save the model as safetensors"},
			{"*.pt", pyTorch}, {hub.CTranslate2File, cTranslate2},
			{"ggml*.bin", "a whisper.cpp model: give the path of the file itself"},
		} {
			if names, _ := fs.Glob(os.DirFS(dir), other.pattern); len(names) > 0 {
				return fmt.Errorf("%s in it is %s", names[0], other.what)
			}
		}
	}
	if slices.Contains(missing.Names, hub.VocabularyFile) {
		return fmt.Errorf("%w: copy that from the model that it was tuned from", err)
	}
	return err
}
