package audio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// sniffBytes is how much of an input's start tells its format.
const sniffBytes = 512

const (
	mpegVideo       = "an MPEG program or transport stream"
	matroskaName    = "a Matroska or WebM file"
	sphereSignature = "NIST_1A"
)

// signature is bytes at a fixed offset that mark a format.
type signature struct {
	offset int
	bytes  string
	name   string
	// seeks says that the format may keep its index, or its tag, at the end.
	seeks bool
}

// foreignFormats are those that need ffmpeg, for some codecs or for all, and are named when it is
// missing. Others are given to ffmpeg too.
var foreignFormats = []signature{
	{4, "ftypM4A", "an M4A file", true},
	{4, "ftyp", "an MP4, M4A, MOV or 3GP file", true},
	{4, "moov", "a MOV file", true},
	{4, "mdat", "a MOV file", true},
	{4, "wide", "a MOV file", true},
	{0, "caff", "a Core Audio (CAF) file", true},
	{8, "AVI ", "an AVI file", true},
	{8, "AIF", "an AIFF file", true},
	{0, "MAC ", "a Monkey's Audio file", true},
	{0, matroskaSignature, matroskaName, false},
	{0, "\x30\x26\xb2\x75", "a Windows Media file", false},
	{0, "#!AMR", "an AMR file", false},
	{0, "FLV\x01", "a Flash video", false},
	{0, packSignature, mpegVideo, false},
	{0, sphereSignature, "a NIST SPHERE file", false},
	{0, ".snd", "a Sun AU file", false},
	{0, "riff\x2e\x91", "a Wave64 file", false},
	{0, "wvpk", "a WavPack file", true},
	{0, ".RMF", "a RealMedia file", false},
	{0, "\x06\x0e\x2b\x34", "an MXF file", true},
	{1, "dss", "a DSS dictation file", false},
	{0, "\x0b\x77", "an AC-3 file", false},
	{0, "\xff\xf1", "an AAC file", false},
	{0, "\xff\xf9", "an AAC file", false},
	{0, "\xff\xfd", "an MP2 file", false},
	{0, "\xff\xfc", "an MP2 file", false},
	{0, "\xff\xf5", "an MP2 file", false},
}

func foreignFormat(head []byte) (signature, bool) {
	// Text may start with a short signature by chance. A SPHERE file's header really is text.
	if mediaType(head) == "text/plain" && !bytes.HasPrefix(head, []byte(sphereSignature)) {
		return signature{}, false
	}
	for _, format := range foreignFormats {
		if bytes.HasPrefix(head[min(format.offset, len(head)):], []byte(format.bytes)) {
			return format, true
		}
	}
	if isTransportStream(head) {
		return signature{name: mpegVideo}, true
	}
	return signature{}, false
}

func mediaType(head []byte) string {
	kind, _, _ := strings.Cut(http.DetectContentType(head), ";")
	return kind
}

// Recognize reports whether a file that starts with these bytes looks like audio or
// video. Give it the first 4 KiB. Open takes some rare formats that it does not know.
func Recognize(head []byte) bool {
	if bytes.HasPrefix(head, []byte("fLaC")) || bytes.HasPrefix(head, []byte("OggS")) || id3Size(head) > 0 || isWAV(head) {
		return true
	}
	if _, ok := foreignFormat(head); ok {
		return !isStillImage(head)
	}
	first, ok := parseMP3Header(head)
	if ok && len(head) > first.size {
		_, ok = parseMP3Header(head[first.size:])
	}
	return ok || findMP3(peekInto(head)) >= 0
}

// isStillImage tells the pictures that phones keep in the container of MP4.
func isStillImage(head []byte) bool {
	for _, brand := range []string{"ftypheic", "ftypheix", "ftypmif1", "ftypavif"} {
		if bytes.HasPrefix(head[min(4, len(head)):], []byte(brand)) {
			return true
		}
	}
	return false
}

// notBuiltInError is the error for a format that is left to ffmpeg.
type notBuiltInError struct{ what string }

func (e *notBuiltInError) Error() string { return e.what + " is not built in" }

const unknownFormat = "not audio or video in a known format (headerless PCM must be declared as raw)"

func openDecoder(ctx context.Context, in *input, options Options, warn *warner) (decoder, error) {
	var opened decoder
	var err error
	if options.Raw != "" {
		opened = openRaw(in, options, warn)
	} else {
		opened, err = openBuiltIn(ctx, in, options, warn)
	}
	if foreign, ok := errors.AsType[*notBuiltInError](err); ok {
		if in.seeker == nil && in.committed { // the pipe's start is no longer kept
			return nil, errHeaderTooLarge
		}
		return openFFmpeg(ctx, in, foreign.what, options, warn)
	}
	switch opened.(type) {
	case *movie, *copiedDecoder: // these have chosen the track
	default:
		if err == nil && options.Track > 1 {
			return nil, noSuchTrack(options.Track, 1)
		}
	}
	return opened, err
}

var errNoAudio = errors.New("there is no audio track")

func tooManyTracks(tracks int) error {
	return fmt.Errorf("%d audio tracks is past the limit of %d", tracks, maxChannels)
}

func noSuchTrack(track, tracks int) error {
	return fmt.Errorf("there is no audio track %d: the input has %d", track, tracks)
}

func openBuiltIn(ctx context.Context, in *input, options Options, warn *warner) (decoder, error) {
	if len(in.peek(1)) == 0 {
		return nil, errors.New("the input is empty")
	}
	if err := skipID3(in); err != nil {
		return nil, fmt.Errorf("ID3 tag: %w", err)
	}
	in.body = in.offset()
	switch {
	case isWAV(in.peek(riffHeaderBytes)):
		return openWAV(in, warn)
	case in.hasPrefix("fLaC"):
		return openFLAC(in, warn)
	case in.hasPrefix("OggS"):
		return openOgg(in, warn)
	case isAIFF(in.peek(riffHeaderBytes)):
		return openAIFF(ctx, in, options, warn)
	case in.hasPrefix(matroskaSignature):
		return openMatroska(ctx, in, options, warn)
	case isMP4(in.peek(sniffBytes)):
		return openMP4(ctx, in, options, warn)
	}
	if format, ok := foreignFormat(in.peek(sniffBytes)); ok {
		return nil, &notBuiltInError{format.name}
	}
	if offset := findMP3(in.peek); offset >= 0 {
		return openMP3(in, offset, warn), nil
	}
	kind := mediaType(in.peek(sniffBytes))
	if kind != "application/octet-stream" && !strings.HasPrefix(kind, "audio/") && !strings.HasPrefix(kind, "video/") {
		return nil, fmt.Errorf("not audio or video: it looks like %s", kind)
	}
	return nil, &notBuiltInError{}
}

// skipID3 passes the tags at the start, and the zeros that some taggers leave after them.
func skipID3(in *input) error {
	for {
		size := id3Size(in.peek(id3HeaderBytes))
		if size == 0 {
			return nil
		}
		for size > 0 {
			if err := in.skipHeader(size); err != nil {
				return err
			}
			data := in.available(1)
			size = int64(len(data) - len(bytes.TrimLeft(data, "\x00")))
		}
	}
}
