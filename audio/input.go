package audio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

const inputBufferBytes = 128 << 10

var errHeaderTooLarge = fmt.Errorf("more than the limit of %d MiB of headers comes before the audio", maxHeaderBytes>>20)

// input is the bytes of a file or a pipe. Until commit it can go back to its start,
// so that ffmpeg can have what a built-in decoder declines.
type input struct {
	buffer *bufio.Reader
	source io.Reader
	// seeker and file are nil if the source is not one. Offsets count from origin.
	seeker io.Seeker
	file   *os.File
	origin int64
	size   int64 // -1 if unknown
	taken  int64 // bytes that have left the source
	body   int64 // where the file starts, after any tags
	// atSeam says that the next bytes are known to start another file.
	atSeam bool
	// replay is what has left a pipe before commit.
	replay    []byte
	committed bool
	err       atomic.Pointer[error]
	ended     bool
}

func newInput(ctx context.Context, source io.Reader) *input {
	in := &input{source: source, size: -1}
	in.buffer = bufio.NewReaderSize(readerFunc(in.take), inputBufferBytes)
	if !in.measure() {
		in.source = interruptible(ctx, source)
	}
	return in
}

// measure finds the size of a source that can seek, and reports whether this one can.
func (in *input) measure() bool {
	seeker, ok := in.source.(io.Seeker)
	if !ok {
		return false
	}
	file, _ := in.source.(*os.File)
	if file != nil {
		if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
			return false
		}
	}
	origin, err := seeker.Seek(0, io.SeekCurrent)
	if err != nil {
		return false
	}
	end, err := seeker.Seek(0, io.SeekEnd)
	if err != nil {
		return false
	}
	in.seeker, in.file, in.origin, in.size = seeker, file, origin, end-origin
	in.seek(0)
	return true
}

func (in *input) take(p []byte) (int, error) {
	if in.ended || in.failure() != nil {
		return 0, io.EOF
	}
	n, err := in.source.Read(p)
	in.taken += int64(n)
	if in.seeker == nil && !in.committed {
		in.replay = append(in.replay, p[:n]...)
	}
	// Decoders see a failure as the end. The Reader reports it in their place.
	if in.ended = err != nil; in.ended && !errors.Is(err, io.EOF) {
		in.err.Store(new(err))
		return n, io.EOF
	}
	return n, err
}

// failure is the source's failure, as opposed to its end. It may be called during another method.
func (in *input) failure() error {
	if err := in.err.Load(); err != nil {
		return *err
	}
	return nil
}

func (in *input) Read(p []byte) (int, error) { return in.buffer.Read(p) }

// peek returns the next n bytes, or fewer at the end. They last until the next call.
func (in *input) peek(n int) []byte {
	data, _ := in.buffer.Peek(n)
	return data
}

// available is like peek, but returns all that has arrived if that is more than n.
func (in *input) available(n int) []byte {
	in.peek(n)
	return in.peek(in.buffer.Buffered())
}

func (in *input) hasPrefix(prefix string) bool { return string(in.peek(len(prefix))) == prefix }

func (in *input) offset() int64 { return in.taken - int64(in.buffer.Buffered()) }

// remaining is how many bytes are left, or -1 if that is unknown.
func (in *input) remaining() int64 {
	if in.size < 0 {
		return -1
	}
	return max(in.size-in.offset(), 0)
}

// skip passes n bytes, or fewer at the end, and returns how many.
func (in *input) skip(n int64) int64 {
	if n <= int64(in.buffer.Buffered()) {
		skipped, _ := in.buffer.Discard(int(n))
		return int64(skipped)
	}
	if in.seeker == nil {
		skipped, _ := io.CopyN(io.Discard, in.buffer, n)
		return skipped
	}
	n = min(n, in.remaining())
	in.seek(in.offset() + n)
	return n
}

// skipHeader is skip for what comes before the audio, which is limited in size.
func (in *input) skipHeader(n int64) error {
	if !in.committed && in.offset()+n > maxHeaderBytes {
		return errHeaderTooLarge
	}
	if in.skip(n) < n {
		return errHeaderCutOff
	}
	return nil
}

func (in *input) seek(offset int64) {
	if _, err := in.seeker.Seek(in.origin+offset, io.SeekStart); err != nil {
		in.err.Store(&err)
	}
	in.taken, in.ended = offset, false
	in.buffer.Reset(readerFunc(in.take))
}

// tail returns up to the last n bytes of a file, or nothing of a pipe. n is at most
// inputBufferBytes.
func (in *input) tail(n int64) []byte {
	if in.seeker == nil {
		return nil
	}
	defer in.seek(in.offset())
	in.seek(max(in.size-n, 0))
	return bytes.Clone(in.peek(int(n)))
}

// commit gives up going back to the start.
func (in *input) commit() { in.committed, in.replay = true, nil }

// restart goes back to the start, for the last time.
func (in *input) restart() {
	defer in.commit()
	if in.atSeam = false; in.seeker != nil {
		in.seek(0)
		return
	}
	if replay := bytes.NewReader(in.replay); in.ended {
		in.source = replay
	} else {
		in.source = io.MultiReader(replay, in.source)
	}
	in.taken, in.ended = 0, false
	in.buffer.Reset(readerFunc(in.take))
}

// startHere makes the bytes that are left an input of their own.
func (in *input) startHere() {
	offset := in.offset()
	in.origin, in.taken = in.origin+offset, in.taken-offset
	in.body, in.committed, in.atSeam = 0, false, false
	if in.seeker != nil {
		in.size -= offset
	} else {
		in.replay = bytes.Clone(in.available(0))
	}
}

type readerFunc func([]byte) (int, error)

func (read readerFunc) Read(p []byte) (int, error) { return read(p) }

// interruptible returns a reader that gives up waiting for source when ctx ends.
func interruptible(ctx context.Context, source io.Reader) io.Reader {
	type result struct {
		n   int
		err error
	}
	// A read that is given up may still write, so it has a buffer of its own.
	buffer, done := make([]byte, inputBufferBytes), make(chan result, 1)
	return readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		go func(size int) {
			n, err := source.Read(buffer[:size])
			done <- result{n, err}
		}(min(len(p), len(buffer)))
		select {
		case read := <-done:
			return copy(p, buffer[:read.n]), read.err
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	})
}

// peekInto is input.peek for bytes that are already in memory.
func peekInto(data []byte) func(int) []byte {
	return func(n int) []byte { return data[:min(n, len(data))] }
}

// peekPast is a peek that starts some bytes further on.
func peekPast(peek func(int) []byte, offset int) func(int) []byte {
	return func(n int) []byte {
		data := peek(offset + n)
		return data[min(offset, len(data)):]
	}
}
