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

// Play returns the samples between two times.
func (t *Tape) Play(_ context.Context, start, end float64) ([]float32, error) {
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
	return samples, nil
}
