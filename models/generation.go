package models

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whisper/whisper/models/hub"
	"github.com/whisper/whisper/tokenizer"
)

// generation is the part of generation_config.json that is read.
type generation struct {
	Heads [][2]int `json:"alignment_heads"`
	// Language is a code, a name or a token such as "<|de|>", or a list of those for a batch.
	Language any          `json:"language"`
	Task     string       `json:"task"`
	Forced   forcedTokens `json:"forced_decoder_ids"`
	// Copied says that transformers made the file from config.json.
	Copied bool `json:"_from_model_config"`
}

// forcedTokens is the older way to give a language and a task: pairs of a position and a token,
// where null, which reads as 0, leaves the choice to the model.
type forcedTokens [][2]int32

// readGeneration fills in what a checkpoint says of its own use. As in transformers, a language
// or a task overrides all forced tokens, and generation_config.json overrides config.json.
func (c *Checkpoint) readGeneration(path string, configured forcedTokens) error {
	var g generation
	if path != "" {
		if err := hub.ReadJSON(path, &g); err != nil {
			return err
		}
	}
	if c.AlignmentHeads == nil {
		c.AlignmentHeads = toHeads(g.Heads)
	}
	switch {
	case !c.Tokenizer.Multilingual():
	case g.Language != nil || g.Task != "":
		c.takeNames(g.Language, g.Task)
	case g.Forced != nil:
		c.takeTokens(g.Forced, g.Copied)
	default:
		c.takeTokens(configured, true)
	}
	return nil
}

func (c *Checkpoint) takeNames(language any, task string) {
	if c.Translate = task == "translate"; !c.Translate && cmp.Or(task, "transcribe") != "transcribe" {
		c.warnf("%s gives the unknown task %q, so the default is to transcribe", hub.GenerationFile, task)
	}
	if batch, ok := language.([]any); ok && len(batch) == 1 {
		language = batch[0]
	}
	if language == nil {
		return
	}
	name, _ := language.(string)
	name = strings.Trim(name, "<|>")
	parsed, _ := tokenizer.ParseLanguage(name)
	for _, code := range []string{name, parsed} {
		if _, known := c.Tokenizer.LanguageToken(code); known {
			c.Language = code
			return
		}
	}
	c.warnf("%s gives the language %q, which is not one of the model's, so the default is to detect it",
		hub.GenerationFile, fmt.Sprint(language))
}

// takeTokens disregards English from config.json. OpenAI's multilingual models have it there,
// and their fine-tunes inherit it, whatever language they are for.
func (c *Checkpoint) takeTokens(forced forcedTokens, fromConfig bool) {
	special := c.Tokenizer.Special()
	for _, pair := range forced {
		if c.rows != nil {
			pair[1] = int32(slices.Index(c.rows, int(pair[1])))
		}
		c.Language = cmp.Or(c.Language, c.Tokenizer.Language(int(pair[1]-special.FirstLanguage)))
		c.Translate = c.Translate || pair[1] == special.Translate
	}
	if fromConfig && c.Language == "en" {
		c.Language = ""
	}
}
