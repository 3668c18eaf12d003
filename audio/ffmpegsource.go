package audio

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync/atomic"

	"github.com/whisper/whisper/disk"
)

// ffmpegSource is one file's bytes, which ffmpeg can be started on more than once.
type ffmpegSource struct {
	format signature
	// file is the input's own, or a copy, if ffmpeg can seek in it. Or else there are chunks.
	file   *os.File
	copied bool
	// named says that ffmpeg is to open file by its name, since Windows has no /dev/stdin.
	named  bool
	chunks chan []byte
	// kept is the chunks that have been fed, until ffmpeg is settled on.
	kept      [][]byte
	keptBytes int
	settled   atomic.Bool
	// head is the first bytes of a file, and joined says that another is known to follow.
	head   []byte
	joined bool
	// seams has been through the file once finish has returned.
	seams *seams
}

func newFFmpegSource(ctx context.Context, in *input) (_ *ffmpegSource, err error) {
	in.restart()
	s := &ffmpegSource{seams: newSeams(in)}
	s.format, _ = foreignFormat(in.peek(sniffBytes))
	seeks := s.format.seeks && !isStreamedMP4(in)
	named := runtime.GOOS == "windows" && in.file != nil && opensByName(in.file)
	if in.file != nil && in.origin == 0 && (runtime.GOOS != "windows" || named || seeks) {
		if s.joined = s.seams.isJoined(ctx); !s.joined {
			s.file, s.named, s.head = in.file, named, bytes.Clone(in.peek(inputBufferBytes))
			in.seek(in.size)
			in.ended = true // wherever ffmpeg leaves the file
			return s, in.failure()
		}
		s.seams = newSeams(in)
	}
	if seeks {
		if s.file, err = disk.Spool(ctx, s.seams.untilNextFile(ctx)); err != nil {
			return nil, fmt.Errorf("copying the input, which ffmpeg must seek in: %w", err)
		}
		s.copied = true
		return s, nil
	}
	s.chunks = make(chan []byte)
	go s.pump(ctx)
	return s, nil
}

// opensByName is false of standard input and of a disk.Temp on Windows, among others.
func opensByName(file *os.File) bool {
	again, err := os.Open(file.Name())
	if err != nil {
		return false
	}
	defer again.Close() //nolint:errcheck // it was not even read
	first, _ := file.Stat()
	second, _ := again.Stat()
	return os.SameFile(first, second) // and false without either
}

// pump has the input to itself until it closes chunks.
func (s *ffmpegSource) pump(ctx context.Context) {
	defer close(s.chunks)
	for data := s.seams.take(); len(data) > 0; data = s.seams.take() {
		select {
		case s.chunks <- bytes.Clone(data):
		case <-ctx.Done():
			return
		}
	}
}

// feed writes the file from its start, until ctx ends or ffmpeg stops reading.
func (s *ffmpegSource) feed(ctx context.Context, pipe io.Writer) {
	for _, chunk := range s.kept {
		if _, err := pipe.Write(chunk); err != nil {
			return
		}
	}
	for {
		select {
		case chunk, more := <-s.chunks:
			if !more {
				return
			}
			s.keep(chunk)
			if _, err := pipe.Write(chunk); err != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

func (s *ffmpegSource) keep(chunk []byte) {
	s.head = append(s.head, chunk[:min(len(chunk), inputBufferBytes-len(s.head))]...)
	if s.keptBytes += len(chunk); s.settled.Load() || s.keptBytes > maxHeaderBytes {
		s.kept = nil
	} else {
		s.kept = append(s.kept, chunk)
	}
}

// finish passes what ffmpeg has left unread, which puts the input at the next file or at its end.
func (s *ffmpegSource) finish() {
	for s.chunks != nil {
		if _, more := <-s.chunks; !more {
			return
		}
	}
}

func (s *ffmpegSource) release() {
	if s.copied {
		_ = s.file.Close() // only a copy
	}
}
