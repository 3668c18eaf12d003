package models

import (
	"bytes"
	"encoding/binary"
	"io"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/whisper/whisper/quant"
)

func relativeError(got, want []float32) float32 {
	vector := func(data []float32) blas32.Vector { return blas32.Vector{N: len(data), Inc: 1, Data: data} }
	blas32.Axpy(-1, vector(want), vector(got))
	return blas32.Nrm2(vector(got)) / blas32.Nrm2(vector(want))
}

func TestGGMLRoundTrip(t *testing.T) {
	source := mustOpen(t, writeFolder(t, smallFiles()))
	// The weights are uniform, so rounding them to n levels errs by about 1/n.
	limits := map[string]float32{"f16": 0, "q8_0": 0.005, "q5_1": 0.04, "q5_0": 0.04, "q4_1": 0.08, "q4_0": 0.08}
	for _, name := range GGMLTypes() {
		format, _ := quant.ParseType(name)
		file := toGGML(t, source, format)
		c := mustOpen(t, write(t, filepath.Join(t.TempDir(), "model.bin"), file))
		if c.Shape != smallShape || c.Tensors[tokenEmbedding].Type != format || c.Tokenizer.Piece(50256) != " 50256" {
			t.Errorf("%s: the model differs", name)
		}
		for tensor, want := range source.Tensors {
			if got := relativeError(c.Tensors[tensor].Float32s(), want.Float32s()); !(got <= limits[name]) {
				t.Errorf("%s: %s is off by %g", name, tensor, got)
			}
		}
		if !bytes.Equal(toGGML(t, c, format), file) {
			t.Errorf("%s: the file changes when it is written again", name)
		}
		if got, want := len(toGGML(t, c, quant.F16)), len(toGGML(t, source, quant.F16)); got != want {
			t.Errorf("%s expands to %d bytes, want %d", name, got, want)
		}
	}
	wantError(t, source.WriteGGML(t.Context(), io.Discard, GGMLOptions{Type: "q6_K"}), "q6_K", "q8_0")
}

func TestBadFiles(t *testing.T) {
	source := mustOpen(t, writeFolder(t, smallFiles()))
	file := toGGML(t, source, quant.Q80)
	tensors := len(source.ggmlPreamble(quant.Q80))
	with := func(at int, number uint32) []byte {
		changed := slices.Clone(file)
		binary.LittleEndian.PutUint32(changed[at:], number)
		return changed
	}
	for cause, data := range map[string][]byte{
		"is empty":                          {},
		"cut off in its header":             file[:20],
		"cut off in its mel filters":        file[:100],
		"cut off in its vocabulary":         file[:tensors-1],
		"cut off: it has 0 of its 74":       file[:tensors],
		"cut off in tensor encoder.posit":   file[:len(file)-1],
		"damaged in its mel filters":        with(48, 1<<31),
		"damaged in the head of a tensor":   with(tensors+12, 1<<30),
		"header does not describe":          with(4, 51865),
		"are of version 1":                  with(44, 1007),
		"are in q2_K":                       with(tensors+8, 10),
		"is not a PyTorch archive":          []byte("PK\x03\x04\x00\x00archive/data.pkl"),
		"is a CTranslate2 (faster-whisper)": []byte("\x06\x00\x00\x00\x0c\x00WhisperSpec\x00"),
		"is a GGUF file":                    []byte("GGUF\x03"),
		"is a web page":                     []byte("<!DOCTYPE html>"),
		"is not a whisper.cpp model":        []byte("RIFF"),
	} {
		refused(t, write(t, filepath.Join(t.TempDir(), "model.bin"), data), cause)
	}
}

func FuzzGGML(f *testing.F) {
	start := must(binary.Append([]byte(ggmlMagic), binary.LittleEndian, newGGMLHeader(smallShape, 2007)))
	start = append(appendNumbers(start, 1, 1, 0, 2, 0, 1), 'a')
	for format, numbers := range ggmlTypes {
		head := append(appendNumbers(slices.Clone(start), 2, 1, numbers.tensor, 256, 1), 'w')
		f.Add(append(head, make([]byte, format.Bytes(256))...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := parseGGML(data); err == nil {
			checkReadable(t, file.tensors)
		}
		if new(Checkpoint).readGGML(data) == nil && len(data) < 1<<20 {
			t.Errorf("%d bytes passed for a model", len(data))
		}
	})
}
