package audio

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/whisper/whisper/audio/internal/media"
)

// movieTrack puts one track's packets at their times, by the rules of timeline, and decodes them.
type movieTrack struct {
	movie   *movie
	codec   string
	format  *packetFormat
	decoder *packetDecoder

	queue []packet
	begun bool
	// position counts the frames queued. A packet belongs at its time plus offset.
	position, offset int64
	// end is the time at which the last block ended, and last is its From.
	end  int64
	last time.Duration
	// held is a packet whose time jumps. The next one shows whether that time is a stray one.
	held *timedPacket

	// lost is the frames that could not be decoded since the last that could, which wait in after.
	lost         int64
	after, zeros []float32
	heard        bool
}

// timedPacket has the time, in frames, of what is kept of it.
type timedPacket struct {
	packet
	time int64
	// exact says that the packet starts an edit, whose time is not a rounded one.
	exact bool
}

func (t *movieTrack) layout() layout { return t.format.shape }

func (t *movieTrack) frames(length time.Duration) int64 {
	return int64(math.Round(length.Seconds() * float64(t.format.shape.rate)))
}

func (t *movieTrack) split() (packets []packet, err error) {
	for len(t.queue) == 0 && t.movie.err == nil {
		t.movie.advance()
	}
	packets, t.queue = t.queue, nil
	return packets, t.movie.err
}

func (t *movieTrack) add(block media.Block) {
	p, origin := t.format.packet(block.Data), t.movie.origin
	start, frames := t.frames(block.Time-origin), int64(p.frames)
	if block.Follows {
		start = t.end
	}
	delay := min(t.format.delay, p.frames)
	t.format.delay, t.end, t.begun = t.format.delay-delay, start+frames, true
	p.head = int(min(max(t.frames(block.From-origin)-start, int64(delay)), frames))
	p.tail = int(min(max(t.end-t.frames(block.To-origin), t.frames(block.Padding)), frames))
	timed := &timedPacket{packet: p, time: start + int64(p.head)}
	if t.settle(timed); p.kept() == 0 {
		t.queue = append(t.queue, p)
		return
	}
	if timed.exact, t.last = t.position == 0 || block.From != t.last, block.From; t.fits(timed, t.position) {
		t.push(p)
	} else {
		t.held = timed
	}
}

func (t *movieTrack) fits(p *timedPacket, position int64) bool {
	tolerance, late := int64(t.format.shape.rate/10), p.time+t.offset-position
	if p.exact {
		tolerance /= 100
	}
	return max(late, -late) <= tolerance
}

// settle places the packet that is held, if any. The one that follows it may be nil.
func (t *movieTrack) settle(following *timedPacket) {
	p, rate := t.held, int64(t.format.shape.rate)
	if t.held = nil; p == nil {
		return
	}
	switch late := p.time + t.offset - t.position; {
	case following != nil && max(late, -late) > rate/4 && t.fits(following, t.position+int64(p.kept())): // a stray time
	case late > maxGapSeconds*rate || late < -rate && t.position > 0:
		t.offset -= late // another clock has taken over
	case late > 0:
		t.fill(late)
	default:
		p.head += int(min(-late, int64(p.kept())))
	}
	t.push(p.packet)
}

func (t *movieTrack) push(p packet) {
	t.queue, t.position = append(t.queue, p), t.position+int64(p.kept())
}

func (t *movieTrack) fill(frames int64) {
	t.queue, t.position = append(t.queue, gap(t.format.stream, frames, "")...), t.position+frames
}

// keepUp takes a track to be silent that others have left far behind, so that they need not wait for it.
func (t *movieTrack) keepUp(reached time.Duration) {
	rate := int64(t.format.shape.rate)
	least := t.frames(reached) - maxLeadSeconds*rate
	if least-t.position > rate {
		t.settle(nil)
		t.fill(max(least-t.position, 0))
	}
}

func (t *movieTrack) noteDamage(damage string) {
	t.queue = append(t.queue, gap(t.format.stream, 0, damage)...)
}

// next holds back the silence that stands for damage, since much of it at the end is an error.
func (t *movieTrack) next() (samples []float32, err error) {
	shape := t.format.shape
	for t.after == nil {
		if samples, err = t.decoder.next(); err != nil {
			if errors.Is(err, io.EOF) && t == t.movie.chosen[0] && (t.lost > 2*int64(shape.rate) || t.lost > 0 && !t.heard) {
				return nil, &unreadError{fmt.Errorf("the rest of the %s audio is damaged, or of a kind that is not built in", t.codec)}
			}
			if t.lost == 0 {
				return nil, err
			}
			break
		}
		if t.decoder.failed {
			t.lost += int64(len(samples) / shape.channels)
		} else if len(samples) > 0 {
			t.after, t.heard = samples, true
		}
	}
	if t.lost == 0 {
		samples, t.after = t.after, nil
		return samples, nil
	}
	frames := int(min(t.lost, int64(shape.rate)))
	t.lost, t.heard = t.lost-int64(frames), true
	t.zeros = slices.Grow(t.zeros[:0], frames*shape.channels)[:frames*shape.channels]
	clear(t.zeros)
	return t.zeros, nil
}
