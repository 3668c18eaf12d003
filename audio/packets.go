package audio

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/whisper/whisper/audio/internal/media"
)

// A run of packets ends at whichever of these it reaches first.
const (
	runSeconds = 10
	runSamples = 1 << 19
)

const (
	maxRunsAhead = 32
	// maxGapSeconds is the longest jump in a stream's own times that is believed.
	maxGapSeconds = 3600
)

// packet is a piece of compressed audio whose length is known without decoding it.
type packet struct {
	stream *stream
	data   []byte // nil for silence
	frames int
	// head and tail are how many of the frames are the encoder's padding.
	head, tail int

	// damage says what is wrong at this place, if anything.
	damage string
}

func (p *packet) kept() int { return max(p.frames-p.head-p.tail, 0) }

// stream is what packets of one layout share.
type stream struct {
	shape layout
	*coding
}

// coding is what packets share that one codec can decode in sequence.
type coding struct {
	newCodec func() codec
	// leadIn returns the end of history that a new codec needs to carry on from it.
	leadIn func(history []packet) []packet
}

// codec decodes one packet after another, filling dst, and leaves data as it is. It may
// panic on damage.
type codec func(dst []float32, data []byte) error

// splitter cuts a container into packets.
type splitter interface {
	// split returns some packets, which may be none, or else an error.
	split() ([]packet, error)
}

// gap returns silence that stands in for lost frames, with the reason.
func gap(in *stream, frames int64, damage string) []packet {
	packets := []packet{{stream: in, damage: damage}}
	for ; frames > 0; frames -= int64(in.shape.rate) {
		packets = append(packets, packet{stream: in, frames: int(min(frames, int64(in.shape.rate)))})
	}
	return packets
}

// packetDecoder decodes every built-in codec. One core decodes these far slower than a
// GPU transcribes them, so the packets are cut into runs that each have a codec of
// their own. A file's runs are decoded side by side. A pipe's packets are decoded as
// they come, in the same runs, and so to the same samples.
type packetDecoder struct {
	splitter splitter
	warn     *warner
	shape    layout
	expected time.Duration // negative if unknown
	parallel bool
	// runsAhead bounds the memory that is held.
	runsAhead int
	// failed says that the last samples stand for a packet that could not be decoded.
	failed bool

	unread []packet
	err    error // the splitter's, which follows unread
	run    *run  // that of the packet last taken
	// Packets that end before skipTo are not decoded.
	taken, skipTo, given time.Duration

	ahead []*run
	ready []decoded
	// lent is the memory of ready.
	lent *[]float32
}

// runMemory passes memory on from one run to another, also of the next file.
var runMemory = sync.Pool{New: func() any { return new([]float32) }}

type decoded struct {
	shape   layout
	samples []float32
	damage  string
	failed  bool
}

func newPacketDecoder(in *input, from splitter, shape layout, expected time.Duration, warn *warner) *packetDecoder {
	in.commit()
	return &packetDecoder{splitter: from, warn: warn, shape: shape, expected: expected, parallel: in.seeker != nil, runsAhead: maxRunsAhead}
}

func (d *packetDecoder) layout() layout                  { return d.shape }
func (d *packetDecoder) duration() (time.Duration, bool) { return d.expected, d.expected >= 0 }

// skip gives silence in place of the runs that end before the given time.
func (d *packetDecoder) skip(seconds int64) int64 {
	d.skipTo = time.Duration(seconds) * time.Second
	return 0
}

func (d *packetDecoder) next() ([]float32, error) {
	if len(d.ready) == 0 {
		if d.parallel {
			d.ready = d.nextRun()
		} else if d.fill() {
			p, _ := d.take()
			d.ready = []decoded{d.run.decode(nil, p)}
		}
		if len(d.ready) == 0 {
			return nil, d.err
		}
	}
	piece := d.ready[0]
	d.ready, d.shape, d.failed = d.ready[1:], piece.shape, piece.failed
	if piece.damage != "" {
		warn := d.warn.warnf
		if d.err != nil && len(d.unread)+len(d.ahead)+len(d.ready) == 0 {
			warn = d.warn.finalf
		}
		warn("at %v, %s", clock(d.given), piece.damage)
	}
	d.given += piece.shape.duration(int64(len(piece.samples) / piece.shape.channels))
	return piece.samples, nil
}

// fill reports whether there is another packet.
func (d *packetDecoder) fill() bool {
	for len(d.unread) == 0 && d.err == nil {
		d.unread, d.err = d.splitter.split()
	}
	return len(d.unread) > 0
}

// take adds the next packet to its run, and reports whether that is now full.
func (d *packetDecoder) take() (p packet, full bool) {
	p, d.unread = d.unread[0], d.unread[1:]
	if d.run == nil || d.run.full() {
		d.run = d.run.following()
	}
	d.run.add(p)
	d.taken += p.stream.shape.duration(int64(p.kept()))
	return p, d.run.full()
}

// nextRun keeps every core supplied with a run, and waits for the oldest.
func (d *packetDecoder) nextRun() []decoded {
	if d.lent != nil {
		runMemory.Put(d.lent)
		d.lent = nil
	}
	for len(d.ahead) <= min(runtime.GOMAXPROCS(0), d.runsAhead) && d.fill() {
		for full := false; !full && d.fill(); {
			_, full = d.take()
		}
		r, skipped := d.run, d.taken < d.skipTo
		r.result = make(chan []decoded, 1)
		d.ahead = append(d.ahead, r)
		go func() { r.result <- r.decodeAll(skipped) }()
	}
	if len(d.ahead) == 0 {
		return nil
	}
	oldest := d.ahead[0]
	pieces := <-oldest.result
	d.ahead, d.lent = slices.Delete(d.ahead, 0, 1), oldest.memory
	return pieces
}

// run is consecutive packets, after those of the run before that lead into them.
type run struct {
	leadIn, packets []packet
	samples         int
	length          time.Duration

	coding *coding
	codec  codec
	// A run that is decoded as a whole has memory for its samples, and a place for the result.
	memory *[]float32
	result chan []decoded
}

func (r *run) add(p packet) {
	r.packets = append(r.packets, p)
	// Empty packets count too, so that a run of them ends.
	r.samples += max(p.frames*p.stream.shape.channels, len(p.data), 64)
	r.length += p.stream.shape.duration(int64(p.frames))
}

func (r *run) full() bool { return r.samples >= runSamples || r.length >= runSeconds*time.Second }

// following starts the run after r, which may be nil.
func (r *run) following() *run {
	if r == nil {
		return &run{}
	}
	return &run{leadIn: r.packets[len(r.packets)-1].stream.leadIn(r.packets)}
}

// decodeAll joins the packets that have one layout and no damage between them.
func (r *run) decodeAll(skipped bool) (pieces []decoded) {
	r.memory = runMemory.Get().(*[]float32)
	all := slices.Grow((*r.memory)[:0], r.samples)
	*r.memory = all
	for _, p := range r.packets {
		if skipped {
			p.data, p.damage, r.leadIn = nil, "", nil
		}
		piece, last := r.decode(all[len(all):], p), len(pieces)-1
		all = all[:len(all)+len(piece.samples)]
		if last >= 0 && piece.shape == pieces[last].shape && piece.damage == "" && !pieces[last].failed {
			pieces[last].samples = all[len(all)-len(piece.samples)-len(pieces[last].samples):]
		} else {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// decode puts a packet's samples at the start of room, if they fit there.
func (r *run) decode(room []float32, p packet) decoded {
	for _, earlier := range r.leadIn {
		_, _ = r.decodeWhole(room, earlier) // its own run reports its damage
	}
	r.leadIn = nil
	piece := decoded{shape: p.stream.shape, damage: p.damage}
	samples, err := r.decodeWhole(room, p)
	if err != nil {
		clear(samples)
		piece.damage, piece.failed = "a damaged frame is replaced by silence", true
	}
	if p.head > 0 {
		copy(samples, samples[p.head*piece.shape.channels:])
	}
	piece.samples = samples[:p.kept()*piece.shape.channels]
	return piece
}

func (r *run) decodeWhole(room []float32, p packet) (samples []float32, err error) {
	size := p.frames * p.stream.shape.channels
	samples = slices.Grow(room[:0], size)[:size]
	clear(samples)
	if p.data == nil {
		return samples, nil
	}
	defer func() {
		if fault := recover(); fault != nil {
			r.coding, err = nil, fmt.Errorf("the codec failed: %v", fault)
		}
	}()
	if p.stream.coding != r.coding {
		r.coding, r.codec = p.stream.coding, p.stream.newCodec()
	}
	return samples, r.codec(samples, p.data)
}

const missingAudio = "missing audio is replaced by silence"

var cutOff = media.ErrCutOff.Error()

func unreadableEnd(bytes int64) string { return fmt.Sprintf("the last %d bytes are not audio", bytes) }
