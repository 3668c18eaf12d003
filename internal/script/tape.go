package script

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/x448/float16"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/transcript"
)

// Tape is a source that keeps what is read from it in a temporary file, in half precision.
type Tape struct {
	source cut.Source
	file   *os.File
	bytes  []byte
}

// NewTape returns a Tape, which the caller closes.
func NewTape(source cut.Source) (*Tape, error) {
	file, err := disk.Temp()
	return &Tape{source: source, file: file}, err
}

// Close deletes the file.
func (t *Tape) Close() { _ = t.file.Close() }

func (t *Tape) Read(samples []float32) (int, error) {
	n, err := t.source.Read(samples)
	t.bytes = t.bytes[:0]
	for _, sample := range samples[:n] {
		t.bytes = binary.LittleEndian.AppendUint16(t.bytes, float16.Fromfloat32(sample).Bits())
	}
	if _, err := t.file.Write(t.bytes); err != nil {
		return n, fmt.Errorf("cannot keep the samples in a temporary file: %w", err)
	}
	return n, err
}

// Forcer returns one that plays parts of the tape to a model, which refuses those that it has no room for as invalid.
func (t *Tape) Forcer(timeWords func(ctx context.Context, samples []float32, text string) ([]transcript.Word, error)) Forcer {
	return func(ctx context.Context, start, end float64, text string) ([]transcript.Word, error) {
		first := int64(start * audio.SampleRate)
		bytes := make([]byte, 2*max(int64(end*audio.SampleRate)-first, 0))
		n, err := t.file.ReadAt(bytes, 2*first)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		samples := make([]float32, n/2)
		for i := range samples {
			samples[i] = float16.Frombits(binary.LittleEndian.Uint16(bytes[2*i:])).Float32()
		}
		words, err := timeWords(ctx, samples, text)
		if errors.Is(err, request.ErrInvalid) {
			return nil, nil
		}
		for i := range words {
			words[i].Start, words[i].End = words[i].Start+start, words[i].End+start
		}
		return words, err
	}
}
