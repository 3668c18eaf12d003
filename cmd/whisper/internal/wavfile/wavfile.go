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
)

// HeaderSize is where the samples start.
const HeaderSize = 44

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
	const formatSize, monoPCM, twoBytesOf16Bits = 16, 1<<16 | 1, 16<<16 | 2
	add := binary.LittleEndian.AppendUint32
	header := append(add([]byte("RIFF"), uint32(HeaderSize-8+2*samples)), "WAVEfmt "...)
	for _, field := range []int{formatSize, monoPCM, rate, 2 * rate, twoBytesOf16Bits} {
		header = add(header, uint32(field))
	}
	return add(append(header, "data"...), uint32(2*samples))
}

// AppendSamples appends the bytes that WriteSamples would write.
func AppendSamples(data []byte, samples []float32) []byte {
	for _, sample := range samples {
		data = binary.LittleEndian.AppendUint16(data, uint16(level(sample)))
	}
	return data
}
