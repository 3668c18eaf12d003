package audio

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/whisper/whisper/audio/internal/nut"
)

// maxLeadSeconds is how much of one track may wait for another, which is then taken to be silent.
const maxLeadSeconds = 30

// openTracks reads ffmpeg's output. It returns io.EOF if there is none.
func openTracks(output io.Reader, chosen selection, timed bool) (frameSource, *timelines, error) {
	packets, err := nut.NewReader(output)
	if err != nil {
		return nil, nil, err
	}
	if len(packets.Streams) != len(chosen.tracks) {
		return nil, nil, errors.New("ffmpeg's description of the tracks cannot be understood")
	}
	all := &timelines{packets: packets}
	var sources []frameSource
	for i, stream := range packets.Streams {
		shape := plainLayout(stream.Rate, stream.Channels)
		if err := shape.check(); err != nil {
			return nil, nil, err
		}
		if chosen.wide == 0 && withoutCentre.MatchString(chosen.tracks[i].layout) {
			shape.centre = 0
		}
		all.tracks = append(all.tracks, &timeline{all: all, shape: shape, timed: timed, offset: -ffmpegEpoch * int64(shape.rate)})
		sources = append(sources, all.tracks[i])
	}
	switch first := all.tracks[0]; {
	case len(all.tracks) > 1:
		return newParts(sources), all, nil
	case chosen.wide > 0:
		return &narrowed{frameSource: first, shape: plainLayout(first.shape.rate, max(chosen.tracks[0].channels(), 1))}, all, nil
	default:
		return first, all, nil
	}
}

// timelines hands each of ffmpeg's packets to its track.
type timelines struct {
	packets *nut.Reader
	tracks  []*timeline
	err     error
}

// fill reads until a track has a number of packets, and reports whether it has.
func (all *timelines) fill(t *timeline, count int) bool {
	leads := func(other *timeline) bool { return other != t && other.queued > maxLeadSeconds*int64(other.shape.rate) }
	for len(t.queue) < count && all.err == nil && !slices.ContainsFunc(all.tracks, leads) {
		packet, err := all.packets.Next()
		if all.err = err; err != nil {
			if !errors.Is(err, io.EOF) {
				all.err = fmt.Errorf("ffmpeg stopped midway: %w", err)
			}
			break
		}
		owner := all.tracks[packet.Stream]
		frames := len(packet.Data) / 4 / owner.shape.channels
		samples := slices.Grow(owner.spare[:0], frames*owner.shape.channels)[:frames*owner.shape.channels]
		decodeFloats(samples, packet.Data[:4*len(samples)], 4)
		limitFloats(samples)
		owner.queue, owner.spare = append(owner.queue, timedFrames{packet.Time, int64(frames), samples}), nil
		owner.queued += int64(frames)
	}
	return len(t.queue) >= count
}

// unplaced is how long a number of packets that were not decoded would last, beyond the gaps in
// the tracks. If that is most of them, they came after the last one that was.
func (all *timelines) unplaced(packets int) time.Duration {
	first := all.tracks[0]
	missing := first.shape.duration(int64(packets) * first.usual)
	left := missing
	for _, t := range all.tracks {
		left -= t.shape.duration(t.filled)
	}
	if !first.timed || left < missing/2 {
		return 0
	}
	return left
}

// undecoded counts the tracks that have given no packet.
func (all *timelines) undecoded() (count int) {
	for _, t := range all.tracks {
		if t.given == 0 {
			count++
		}
	}
	return count
}

type timedFrames struct {
	time, count int64
	samples     []float32
}

// timeline puts one track's packets at their times: a late start and gaps become silence.
// ffmpeg's own filter for this starts from zero again whenever the format changes.
type timeline struct {
	all   *timelines
	shape layout
	// A stream that is not timed has miscounted times once its packets are not of the usual length.
	timed, miscounted bool
	given, usual      int64

	queue  []timedFrames
	queued int64
	// position counts the frames given. A packet belongs at its time plus offset.
	position, offset int64
	last             int64 // the time of the packet before
	// filled counts the frames of silence that stand for gaps.
	filled       int64
	spare, zeros []float32
}

func (t *timeline) layout() layout { return t.shape }

func (t *timeline) next() ([]float32, error) {
	rate := int64(t.shape.rate)
	if !t.all.fill(t, 1) {
		if t.all.err != nil {
			return nil, t.all.err
		}
		return t.silence(rate / 10), nil
	}
	p := t.queue[0]
	tolerance := rate / 10
	if t.position == 0 {
		tolerance = rate / 1000
	}
	// ffmpeg lets no time go back: it repeats the latest until the packets have caught up.
	// So a time that the next packet repeats was a stray one, as where the rate changes.
	repeats := func(time, before int64) bool { return time-before <= 1 }
	// Packets of another length have been resampled.
	t.miscounted = t.miscounted || !t.timed && t.given >= 2 && p.count != t.usual
	var early int64
	switch late := p.time + t.offset - t.position; {
	case t.miscounted || max(late, -late) <= tolerance || repeats(p.time, t.last):
	case late > 0 && t.all.fill(t, 2) && repeats(t.queue[1].time, p.time):
	case late > maxGapSeconds*rate || late < -rate && t.position > 0:
		t.offset -= late // another clock has taken over
	case late > 0:
		if late > 2*rate { // what is left must still be past the tolerance
			late = rate
		}
		t.filled += late
		return t.silence(late), nil
	default:
		early = min(-late, p.count)
	}
	t.queue, t.queued, t.spare = slices.Delete(t.queue, 0, 1), t.queued-p.count, p.samples
	if t.given++; t.given == 2 { // the first may have lost the encoder's delay
		t.usual = p.count
	}
	t.position, t.last = t.position+p.count-early, p.time
	return p.samples[early*int64(t.shape.channels):], nil
}

func (t *timeline) silence(frames int64) []float32 {
	t.position += frames
	size := int(frames) * t.shape.channels
	t.zeros = slices.Grow(t.zeros[:0], size)[:size]
	clear(t.zeros)
	return t.zeros
}

// narrowed gives a mono or stereo track, which ffmpeg has put in the places of 5.1, in its own
// layout, until there is sound in another place.
type narrowed struct {
	frameSource
	shape layout
}

func (n *narrowed) layout() layout { return n.shape }

func (n *narrowed) next() ([]float32, error) {
	frames, err := n.frameSource.next()
	wide, first := n.frameSource.layout(), 0
	if n.shape.channels == 1 {
		first = wide.centre - 1
	}
	sounds := func(sample float32) bool { return sample != 0 }
	for at := 0; at < len(frames) && n.shape != wide; at += wide.channels {
		frame := frames[at:][:wide.channels]
		if n.shape.channels > 2 || slices.ContainsFunc(frame[:first], sounds) || slices.ContainsFunc(frame[first+n.shape.channels:], sounds) {
			n.shape = wide
		}
	}
	if n.shape == wide {
		return frames, err
	}
	kept := frames[:0]
	for at := first; at < len(frames); at += wide.channels {
		kept = append(kept, frames[at:at+n.shape.channels]...)
	}
	return kept, err
}
