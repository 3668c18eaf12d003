package audio

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/whisper/whisper/audio/internal/mp4"
	"github.com/whisper/whisper/disk"
)

// extent is the bytes of the file that an input is at, up to any file that is joined to it.
// It is read either in order or by offsets, which in a pipe can go back only a little.
type extent struct {
	ctx context.Context
	in  *input
	// size is -1 in a pipe. base is where the file starts in the input.
	base, size int64
	joined     bool

	stream io.Reader
	// at is the offset that reading in order has reached, and recent the bytes before it.
	at     int64
	recent []byte
}

func newExtent(ctx context.Context, in *input) *extent {
	e := &extent{ctx: ctx, in: in, base: in.offset(), size: -1}
	if in.seeker == nil {
		e.stream = newSeams(in).untilNextFile(ctx)
		return e
	}
	// The file is searched only if the sizes in its headers do not account for all of it.
	size, known := matroskaSize(in.peek(sniffBytes))
	if e.size = in.remaining(); known && size == e.size || isOneMP4(e, e.size) {
		return e
	}
	in.seek(e.base)
	_, _ = io.Copy(io.Discard, newSeams(in).untilNextFile(ctx)) // the next read fails too
	e.size, e.joined, in.atSeam = in.offset()-e.base, in.atSeam, false
	return e
}

func (e *extent) Read(p []byte) (n int, err error) {
	if e.stream == nil {
		n, err = e.ReadAt(p, e.at)
	} else if n, err = e.stream.Read(p); e.in.offset() > maxHeaderBytes {
		e.in.commit()
	}
	e.at += int64(n)
	return n, err
}

func (e *extent) ReadAt(p []byte, offset int64) (n int, err error) {
	if err := e.ctx.Err(); err != nil {
		return 0, err
	}
	if e.stream != nil {
		n, err = e.readStreamAt(p, offset)
	} else if offset < e.size {
		e.in.seek(e.base + offset)
		n, err = io.ReadFull(readerFunc(e.in.take), p[:min(int64(len(p)), e.size-offset)])
	}
	if n < len(p) && (err == nil || errors.Is(err, io.ErrUnexpectedEOF)) {
		err = io.EOF
	}
	return n, err
}

func (e *extent) readStreamAt(p []byte, offset int64) (int, error) {
	if offset > e.at {
		e.recent = e.recent[:0]
		if _, err := io.CopyN(io.Discard, e, offset-e.at); err != nil {
			return 0, err
		}
	}
	if e.at-offset > int64(len(e.recent)) {
		return 0, errors.New("the file's parts are out of order, so it cannot be read from a pipe")
	}
	again := copy(p, e.recent[int64(len(e.recent))-(e.at-offset):])
	n, err := io.ReadFull(e, p[again:])
	if e.recent = append(e.recent, p[again:][max(n-mp4.LookBack, 0):n]...); len(e.recent) > 4*mp4.LookBack {
		e.recent = append(e.recent[:0], e.recent[len(e.recent)-mp4.LookBack:]...)
	}
	return again + n, err
}

// finish puts the input at the next file, or at its end. It returns the file's size.
func (e *extent) finish() int64 {
	if e.stream != nil {
		_, _ = io.Copy(io.Discard, e) // the Reader reports what went wrong
		return e.at
	}
	e.in.seek(e.base + e.size)
	e.in.atSeam = e.joined
	return e.size
}

// copiedDecoder reads a temporary copy of a file that came through a pipe, and may end with its index.
type copiedDecoder struct {
	decoder
	in   *input
	file io.Closer
}

func openCopy(ctx context.Context, in *input, options Options, warn *warner) (decoder, error) {
	in.commit()
	file, err := disk.Spool(ctx, newSeams(in).untilNextFile(ctx))
	if err != nil {
		return nil, fmt.Errorf("copying the input, whose index may come last: %w", err)
	}
	d := &copiedDecoder{file: file}
	if _, err = file.Seek(0, io.SeekStart); err == nil {
		d.in = newInput(ctx, file)
		d.decoder, err = openDecoder(ctx, d.in, options, warn)
	}
	if err != nil {
		_ = file.Close() // only a copy
		return nil, err
	}
	return d, nil
}

func (d *copiedDecoder) next() ([]float32, error) {
	samples, err := d.decoder.next()
	if failure := d.in.failure(); err != nil && failure != nil {
		return nil, failure
	}
	return samples, err
}

func (d *copiedDecoder) skip(seconds int64) int64 {
	if skipper, ok := d.decoder.(skipper); ok {
		return skipper.skip(seconds)
	}
	return 0
}

func (d *copiedDecoder) release() {
	release(d.decoder)
	_ = d.file.Close() // only a copy
}
