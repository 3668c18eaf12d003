package models

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// openAIFile is the name of a .pt file in the folder that Import keeps it in, with its vocabulary.
const openAIFile = "model.pt"

// readOpenAI reads what openai/whisper loads: a dictionary of "dims" and a "model_state_dict".
func (c *Checkpoint) readOpenAI(ctx context.Context, data []byte, options Options) error {
	file, err := openTorch(data)
	if err != nil {
		return err
	}
	root, _ := file.root.(pickleDict)
	dims, ok := root["dims"].(pickleDict)
	if !ok {
		return errors.New(`it is a PyTorch file without the "dims" of openai/whisper: if transformers saved it, give its folder`)
	}
	if c.Tensors, err = file.tensors(root["model_state_dict"]); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tensors)) {
		if !tensorName.MatchString(name) {
			return fmt.Errorf("its tensor %.80q is misnamed", name)
		}
	}
	number := func(name string) int { n, _ := dims[name].(int); return n }
	if c.Shape, err = checkShape(c.Tensors, number("n_audio_head"), number("n_text_head")); err != nil {
		return err
	}
	if s := c.Shape; s.EncoderLayers != number("n_audio_layer") || s.DecoderLayers != number("n_text_layer") || s.Vocabulary != number("n_vocab") {
		return errors.New(`its "dims" do not describe its tensors`)
	}
	vocabulary, err := c.findVocabulary(ctx, options)
	c.files = append(c.files, vocabulary)
	return err
}
