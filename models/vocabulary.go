package models

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/whisper/whisper/models/hub"
	"github.com/whisper/whisper/tokenizer"
)

// readVocabulary makes the tokenizer from a vocabulary of any tool, and from the file that names added tokens, if any.
func (c *Checkpoint) readVocabulary(path, addedPath string) error {
	v, err := readTokens(path)
	if err == nil && addedPath != "" {
		var added tokens
		added, err = readTokens(addedPath)
		v.named = added.named
	}
	if err != nil {
		return err
	}
	size, err := ownSize(v.named, c.Shape.Vocabulary)
	if err != nil {
		return err
	}
	if c.Tokenizer, err = v.tokenizer(size); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(path), err)
	}
	return c.addTokens(v.named)
}

// tokens is what a file says of a vocabulary. The text is in pieces, or in an object as vocab.json has it.
type tokens struct {
	pieces []string
	object json.RawMessage
	named  []namedToken
}

func (v tokens) tokenizer(size int) (*tokenizer.Tokenizer, error) {
	if v.pieces == nil {
		return tokenizer.Parse(v.object, size)
	}
	t, err := tokenizer.New(v.pieces, size)
	if err == nil && len(v.pieces) != int(t.Special().End) {
		return nil, fmt.Errorf("the vocabulary has %d text tokens, and the model has %d", len(v.pieces), t.Special().End)
	}
	return t, err
}

const rankSuffix = ".tiktoken"

func readTokens(path string) (v tokens, err error) {
	switch name := filepath.Base(path); {
	case name == hub.TokenizerFile:
		var file struct {
			Model struct{ Vocab json.RawMessage }
			Added []namedToken `json:"added_tokens"`
		}
		err = hub.ReadJSON(path, &file)
		v.object, v.named = file.Model.Vocab, file.Added
	case name == hub.AddedFile:
		var ids map[string]int
		err = hub.ReadJSON(path, &ids)
		for content, id := range ids {
			v.named = append(v.named, namedToken{ID: id, Content: content})
		}
	case name == hub.TokenListFile || name == hub.TokenLinesFile:
		v.pieces, v.named, err = readTokenList(path)
	case strings.HasSuffix(name, rankSuffix):
		v.pieces, err = readRanks(path)
	default:
		v.object, err = hub.ReadFile(path)
	}
	return v, err
}

// readRanks reads openai/whisper's vocabulary: a line for each token, with its bytes in base64 and its id.
func readRanks(path string) (pieces []string, err error) {
	text, err := hub.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		spelled, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		piece, bad := base64.RawStdEncoding.DecodeString(strings.TrimRight(spelled, "="))
		if bad != nil || id != strconv.Itoa(len(pieces)) {
			return nil, fmt.Errorf("%s is damaged in line %d", filepath.Base(path), len(pieces)+1)
		}
		pieces = append(pieces, string(piece))
	}
	return pieces, err
}

// findVocabulary gives a tokenizer to weights that came without one, and returns its file. All of OpenAI's
// models share one of two vocabularies, so any copy on the machine will do, and else that one file is downloaded.
func (c *Checkpoint) findVocabulary(ctx context.Context, options Options) (string, error) {
	special, err := tokenizer.SpecialFor(c.Shape.Vocabulary)
	if err != nil {
		return "", err
	}
	const englishEnd, lastEnglishPiece = 50256, " gazed"
	english, ranks, repository := special.End == englishEnd, "multilingual"+rankSuffix, "openai/whisper-tiny"
	if english {
		ranks, repository = "gpt2"+rankSuffix, "openai/whisper-tiny.en"
	}
	try := func(path string) error {
		if err := hub.Check(path); err != nil {
			return err
		}
		v, err := readTokens(path)
		if err != nil {
			return err
		}
		if c.Tokenizer, err = v.tokenizer(c.Shape.Vocabulary); err == nil && english != (c.Tokenizer.Piece(englishEnd-1) == lastEnglishPiece) {
			return fmt.Errorf("%s is the vocabulary of another model", path)
		}
		return err
	}
	client, err := c.home.client()
	if err != nil {
		return "", err
	}
	for _, path := range vocabularyCopies(filepath.Dir(c.Path), ranks, client.Cache) {
		if try(path) == nil {
			return path, nil
		}
	}
	options.follow(client, c.Name)
	path, err := client.PullFile(ctx, repository, hub.VocabularyFile)
	if err != nil {
		return "", fmt.Errorf("it holds no vocabulary, and that of %s cannot be downloaded (%w): put its %s, or openai/whisper's %s, in %s",
			repository, err, hub.VocabularyFile, ranks, filepath.Dir(c.Path))
	}
	return path, try(path)
}

// vocabularyCopies lists the places for a vocabulary: beside the weights, in the cache, and in an installed openai/whisper.
func vocabularyCopies(dir, ranks string, cache hub.Cache) []string {
	var paths []string
	for _, name := range []string{ranks, hub.VocabularyFile, hub.TokenizerFile, hub.TokenListFile, hub.TokenLinesFile} {
		paths = append(paths, filepath.Join(dir, name))
	}
	for _, entry := range Catalog() {
		paths = append(paths, cache.Copies(entry.Repository, hub.VocabularyFile)...)
		paths = append(paths, cache.Copies(elsewhere[entry.Name].repository, "vocabulary.*")...)
	}
	user, _ := hub.Expand("~")
	roots := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), filepath.Join(user, ".local")}
	for _, programs := range filepath.SplitList(os.Getenv("PATH")) {
		// pipx and uv link to a program that has an environment of its own.
		program, _ := filepath.EvalSymlinks(filepath.Join(programs, "whisper"))
		roots = append(roots, filepath.Dir(filepath.Dir(cmp.Or(program, filepath.Join(programs, "whisper")))))
	}
	for _, root := range roots {
		for _, packages := range []string{"lib/python3*/*-packages", "Lib/site-packages"} {
			if filepath.IsAbs(root) {
				found, _ := fs.Glob(os.DirFS(root), packages+"/whisper/assets/"+ranks)
				for _, path := range found {
					paths = append(paths, filepath.Join(root, path))
				}
			}
		}
	}
	return paths
}
