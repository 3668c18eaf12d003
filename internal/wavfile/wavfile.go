// Package wavfile writes 16-bit mono WAV files that are whole after every write,
// so that a recording survives a crash and can be read while it grows.
package wavfile

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// HeaderSize is where the samples start.
const HeaderSize = 44

// ErrFull is the error for samples that a WAV file's sizes could not count.
var ErrFull = errors.New("the recording has reached WAV's limit of 4 GiB")

// Writer appends samples to a WAV file.
type Writer struct {
	file io.WriterAt
	rate uint32
	size int64
}

// NewWriter starts an empty file with the given samples a second.
func NewWriter(file io.WriterAt, rate int) (*Writer, error) {
	w := &Writer{file: file, rate: uint32(rate)}
	return w, w.writeHeader()
}

// Write appends whole little-endian 16-bit samples.
func (w *Writer) Write(data []byte) (int, error) {
	if w.size+int64(len(data)) > math.MaxUint32-HeaderSize {
		return 0, ErrFull
	}
	if n, err := w.file.WriteAt(data, HeaderSize+w.size); err != nil {
		return n, err
	}
	w.size += int64(len(data))
	return len(data), w.writeHeader()
}

// WriteSamples appends samples, clipped to the range from -1 to 1.
func (w *Writer) WriteSamples(samples []float32) error {
	data := make([]byte, 0, 2*len(samples))
	for _, sample := range samples {
		level := max(math.MinInt16, min(math.MaxInt16, math.Round(float64(sample)*32768)))
		data = binary.LittleEndian.AppendUint16(data, uint16(int16(level)))
	}
	_, err := w.Write(data)
	return err
}

func (w *Writer) writeHeader() error {
	const pcm, channels, sampleBytes = 1, 1, 2
	order := binary.LittleEndian
	header := order.AppendUint32([]byte("RIFF"), uint32(HeaderSize-8+w.size))
	header = order.AppendUint32(append(header, "WAVEfmt "...), 16)
	header = order.AppendUint16(order.AppendUint16(header, pcm), channels)
	header = order.AppendUint32(order.AppendUint32(header, w.rate), w.rate*sampleBytes)
	header = order.AppendUint16(order.AppendUint16(header, sampleBytes), 8*sampleBytes)
	header = order.AppendUint32(append(header, "data"...), uint32(w.size))
	_, err := w.file.WriteAt(header, 0)
	return err
}
