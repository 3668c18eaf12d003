package hub

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// The files of a checkpoint that transformers saved.
const (
	ConfigFile     = "config.json"
	GenerationFile = "generation_config.json"
	VocabularyFile = "vocab.json"
	TokenizerFile  = "tokenizer.json"
	WeightsFile    = "model.safetensors"
	IndexFile      = "model.safetensors.index.json"
)

// maxDescription bounds each of those files but the weights.
const maxDescription = 16 << 20

// Files holds the paths of what it takes to run a checkpoint.
type Files struct {
	Config string
	// Generation is "" if there is no such file.
	Generation string
	// Vocabulary is vocab.json or, failing that, tokenizer.json.
	Vocabulary string
	// Index is "" unless the weights come in shards.
	Index   string
	Weights []string
}

// All lists every path.
func (f Files) All() []string {
	all := append([]string{f.Config, f.Generation, f.Vocabulary, f.Index}, f.Weights...)
	return slices.DeleteFunc(all, func(path string) bool { return path == "" })
}

// MissingError says that a checkpoint has none of the files that could serve a purpose.
type MissingError struct{ Names []string }

func (e *MissingError) Error() string { return "it has no " + strings.Join(e.Names, " or ") }

// Find returns the files of the checkpoint in a folder.
func Find(dir string) (Files, error) {
	return collect(func(name string) (string, error) {
		path := filepath.Join(dir, name)
		_, err := os.Stat(path)
		return path, err
	})
}

// Find returns the files of a repository's checkpoint, if the cache has them all.
func (c Cache) Find(repository string) (Files, error) {
	dir, ok := c.snapshot(repository)
	if !ok {
		return Files{}, &MissingError{[]string{ConfigFile}}
	}
	return Find(dir)
}

// Pull downloads the Whisper checkpoint on a repository's main branch. Files that
// the cache has already are verified, and replaced if they are damaged.
func (c *Client) Pull(ctx context.Context, repository string) (Files, error) {
	if c.Offline {
		return Files{}, errOffline
	}
	revision := "main"
	files, err := collect(func(name string) (string, error) {
		file, err := c.describe(ctx, repository, revision, name)
		if err != nil {
			return "", err
		}
		revision = file.commit
		path, err := c.fetch(ctx, file)
		if err == nil && name == ConfigFile {
			err = CheckModelType(path)
		}
		return path, err
	})
	if err != nil {
		return Files{}, err
	}
	return files, c.Cache.setMain(repository, revision)
}

// ErrNotWhisper is wrapped by the error for some other kind of model.
var ErrNotWhisper = errors.New("not a Whisper model")

// CheckModelType reads a config.json, and fails unless it is that of a Whisper model.
func CheckModelType(path string) error {
	var config struct {
		ModelType string `json:"model_type"`
	}
	if err := ReadJSON(path, &config); err != nil {
		return err
	}
	switch config.ModelType {
	case "whisper":
		return nil
	case "":
		return fmt.Errorf("its %s gives no model type, so it is %w that transformers saved (CTranslate2's are not read)", ConfigFile, ErrNotWhisper)
	}
	return fmt.Errorf("it is a %q model, %w", config.ModelType, ErrNotWhisper)
}

// collect gathers a checkpoint through get, which makes a named file available
// and gives its path, or an error that wraps fs.ErrNotExist.
func collect(get func(name string) (string, error)) (files Files, err error) {
	first := func(names ...string) (string, error) {
		for _, name := range names {
			if path, err := get(name); !errors.Is(err, fs.ErrNotExist) {
				return path, err
			}
		}
		return "", &MissingError{names}
	}
	if files.Config, err = first(ConfigFile); err != nil {
		return Files{}, err
	}
	files.Generation, err = first(GenerationFile)
	if _, missing := errors.AsType[*MissingError](err); err != nil && !missing {
		return Files{}, err
	}
	if files.Vocabulary, err = first(VocabularyFile, TokenizerFile); err != nil {
		return Files{}, err
	}
	weights, err := first(WeightsFile, IndexFile)
	if err != nil {
		return Files{}, err
	}
	if filepath.Base(weights) == WeightsFile {
		files.Weights = []string{weights}
		return files, nil
	}
	files.Index = weights
	files.Weights, err = collectShards(files.Index, first)
	return files, err
}

var shardPattern = regexp.MustCompile(`^\w[\w.-]*\.safetensors$`)

func collectShards(indexPath string, get func(names ...string) (string, error)) ([]string, error) {
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	if err := ReadJSON(indexPath, &index); err != nil {
		return nil, err
	}
	var paths []string
	for _, name := range slices.Compact(slices.Sorted(maps.Values(index.Shards))) {
		if !shardPattern.MatchString(name) {
			return nil, fmt.Errorf("%s names %q, which is not a safetensors file beside it", IndexFile, name)
		}
		path, err := get(name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s names no files", IndexFile)
	}
	return paths, nil
}

// ReadFile returns the text of one of the small files of a checkpoint, without
// the byte-order mark that an editor may have given it.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	data, err := io.ReadAll(io.LimitReader(file, maxDescription+1))
	if len(data) > maxDescription {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", filepath.Base(path), maxDescription>>20)
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), err
}

// ReadJSON decodes one of the small files of a checkpoint.
func ReadJSON(path string, value any) error {
	data, err := ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", filepath.Base(path), err)
	}
	return nil
}
