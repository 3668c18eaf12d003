package models

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/quant"
)

// GGMLTypes lists the number formats that WriteGGML takes, from the most exact on.
func GGMLTypes() []string {
	return []string{"f16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0"}
}

// GGMLOptions say how to write a whisper.cpp file.
type GGMLOptions struct {
	// Type is the format of the matrices, one of GGMLTypes. The default is f16.
	Type string
}

// WriteGGML writes the model as a whisper.cpp .bin file.
func (c *Checkpoint) WriteGGML(ctx context.Context, w io.Writer, options GGMLOptions) error {
	format := quant.F16
	if options.Type != "" {
		if !slices.Contains(GGMLTypes(), options.Type) {
			return fmt.Errorf("cannot write %q: give one of %s", options.Type, strings.Join(GGMLTypes(), ", "))
		}
		format, _ = quant.ParseType(options.Type)
	}
	if c.IsParakeet() {
		return errOnlyWhisper
	}
	if c.Tensors == nil {
		return errors.New("the model's tensors have been released")
	}
	if c.Tokenizer.Extended() {
		return errors.New("a whisper.cpp file has no place for the tokens that were added to the model")
	}
	out := bufio.NewWriter(w)
	if _, err := out.Write(c.ggmlPreamble(format)); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tensors)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := writeGGMLTensor(out, name, c.Tensors[name], format); err != nil {
			return err
		}
	}
	return out.Flush()
}

// ggmlPreamble returns all that comes before the tensors.
func (c *Checkpoint) ggmlPreamble(format quant.Type) []byte {
	fileType := ggmlTypes[format].file
	if format.BlockLen() > 1 {
		fileType += 1000 * blockVersion
	}
	// Append fails only for a type without a fixed size.
	data, _ := binary.Append([]byte(ggmlMagic), binary.LittleEndian, newGGMLHeader(c.Shape, int32(fileType)))
	data = appendNumbers(data, c.Shape.Bands, audio.MelBins)
	data = append(data, quant.FromFloat32(audio.MelFilters(c.Shape.Bands)).Data...)
	pieces := c.Tokenizer.Special().End
	data = appendNumbers(data, int(pieces))
	for id := range pieces {
		piece := c.Tokenizer.Piece(id)
		data = append(appendNumbers(data, len(piece)), piece...)
	}
	return data
}

// writeGGMLTensor gives a tensor the format and shape that whisper.cpp expects of it.
func writeGGMLTensor(w io.Writer, name string, tensor quant.Tensor, matrices quant.Type) error {
	format := matrices
	switch {
	case len(tensor.Shape) == 1 || strings.HasSuffix(name, "positional_embedding"):
		format = quant.F32
	case len(tensor.Shape) == 3:
		format = quant.F16
	}
	sizes := slices.Clone(tensor.Shape)
	if isConvBias(name) {
		sizes = append(sizes, 1)
	}
	slices.Reverse(sizes)
	head := appendNumbers(nil, len(sizes), len(name), ggmlTypes[format].tensor)
	if _, err := w.Write(append(appendNumbers(head, sizes...), name...)); err != nil {
		return err
	}
	_, err := w.Write(tensor.Convert(format).Data)
	return err
}

func appendNumbers(data []byte, numbers ...int) []byte {
	for _, n := range numbers {
		data = binary.LittleEndian.AppendUint32(data, uint32(n))
	}
	return data
}
