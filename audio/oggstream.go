package audio

import (
	"bytes"
	"errors"
	"io"
)

// oggStream finds the pages of an Ogg file that has one track.
type oggStream struct {
	in      *input
	serial  uint32
	packets oggPackets
	ended   bool
	// position is the granule position of the next packet, or -1 before the first.
	position int64
}

func openOgg(in *input, warn *warner) (decoder, error) {
	page, ok := parseOggPage(in.peek, 0)
	if !ok {
		return nil, errors.New("the first Ogg page is damaged or cut off")
	}
	head, pages := bytes.Clone(page.body), oggStream{in: in, serial: page.serial, packets: oggPackets{sequence: page.sequence + 1}, position: -1}
	in.skip(int64(page.size))
	switch second, ok := parseOggPage(in.peek, 0); {
	case ok && second.flags&oggFirst != 0:
		return nil, &notBuiltInError{"an Ogg file with several tracks"}
	case bytes.HasPrefix(head, []byte("OpusHead")):
		return openOpus(pages, head, warn)
	case bytes.HasPrefix(head, []byte("\x01vorbis")):
		return openVorbis(pages, head, warn)
	}
	return nil, &notBuiltInError{"an Ogg file that is neither Opus nor Vorbis"}
}

// takePage returns the packets that place makes of the next page, or a gap for the damage in its stead.
func (s *oggStream) takePage(format *packetFormat, place func(page oggPage, lost bool) []packet) ([]packet, error) {
	page, lost, damage, err := s.next()
	switch {
	case damage != "":
		return gap(format.stream, 0, damage), err
	case err != nil:
		return nil, err
	case lost:
		s.position = max(s.position, 0)
	}
	defer s.in.skip(int64(page.size))
	return place(page, lost), nil
}

// next returns the page that the input is then at, and whether any were lost before it. In place of a page
// there may be damage to report, or io.EOF, or both.
func (s *oggStream) next() (page oggPage, lost bool, damage string, err error) {
	const signature = "OggS"
	var passed int64
	cut := bytes.HasPrefix([]byte(signature), s.in.peek(len(signature)))
	page, ok := parseOggPage(s.in.peek, 0)
	for cut = cut && page.size == 0; !ok; page, ok = parseOggPage(s.in.peek, 0) {
		if startsFile(s.in.peek) || s.in.skip(1) == 0 {
			if passed > 0 && !s.ended && cut {
				damage = "the file is cut off within a page"
			} else if passed > 0 && !s.ended {
				damage = unreadableEnd(passed)
			}
			return page, false, damage, io.EOF
		}
		passed++
	}
	if page.flags&oggFirst != 0 {
		return page, false, "", io.EOF
	}
	if page.serial != s.serial {
		s.in.skip(int64(page.size))
		return page, false, "a page of a stream that has no header is skipped", nil
	}
	s.ended = page.flags&oggLast != 0
	return page, page.sequence != s.packets.sequence && passed > 0, "", nil
}
