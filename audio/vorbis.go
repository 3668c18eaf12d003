package audio

import (
	"errors"
	"time"

	"github.com/whisper/whisper/audio/internal/media"
	"github.com/whisper/whisper/audio/internal/vorbis"
)

// newVorbisFormat takes the three headers.
func newVorbisFormat(headers [][]byte) (*packetFormat, error) {
	if len(headers) != 3 {
		return nil, media.UnsupportedError("Vorbis without its headers")
	}
	setup, err := vorbis.ParseSetup(headers[0], headers[2])
	if err != nil {
		return nil, err
	}
	shape := plainLayout(setup.Rate, setup.Channels)
	before := 0
	return &packetFormat{
		stream: &stream{shape, &coding{newCodec: func() codec { return limited(vorbis.NewDecoder(setup).Decode) }, leadIn: lastPacket}},
		measure: func(data []byte) (p packet) {
			if half := setup.Half(data); half > 0 {
				if p.data = data; before > 0 {
					p.frames = before + half
				}
				before = half
			}
			return p
		},
	}, shape.check()
}

// vorbisSplitter finds the packets of an Ogg Vorbis file.
type vorbisSplitter struct {
	oggStream
	format *packetFormat
	// first is audio that shares a page with the headers.
	first []packet
	// origin is the granule position of the first packet.
	origin int64
	// surplus is how far the packets so far run past their pages' positions, as where a file was spliced.
	surplus int64
}

func openVorbis(pages oggStream, identification []byte, warn *warner) (decoder, error) {
	s, in := &vorbisSplitter{oggStream: pages}, pages.in
	headers := [][]byte{identification}
	var page oggPage
	for len(headers) < 3 {
		var ok bool
		if page, ok = parseOggPage(in.peek, 0); !ok || page.serial != s.serial {
			return nil, errors.New("the Vorbis header is damaged or cut off")
		}
		headers = append(headers, s.packets.add(page, media.MaxPacketBytes)...)
		if err := in.skipHeader(int64(page.size)); err != nil {
			return nil, err
		}
	}
	var err error
	if s.format, err = newVorbisFormat(headers[:3]); err != nil {
		return nil, notBuiltIn("an Ogg file", err)
	}
	s.ended = page.flags&oggLast != 0
	s.first = s.place(page, headers[3:], false)
	expected := time.Duration(-1)
	if last, ok := lastOggPage(in); ok && last.serial == s.serial {
		for err == nil && s.position < 0 && len(s.first) < 255 { // a capture may join a broadcast late
			var more []packet
			more, err = s.read()
			s.first = append(s.first, more...)
		}
		expected = s.format.shape.duration(max(last.granule-s.origin, 0))
	}
	return newPacketDecoder(in, s, s.format.shape, expected, warn), nil
}

func (s *vorbisSplitter) split() (packets []packet, err error) {
	if packets, s.first = s.first, nil; len(packets) > 0 {
		return packets, nil
	}
	return s.read()
}

func (s *vorbisSplitter) read() ([]packet, error) {
	return s.takePage(s.format, func(page oggPage, lost bool) []packet {
		return s.place(page, s.packets.add(page, media.MaxPacketBytes), lost)
	})
}

// place puts a page's packets on the timeline: it fills a gap before them, and takes
// off the padding at the stream's ends.
func (s *vorbisSplitter) place(page oggPage, data [][]byte, lost bool) (packets []packet) {
	start, rate := page.granule, int64(s.format.shape.rate)
	for _, data := range data {
		if p := s.format.packet(data); p.data != nil {
			packets, start = append(packets, p), start-int64(p.frames)
		}
	}
	if len(packets) == 0 {
		return nil
	}
	var early int64
	if s.position < 0 {
		if s.position, s.origin = max(start, 0), max(start, 0); !s.ended && page.granule > 0 {
			early = max(-start, 0)
		}
	}
	// Some writers are off by a part of a block.
	if missing := start - s.position; missing > rate/10 || missing > 0 && lost {
		if missing < maxGapSeconds*rate {
			packets = append(gap(s.format.stream, missing, missingAudio), packets...)
		} else {
			s.position = start
		}
	}
	for i := range packets {
		p := &packets[i]
		p.head = int(min(early, int64(p.frames)))
		early -= int64(p.head)
		if s.position += int64(p.kept()); s.ended && page.granule > 0 {
			p.tail = int(min(max(s.position-s.surplus-page.granule, 0), int64(p.frames)))
		}
	}
	s.surplus = max(s.position-page.granule, 0)
	return packets
}
