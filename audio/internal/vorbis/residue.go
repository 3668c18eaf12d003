package vorbis

import "slices"

// The ways in which a residue's vectors are laid out.
const (
	spread      = 0 // over a partition
	consecutive = 1
	interleaved = 2 // and consecutive, with all channels as one
)

// residue is the fine structure of a spectrum. It is cut into partitions, each of a class that
// names the books whose vectors are added up in eight passes.
type residue struct {
	kind, begin, end, partition int
	chooser                     *codebook
	classes                     [][8]*codebook
}

func (r *residue) parse(p *parser) {
	r.kind, r.begin, r.end, r.partition = p.read(16), p.read(24), p.read(24), p.read(24)+1
	r.classes, r.chooser = make([][8]*codebook, p.read(6)+1), pick(p, p.books, p.read(8))
	p.check(r.kind <= interleaved && r.chooser.width > 0)
	passes := make([]int, len(r.classes))
	for i := range passes {
		if passes[i] = p.read(3); p.flag() {
			passes[i] |= p.read(5) << 3
		}
	}
	for i := range r.classes {
		for pass := range 8 {
			if passes[i]>>pass&1 == 1 {
				book := pick(p, p.books, p.read(8))
				p.check(book.vectors != nil && r.partition%book.width == 0)
				r.classes[i][pass] = book
			}
		}
	}
}

// read adds to spectra of one length, up to the packet's end. It may grow the room for their classes.
func (r *residue) read(b *bitReader, spectra [][]float32, room *[]uint8) {
	count := max(min(r.end, len(spectra[0]))-r.begin, 0) / r.partition
	*room = slices.Grow((*room)[:0], count*len(spectra))
	classes := (*room)[:count*len(spectra)]
	for pass := range 8 {
		for first := 0; first < count; first += r.chooser.width {
			for channel := 0; pass == 0 && channel < len(spectra); channel++ {
				r.readClasses(b, classes[channel*count:][first:count])
			}
			for i := first; i < min(first+r.chooser.width, count); i++ {
				for channel, lines := range spectra {
					book := r.classes[classes[channel*count+i]][pass]
					if book != nil && !r.add(b, book, lines[r.begin+i*r.partition:][:r.partition]) {
						return
					}
				}
			}
		}
	}
}

// readClasses reads one word, whose digits are the classes of the next partitions.
func (r *residue) readClasses(b *bitReader, classes []uint8) {
	word, base := uint32(r.chooser.read(b)), uint32(len(r.classes))
	clear(classes[:min(r.chooser.width, len(classes))])
	for i := r.chooser.width - 1; i >= 0 && word > 0 && base > 1; i, word = i-1, word/base {
		if i < len(classes) {
			classes[i] = uint8(word % base)
		}
	}
}

func (r *residue) add(b *bitReader, book *codebook, lines []float32) bool {
	width := book.width
	end, step, stride := len(lines), width, 1
	if r.kind == spread {
		end, step, stride = len(lines)/width, 1, len(lines)/width
	}
	for at := 0; at < end; at += step {
		entry := book.read(b)
		if b.over() {
			return false
		}
		for i, value := range book.vectors[entry*width:][:width] {
			lines[at+i*stride] += value
		}
	}
	return true
}
