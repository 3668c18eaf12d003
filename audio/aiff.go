package audio

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
)

// aiffEncodings are the compression types of AIFC. A size of 0 is the header's.
var aiffEncodings = map[string]encoding{
	"none": {bigEndian: true}, "twos": {bigEndian: true}, "sowt": {}, "raw": {bytes: 1},
	"in24": {bytes: 3, bigEndian: true}, "in32": {bytes: 4, bigEndian: true}, "42ni": {bytes: 3}, "23ni": {bytes: 4},
	"fl32": {kind: floatSamples, bytes: 4, bigEndian: true}, "fl64": {kind: floatSamples, bytes: 8, bigEndian: true},
	"alaw": {kind: aLawSamples, bytes: 1}, "ulaw": {kind: muLawSamples, bytes: 1},
}

var errSamplesFirst = errors.New("the samples come before their format")

func isAIFF(head []byte) bool {
	return len(head) >= riffHeaderBytes && string(head[:4]) == "FORM" && (string(head[8:12]) == "AIFF" || string(head[8:12]) == "AIFC")
}

// aiffDecoder reads AIFF and AIFC, whose chunks are those of a big-endian WAV file.
type aiffDecoder struct{ wavDecoder }

func openAIFF(ctx context.Context, in *input, options Options, warn *warner) (decoder, error) {
	d := &aiffDecoder{wavDecoder{pcmDecoder: pcmDecoder{in: in, warn: warn}, order: binary.BigEndian}}
	if err := d.readHeader(); errors.Is(err, errSamplesFirst) {
		in.restart()
		return openCopy(ctx, in, options, warn)
	} else if err != nil {
		return nil, fmt.Errorf("AIFF: %w", err)
	}
	d.begin()
	return d, nil
}

// readHeader walks the chunks up to the first sample.
func (d *aiffDecoder) readHeader() error {
	const formatBytes, soundHeaderBytes = 22, 8
	compressed := string(d.in.peek(riffHeaderBytes)[8:]) == "AIFC"
	d.in.skip(riffHeaderBytes)
	for sound := int64(-1); ; {
		name, size, ok := d.peekChunk()
		if !ok {
			return errors.New("the header ends without a format and a sound chunk")
		}
		if name == "SSND" && d.shape.rate == 0 {
			if d.in.seeker == nil {
				return errSamplesFirst
			}
			sound = d.in.offset()
			d.in.skip(chunkHeaderBytes + size)
			d.skipPad(size)
			continue
		}
		d.in.skip(chunkHeaderBytes)
		switch name {
		case "SSND":
			head := d.in.peek(soundHeaderBytes)
			if len(head) < soundHeaderBytes {
				return errHeaderCutOff
			}
			lead := soundHeaderBytes + int64(d.order.Uint32(head))
			d.declared = max(size-lead, 0)
			d.left = d.declared
			return d.in.skipHeader(lead)
		case "COMM":
			if err := d.parseFormat(d.in.peek(int(min(size, formatBytes))), compressed); err != nil {
				return err
			}
			if sound >= 0 {
				d.in.seek(sound)
				continue
			}
		}
		if sound >= 0 {
			d.in.skip(size)
		} else if err := d.in.skipHeader(size); err != nil {
			return err
		}
		d.skipPad(size)
	}
}

func (d *aiffDecoder) parseFormat(body []byte, compressed bool) error {
	if len(body) < 18 {
		return errHeaderCutOff
	}
	// The rate is a float of 80 bits.
	rate := math.Ldexp(float64(d.order.Uint64(body[10:])), int(d.order.Uint16(body[8:]))-16383-63)
	d.shape = plainLayout(int(math.Round(min(rate, math.MaxInt32))), int(d.order.Uint16(body)))
	if err := d.shape.check(); err != nil {
		return err
	}
	kind, bits := "none", int(d.order.Uint16(body[6:]))
	if compressed && len(body) >= 22 {
		kind = strings.ToLower(strings.TrimSpace(string(body[18:22])))
	}
	var known bool
	if d.encoding, known = aiffEncodings[kind]; !known {
		return &notBuiltInError{fmt.Sprintf("a compressed AIFF file (format %q)", kind)}
	}
	if d.encoding.bytes == 0 {
		d.encoding.bytes, d.encoding.signedByte = (bits+7)/8, bits <= 8
	}
	if !d.encoding.supported() {
		return fmt.Errorf("format %q cannot have %d bits a sample", kind, bits)
	}
	return nil
}

func (d *aiffDecoder) next() ([]float32, error) {
	samples, err := d.wavDecoder.next()
	if errors.Is(err, io.EOF) && d.frames == 0 && d.left >= d.frameBytes() && !d.sizeIsPlaceholder() {
		return nil, &unreadError{errors.New("the file is cut off before its first sample")}
	}
	return samples, err
}
