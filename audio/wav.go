package audio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
)

const (
	chunkHeaderBytes = 8
	riffHeaderBytes  = 12
	// Writers that cannot go back to fill in a size put 0, or a number from here up.
	leastPlaceholderSize = 0x7fff0000
	// paddingBytes is how much may follow the declared samples without being audio.
	paddingBytes = 512
)

var (
	wavSignature = regexp.MustCompile(`^(RIFF|RIFX|RF64|BW64)`)
	chunkName    = regexp.MustCompile(`^([A-Za-z_][A-Za-z0-9_ ]{3}|\(c\) )$`) // the last is AIFF's
)

func isWAV(head []byte) bool {
	return len(head) >= riffHeaderBytes && wavSignature.Match(head) && string(head[8:riffHeaderBytes]) == "WAVE"
}

// wavDecoder reads a WAV file. It trusts the data chunk's size only if what follows is
// another chunk, another file or the end.
type wavDecoder struct {
	pcmDecoder
	order    binary.ByteOrder
	declared int64 // the data chunk's size
}

func openWAV(in *input, warn *warner) (decoder, error) {
	d := &wavDecoder{pcmDecoder: pcmDecoder{in: in, warn: warn}}
	if err := d.readHeader(); err != nil {
		return nil, fmt.Errorf("WAV: %w", err)
	}
	d.begin()
	return d, nil
}

// begin follows the header.
func (d *wavDecoder) begin() {
	d.in.commit()
	switch remaining := d.in.remaining(); {
	case !d.sizeIsPlaceholder() && remaining < 0:
		d.expect(d.declared)
	case !d.sizeIsPlaceholder():
		d.expect(min(d.declared, remaining))
	default:
		d.expect(remaining)
		d.seams = newSeams(d.in)
	}
}

func (d *wavDecoder) sizeIsPlaceholder() bool {
	return d.declared == 0 || d.declared >= leastPlaceholderSize && d.declared <= math.MaxUint32
}

// readHeader walks the chunks up to the first sample.
func (d *wavDecoder) readHeader() error {
	d.order = binary.LittleEndian
	if d.in.hasPrefix("RIFX") {
		d.order = binary.BigEndian
	}
	d.in.skip(riffHeaderBytes)
	hasFormat, size64 := false, int64(0)
	for {
		name, size, ok := d.peekChunk()
		if !ok {
			return errors.New("the header ends without a data chunk")
		}
		d.in.skip(chunkHeaderBytes)
		body := d.in.peek(int(min(size, formatChunkBytes)))
		switch {
		case name == "data" && !hasFormat:
			return &notBuiltInError{"a WAV file whose samples come before their format"}
		case name == "data":
			if size == math.MaxUint32 && size64 > 0 {
				size = size64
			}
			d.declared, d.left = size, size
			return nil
		case name == "ds64" && len(body) >= 16:
			size64 = int64(d.order.Uint64(body[8:]))
		case name == "fmt ":
			shape, encoding, err := parseWAVFormat(body, d.order)
			if err != nil {
				return err
			}
			d.shape, d.encoding, hasFormat = shape, encoding, true
		}
		if err := d.in.skipHeader(size); err != nil {
			return err
		}
		d.skipPad(size)
	}
}

func (d *wavDecoder) peekChunk() (name string, size int64, ok bool) {
	head := d.in.peek(chunkHeaderBytes)
	if len(head) < chunkHeaderBytes {
		return "", 0, false
	}
	return string(head[:4]), int64(d.order.Uint32(head[4:])), true
}

// skipPad passes the byte that follows a chunk of odd size, which some writers omit.
func (d *wavDecoder) skipPad(size int64) {
	if size%2 == 1 && !chunkName.Match(d.in.peek(4)) {
		d.in.skip(1)
	}
}

func (d *wavDecoder) next() ([]float32, error) {
	for {
		samples, err := d.pcmDecoder.next()
		if !errors.Is(err, io.EOF) {
			return samples, err
		}
		if d.left >= d.frameBytes() {
			if !d.sizeIsPlaceholder() && d.in.failure() == nil {
				d.warn.finalf("at %v, %s", d.now(), cutOff)
			}
			return nil, io.EOF
		}
		if err := d.findMore(); err != nil {
			return nil, err
		}
	}
}

// findMore looks past the declared samples, and returns io.EOF if no more follow.
func (d *wavDecoder) findMore() error {
	rest := bytes.Clone(d.in.peek(int(d.left) + paddingBytes))
	after := rest[min(int(d.left), len(rest)):]
	padded := after[min(int(d.declared%2), len(after)):]
	switch {
	case d.declared > 0 && startsFile(peekPast(d.in.peek, len(rest)-len(padded))):
		d.in.skip(int64(len(rest) - len(padded)))
		return io.EOF
	case d.startsMetadata(after) || d.startsMetadata(padded):
		d.in.skip(d.left)
		d.skipPad(d.declared)
		d.skipChunks()
		return io.EOF
	case len(after) == 0 || len(after) < paddingBytes && d.declared > 0:
		return io.EOF
	case !d.sizeIsPlaceholder():
		d.warn.warnf("the header gives a length of %v, but the audio goes on; reading to the end", d.now())
	}
	d.declared, d.left, d.seams = 0, math.MaxInt64, newSeams(d.in)
	return nil
}

// startsMetadata reports whether data starts a chunk, a tag or a file, and not samples.
func (d *wavDecoder) startsMetadata(data []byte) bool {
	if len(data) < chunkHeaderBytes {
		return false
	}
	tag := string(data[:3])
	return wavSignature.Match(data) || tag == "ID3" || tag == "TAG" ||
		chunkName.Match(data[:4]) && d.order.Uint32(data[4:]) <= maxHeaderBytes
}

// skipChunks passes the chunks after the samples.
func (d *wavDecoder) skipChunks() {
	for !startsFile(d.in.peek) && id3Size(d.in.peek(id3HeaderBytes)) == 0 {
		name, size, ok := d.peekChunk()
		if !ok || !chunkName.MatchString(name) {
			return
		}
		d.in.skip(chunkHeaderBytes + size)
		d.skipPad(size)
	}
}
