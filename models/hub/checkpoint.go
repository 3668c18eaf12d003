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
	TorchFile      = "pytorch_model.bin"
	AddedFile      = "added_tokens.json"
)

// The files that CTranslate2's converter writes beside its ConfigFile. Early versions wrote the tokens as lines.
const (
	CTranslate2File = "model.bin"
	TokenListFile   = "vocabulary.json"
	TokenLinesFile  = "vocabulary.txt"
)

// maxDescription bounds each of those files but the weights.
const maxDescription = 16 << 20

// Files holds the paths of what it takes to run a checkpoint.
type Files struct {
	Config string
	// Generation is "" if there is no such file.
	Generation string
	// Vocabulary is vocab.json or, failing that, tokenizer.json. For CTranslate2 it is the list of tokens.
	Vocabulary string
	// Added names the tokens that are not in vocab.json. It is "" if Config shows that they are Whisper's own.
	Added string
	// Index is "" unless the weights come in shards.
	Index   string
	Weights []string
	// Parakeet says that Config is that network's, and not Whisper's.
	Parakeet bool
}

// All lists every path.
func (f Files) All() []string {
	all := append([]string{f.Config, f.Generation, f.Vocabulary, f.Added, f.Index}, f.Weights...)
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

// Pull downloads the checkpoint on a repository's main branch. Files that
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

// PullFile downloads one file of a repository's main branch, for Cache.Copies to find.
func (c *Client) PullFile(ctx context.Context, repository, name string) (string, error) {
	if c.Offline {
		return "", errOffline
	}
	file, err := c.describe(ctx, repository, "main", name)
	if err != nil {
		return "", err
	}
	return c.fetch(ctx, file)
}

// ErrNotWhisper is wrapped by the error for some other kind of model.
var ErrNotWhisper = errors.New("not a Whisper model")

// kind is what a config.json tells of the files beside it.
type kind struct {
	ModelType string `json:"model_type"`
	Tokens    int    `json:"vocab_size"`
	Bands     int    `json:"num_mel_bins"`
	Start     int    `json:"decoder_start_token_id"`
	// Suppressed is in CTranslate2's config of a Whisper model, and of no other.
	Suppressed json.RawMessage `json:"suppress_ids_begin"`
}

func (k kind) isParakeet() bool { return k.ModelType == "parakeet_tdt" }

func (k kind) isCTranslate2() bool { return k.ModelType == "" && k.Suppressed != nil }

// mayAddTokens is false for the three vocabularies that OpenAI's models have.
func (k kind) mayAddTokens() bool {
	return !slices.Contains([][3]int{{51864, 80, 50257}, {51865, 80, 50258}, {51866, 128, 50258}}, [3]int{k.Tokens, k.Bands, k.Start})
}

// CheckModelType reads a config.json, and fails unless it is that of a Whisper model or of Parakeet TDT.
func CheckModelType(path string) error {
	var config kind
	switch err := ReadJSON(path, &config); {
	case err != nil || config.ModelType == "whisper" || config.isParakeet() || config.isCTranslate2():
		return err
	case config.ModelType == "":
		return fmt.Errorf("its %s gives no model type, so it is %w", ConfigFile, ErrNotWhisper)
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
	optional := func(names ...string) (string, error) {
		path, err := first(names...)
		if _, missing := errors.AsType[*MissingError](err); missing {
			return "", nil
		}
		return path, err
	}
	if files.Config, err = first(ConfigFile); err != nil {
		return Files{}, err
	}
	var config kind
	_ = ReadJSON(files.Config, &config) // whoever reads the model reports a damaged one
	if config.isCTranslate2() {
		if files.Vocabulary, err = first(TokenListFile, TokenLinesFile); err != nil {
			return Files{}, err
		}
		weights, err := first(CTranslate2File)
		files.Weights = []string{weights}
		return files, err
	}
	if files.Generation, err = optional(GenerationFile); err != nil {
		return Files{}, err
	}
	vocabularies := []string{VocabularyFile, TokenizerFile}
	if files.Parakeet = config.isParakeet(); files.Parakeet {
		vocabularies = []string{TokenizerFile}
	}
	if files.Vocabulary, err = first(vocabularies...); err != nil {
		return Files{}, err
	}
	if filepath.Base(files.Vocabulary) == VocabularyFile && config.mayAddTokens() {
		if files.Added, err = optional(TokenizerFile, AddedFile); err != nil {
			return Files{}, err
		}
	}
	weights, err := first(WeightsFile, IndexFile, TorchFile)
	if err != nil {
		return Files{}, err
	}
	if filepath.Base(weights) != IndexFile {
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
