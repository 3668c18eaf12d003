// Package wavfile writes 16-bit mono WAV files that are whole after every write,
// so that a recording survives a crash and can be read while it grows.
package wavfile

import (
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/go-audio/audio"
	"github.com/go-audio/wav"

	"github.com/whisper/whisper/internal/wavheader"
)

// HeaderSize is where the samples start.
const HeaderSize = wavheader.Size

// ErrFull is the error for samples that a WAV file's sizes could not count.
var ErrFull = errors.New("the recording has reached WAV's limit of 4 GiB")

// Writer appends samples to a WAV file.
type Writer struct {
	encoder *wav.Encoder
}

// NewWriter starts an empty file with the given samples a second.
func NewWriter(file io.WriteSeeker, rate int) (*Writer, error) {
	const bits, channels, pcm = 16, 1, 1
	// Given an *os.File as it is, the encoder would wait for the disk after every write.
	w := &Writer{wav.NewEncoder(struct{ io.WriteSeeker }{file}, rate, bits, channels, pcm)}
	return w, w.append(nil)
}

// WritePCM appends whole little-endian 16-bit samples.
func (w *Writer) WritePCM(data []byte) error {
	levels := make([]int, len(data)/2)
	for i := range levels {
		levels[i] = int(int16(binary.LittleEndian.Uint16(data[2*i:])))
	}
	return w.append(levels)
}

// WriteSamples appends samples, clipped to the range from -1 to 1.
func (w *Writer) WriteSamples(samples []float32) error {
	levels := make([]int, len(samples))
	for i, sample := range samples {
		levels[i] = int(level(sample))
	}
	return w.append(levels)
}

func (w *Writer) append(levels []int) error {
	size := max(w.encoder.WrittenBytes, HeaderSize) + 2*len(levels)
	if int64(size) > math.MaxUint32 {
		return ErrFull
	}
	if err := w.encoder.Write(&audio.IntBuffer{Format: &audio.Format{NumChannels: 1}, Data: levels}); err != nil {
		return err
	}
	// Close only rewrites the header's two sizes, but counts them as eight more bytes of the file.
	err := w.encoder.Close()
	w.encoder.WrittenBytes = size
	return err
}

func level(sample float32) int16 {
	return int16(max(math.MinInt16, min(math.MaxInt16, math.Round(float64(sample)*32768))))
}

// Header returns that of a file whose length is known beforehand. AppendSamples makes the rest.
func Header(rate, samples int) []byte {
	return wavheader.Format{Tag: wavheader.Integers, Width: 2, Rate: rate, Channels: 1}.For(2 * int64(samples))
}

// AppendSamples appends the bytes that WriteSamples would write.
func AppendSamples(data []byte, samples []float32) []byte {
	for _, sample := range samples {
		data = binary.LittleEndian.AppendUint16(data, uint16(level(sample)))
	}
	return data
}
