package vorbis

import (
	"bytes"
	"math"

	"github.com/whisper/whisper/audio/internal/media"
)

// maxValues is the limit on all codebooks' entries times their widths.
const maxValues = 1 << 21

const errHeader = media.UnsupportedError("Vorbis with a damaged or unusual header")

// Setup is what a stream's headers say. Decoders may share it.
type Setup struct {
	Rate, Channels int

	// lines and slopes are for short and long blocks.
	lines  [2]int
	slopes [2][]float32
	modes  []mode
}

type mode struct {
	long    int
	mapping *mapping
}

// mapping says how each channel is coded.
type mapping struct {
	couples [][2]int // magnitude and angle
	groups  []group
	groupOf []int
}

type group struct {
	floor   *floor
	residue *residue
}

// parser reads on after a fault, within the bounds of the fields' widths.
type parser struct {
	bitReader
	bad      bool
	books    []codebook
	floors   []floor
	residues []residue
}

func (p *parser) check(good bool) bool {
	p.bad = p.bad || !good
	return good
}

func pick[T any](p *parser, list []T, index int) *T {
	if !p.check(index < len(list)) {
		index = 0
	}
	return &list[index]
}

// ParseSetup reads the first and the third header. An error is a media.UnsupportedError.
func ParseSetup(identification, setup []byte) (*Setup, error) {
	identification, first := bytes.CutPrefix(identification, []byte("\x01vorbis\x00\x00\x00\x00"))
	setup, third := bytes.CutPrefix(setup, []byte("\x05vorbis"))
	b := bitReader{data: identification}
	s := &Setup{Channels: b.read(8), Rate: b.read(32)}
	b.position += 3 * 32 // bit rates
	s.lines = [2]int{1 << b.read(4) / 2, 1 << b.read(4) / 2}
	if !first || !third || !b.flag() || s.Channels == 0 || s.lines[0] < 32 || s.lines[0] > s.lines[1] || s.lines[1] > 4096 {
		return nil, errHeader
	}
	for long, size := range s.lines {
		for i := range size {
			sine := math.Sin(math.Pi / 2 * (float64(i) + 0.5) / float64(size))
			s.slopes[long] = append(s.slopes[long], float32(math.Sin(math.Pi/2*sine*sine)))
		}
	}
	if !s.parse(&parser{bitReader: bitReader{data: setup}}) {
		return nil, errHeader
	}
	return s, nil
}

func (s *Setup) parse(p *parser) bool {
	budget := maxValues
	p.books = make([]codebook, p.read(8)+1)
	for i := range p.books {
		if !p.books[i].parse(&p.bitReader, &budget) {
			return false
		}
	}
	for range p.read(6) + 1 { // transforms in time, of which there are none
		p.check(p.read(16) == 0)
	}
	p.floors = make([]floor, p.read(6)+1)
	for i := range p.floors {
		p.check(p.read(16) == 1)
		p.floors[i].parse(p)
	}
	p.residues = make([]residue, p.read(6)+1)
	for i := range p.residues {
		p.residues[i].parse(p)
	}
	mappings := make([]mapping, p.read(6)+1)
	for i := range mappings {
		mappings[i].parse(p, s.Channels)
	}
	for range p.read(6) + 1 {
		long := p.read(1)
		p.check(p.read(32) == 0)
		s.modes = append(s.modes, mode{long, pick(p, mappings, p.read(8))})
	}
	return p.flag() && !p.bad
}

func (m *mapping) parse(p *parser, channels int) {
	p.check(p.read(16) == 0)
	groups := 1
	if p.flag() {
		groups += p.read(4)
	}
	if p.flag() {
		for range p.read(8) + 1 {
			magnitude, angle := p.read(widthOf(channels-1)), p.read(widthOf(channels-1))
			p.check(magnitude != angle && max(magnitude, angle) < channels)
			m.couples = append(m.couples, [2]int{magnitude, angle})
		}
	}
	p.check(p.read(2) == 0)
	m.groupOf = make([]int, channels)
	for i := 0; groups > 1 && i < channels; i++ {
		m.groupOf[i] = p.read(4)
		p.check(m.groupOf[i] < groups)
	}
	for range groups {
		p.read(8)
		m.groups = append(m.groups, group{pick(p, p.floors, p.read(8)), pick(p, p.residues, p.read(8))})
	}
}

// readMode returns nil for a packet that is not audio.
func (s *Setup) readMode(b *bitReader) *mode {
	header, number := b.flag(), b.read(widthOf(len(s.modes)-1))
	if header || number >= len(s.modes) || b.over() {
		return nil
	}
	return &s.modes[number]
}

// Half is half of the frames that a packet's block spans, or 0 if it has none. A packet gives the frames
// of its own first half and of the second half of the block before, and the first packet gives none.
func (s *Setup) Half(packet []byte) int {
	if m := s.readMode(&bitReader{data: packet}); m != nil {
		return s.lines[m.long] / 2
	}
	return 0
}
