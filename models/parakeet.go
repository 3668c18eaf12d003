package models

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/models/hub"
	"github.com/whisper/whisper/tokenizer"
)

// IsParakeet reports whether the model is that network, and not Whisper.
func (e Entry) IsParakeet() bool { return e.Parakeet != parakeet.Shape{} }

// IsParakeet reports whether the model is that network, and not Whisper.
func (c *Checkpoint) IsParakeet() bool { return c.Parakeet != parakeet.Shape{} }

// parakeetConfig is the part of ParakeetForTDT's config.json that the tensors cannot tell.
type parakeetConfig struct {
	Blank      int    `json:"blank_token_id"`
	Durations  []int  `json:"durations"`
	Activation string `json:"hidden_act"`
	Encoder    struct {
		Activation string `json:"hidden_act"`
		Heads      int    `json:"num_attention_heads"`
		ScaleInput bool   `json:"scale_input"`
	} `json:"encoder_config"`
}

func (p parakeetConfig) check(s parakeet.Shape) error {
	counted := make([]int, s.Durations)
	for i := range counted {
		counted[i] = i
	}
	switch {
	case p.Blank != s.Tokens-1:
		return fmt.Errorf("its blank is token %d, and not the last of %d", p.Blank, s.Tokens)
	case !slices.Equal(p.Durations, counted):
		return fmt.Errorf("its durations are %v, and not %v", p.Durations, counted)
	case p.Encoder.Heads*backend.WideHeadSize != s.Width:
		return fmt.Errorf("it has %d heads, where a network %d wide has %d", p.Encoder.Heads, s.Width, s.Width/backend.WideHeadSize)
	case p.Activation != "relu" || p.Encoder.Activation != "silu" || p.Encoder.ScaleInput:
		return errors.New("it asks for other activations than relu and silu, or for a scaled input")
	}
	return nil
}

// readParakeet reads a ParakeetForTDT that transformers saved.
func (c *Checkpoint) readParakeet(files hub.Files) (err error) {
	var config parakeetConfig
	config.Encoder.ScaleInput = true // as transformers takes it
	if err := hub.ReadJSON(files.Config, &config); err != nil {
		return err
	}
	if err := c.readShards(files.Weights, func(name string) string { return name }); err != nil {
		return err
	}
	if c.Parakeet, err = parakeet.ShapeOf(parakeet.Tensors(c.Tensors)); err != nil {
		return err
	}
	if err := config.check(c.Parakeet); err != nil {
		return fmt.Errorf("%s: %w", hub.ConfigFile, err)
	}
	if c.Tokenizer, err = readSentencePiece(files.Vocabulary, c.Parakeet.Tokens-1); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(files.Vocabulary), err)
	}
	return nil
}

// readSentencePiece reads so many tokens from a tokenizer.json. Only the multilingual vocabulary names languages.
func readSentencePiece(path string, count int) (*tokenizer.Tokenizer, error) {
	var file struct {
		Model struct{ Vocab map[string]int }
	}
	if err := hub.ReadJSON(path, &file); err != nil {
		return nil, err
	}
	spellings := make([]string, count)
	for spelling, id := range file.Model.Vocab {
		if id >= 0 && id < count {
			spellings[id] = spelling
		} else if id != count {
			return nil, fmt.Errorf("it has a token %d, and the model has %d", id, count)
		}
	}
	if id := slices.Index(spellings, ""); id >= 0 {
		return nil, fmt.Errorf("it lacks token %d", id)
	}
	if slices.Contains(spellings, "<|de|>") {
		return tokenizer.NewSentencePiece(spellings, tokenizer.ParakeetLanguages()), nil
	}
	return tokenizer.NewSentencePiece(spellings, []string{"en"}), nil
}
