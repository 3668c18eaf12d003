package whisper

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/wavheader"
)

// Samples returns audio in memory as a recording, which is a WAV file that is made as it is read.
// The samples must not change until then. Those of several channels are interleaved, and floats run from -1 to 1.
// If they cannot be such audio, or take 4 GiB or more, reading fails.
func Samples[T int16 | float32](samples []T, rate, channels int) io.Reader {
	// Filters and mixers leave floats somewhat past full scale. Those that were never scaled are far past it.
	const loudest = 100
	floats, isFloat := any(samples).([]float32)
	format := wavheader.Format{Tag: wavheader.Integers, Width: 2, Rate: rate, Channels: channels}
	if isFloat {
		format.Tag, format.Width = wavheader.Floats, 4
	}
	size := int64(len(samples)) * int64(format.Width)
	r := &sampleReader[T]{samples: samples}
	wild := slices.IndexFunc(floats, func(x float32) bool { return !(x >= -loudest && x <= loudest) })
	switch err := (audio.Options{Raw: "s16le", Rate: rate, Channels: channels}).Validate(); {
	case rate == 0 || channels == 0:
		r.err = errors.New("samples need a rate and a number of channels")
	case err != nil:
		r.err = err
	case len(samples)%channels != 0:
		r.err = fmt.Errorf("%d samples cannot be shared among %d channels", len(samples), channels)
	case size >= wavheader.Limit:
		r.err = errors.New("the samples are past the limit of 4 GiB: give Run a Source")
	case wild >= 0:
		r.err = fmt.Errorf("sample %d is %g, and not from -1 to 1", wild, floats[wild])
	}
	r.ready.Write(format.For(size))
	return r
}

type sampleReader[T int16 | float32] struct {
	ready   bytes.Buffer
	samples []T
	err     error
}

func (r *sampleReader[T]) Read(data []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	if r.ready.Len() == 0 {
		count := min(len(r.samples), 1<<15)
		_ = binary.Write(&r.ready, binary.LittleEndian, r.samples[:count]) // which cannot fail for numbers and a buffer
		r.samples = r.samples[count:]
	}
	return r.ready.Read(data)
}

func (m *Model) open(ctx context.Context, recording io.Reader) (*audio.Reader, error) {
	if recording == nil {
		return nil, request.Invalidf("there is no recording")
	}
	source, err := audio.Open(ctx, recording, audio.Options{Warn: m.options.Notice})
	return source, blameAudio(err)
}

// audioError matches ErrAudio, and keeps the words of its cause.
type audioError struct{ error }

func (e audioError) Unwrap() []error { return []error{e.error, ErrAudio} }

// blameAudio marks a failure to read audio, unless it is that of the disk or of a context.
func blameAudio(err error) error {
	_, onDisk := errors.AsType[*fs.PathError](err)
	//nolint:errorlint // only a bare EOF is the end
	if err == nil || err == io.EOF || onDisk || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return audioError{err}
}

// blamed is a Source whose errors go through blameAudio.
type blamed struct{ Source }

func (b blamed) Read(samples []float32) (int, error) {
	n, err := b.Source.Read(samples)
	return n, blameAudio(err)
}

func (b blamed) Skip(samples int64) (skipped int64, err error) {
	if source, ok := b.Source.(interface{ Skip(int64) (int64, error) }); ok {
		skipped, err = source.Skip(samples)
	}
	return skipped, blameAudio(err)
}
