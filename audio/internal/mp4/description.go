package mp4

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"

	"github.com/whisper/whisper/audio/internal/media"
)

var (
	codecNames = map[string]string{
		"ac-3": "ac3", "ec-3": "eac3", "mlpa": "truehd", "dtsc": "dts", "dtsh": "dts", "dtsl": "dts", "dtse": "dts",
		"apac": "apple_apac", "samr": "amr_nb", "sawb": "amr_wb", "fLaC": "flac", ".mp3": "mp3", "enca": "encrypted",
		"sowt": "pcm", "twos": "pcm", "lpcm": "pcm", "ipcm": "pcm", "in24": "pcm", "in32": "pcm", "fl32": "pcm", "alac": "alac",
	}
	// objectNames are the codecs of an elementary stream descriptor.
	objectNames = map[int64]string{0x40: "aac", 0x67: "aac", 0x69: "mp3", 0x6b: "mp3", 0xa5: "ac3", 0xa6: "eac3", 0xa9: "dts"}
	asideRole   = regexp.MustCompile(`^urn:mpeg:dash:role:2011\x00(caption|commentary|description|dub)`)
)

// describe reads what a trak box says of its sound.
func describe(trak box) media.Track {
	header := trak.find("mdia", "mdhd")
	t := media.Track{
		Default:  trak.find("tkhd").number(0, 4)&1 != 0,
		Language: language(header.number(8+3*header.timeWidth(), 2)),
		Title:    strings.Trim(string(trak.find("mdia", "hdlr").from(24)), "\x00") + "\n" + string(trak.find("udta", "name")),
	}
	for name, child := range trak.find("udta").children() {
		t.Aside = t.Aside || name == "kind" && asideRole.Match(child.from(4))
	}
	descriptions := trak.find("mdia", "minf", "stbl", "stsd")
	for name, entry := range descriptions.from(8).children() {
		describeCodec(&t, name, entry)
		break
	}
	const selfContained = 1
	if place := trak.find("mdia", "minf", "dinf", "dref").from(16); len(place) > 0 && place.number(0, 4)&selfContained == 0 {
		t.Codec = "external"
	} else if descriptions.number(4, 4) > 1 {
		t.Codec = "changing"
	}
	t.Codec = cmp.Or(t.Codec, "unknown")
	return t
}

// language unpacks three letters. Lower numbers are QuickTime's own, which start with English.
func language(code int64) string {
	switch {
	case code == 0:
		return "eng"
	case code == 0x7fff:
		return "und"
	case code < 0x400:
		return fmt.Sprint("quicktime", code)
	}
	return string([]byte{byte(code>>10&31 + 0x60), byte(code>>5&31 + 0x60), byte(code&31 + 0x60)})
}

func describeCodec(t *media.Track, name string, entry box) {
	t.Codec, t.Channels = codecNames[name], int(entry.number(16, 2))
	// QuickTime's versions 1 and 2 have more fields. ISO's version 1 does not.
	extras := entry.from(28)
	switch version := entry.number(8, 2); {
	case version == 2:
		t.Channels, extras = int(entry.number(42, 2)), entry.from(64)
	case version == 1 && extras.find("esds") == nil:
		extras = entry.from(44)
	}
	if wave := extras.find("wave"); wave != nil {
		extras = wave
	}
	switch opus := extras.find("dOps"); {
	case name == "mp4a":
		stream := descriptor(extras.find("esds").from(4), 3)
		fields := optional{rest: stream.from(3), flags: stream.number(2, 1)}
		fields.field(0x80, 2, 0)
		fields.rest = fields.rest.from(int(fields.field(0x40, 1, 0)))
		fields.field(0x20, 2, 0)
		decoder := descriptor(fields.rest, 4)
		t.Codec, t.Setup = objectNames[decoder.number(0, 1)], [][]byte{bytes.Clone(descriptor(decoder.from(13), 5))}
	case name == "Opus" && len(opus) >= 11:
		// The fields of Ogg's header, in the other byte order.
		head := binary.LittleEndian.AppendUint16(append([]byte("OpusHead\x01"), opus[1]), uint16(opus.number(2, 2)))
		head = binary.LittleEndian.AppendUint16(append(head, 0, 0, 0, 0), uint16(opus.number(8, 2)))
		t.Codec, t.Setup = "opus", [][]byte{append(head, opus[10])}
	}
}

// descriptor returns the body of the MPEG-4 descriptor that data starts with, if it has the tag.
func descriptor(data box, tag int64) box {
	if data.number(0, 1) != tag {
		return nil
	}
	size, at := 0, 1
	for more := true; more && at <= 4; at++ {
		digit := int(data.number(at, 1))
		size, more = size<<7|digit&0x7f, digit >= 0x80
	}
	data = data.from(at)
	return data[:min(size, len(data))]
}
