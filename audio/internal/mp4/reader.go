// Package mp4 reads the audio packets of MP4, M4A and MOV files (ISO/IEC 14496-12 and QuickTime).
package mp4

import (
	"bytes"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/whisper/whisper/audio/internal/media"
)

// Limits. A file that is past one is unsupported, and a fragment that is past one is damaged.
const (
	maxIndexBytes      = 64 << 20
	maxTracks          = 256
	maxEdits           = 4096
	maxSamples         = 1 << 24 // of audio: 99 hours of AAC at 48 kHz
	maxFragmentSamples = 1 << 20
	maxTagBytes        = 1 << 20 // that are searched for an encoder's delay
)

const errDamagedIndex = media.UnsupportedError("a damaged or unusual index")

var boxName = regexp.MustCompile(`^[ -~]{4}$`)

// Reader is a media.Reader.
type Reader struct {
	source io.ReaderAt
	size   int64
	// at is where the next box of the top level starts. A fragment's unread samples lie between floor and there.
	at, floor int64

	described  []media.Track
	tracks     []*track
	defaults   map[int64]box
	fragmented bool
	listed     bool // the tables of the wanted tracks have been read

	start, duration, reached time.Duration
	cut                      bool
}

// Open reads a file's index. A size of -1 says that the source is a stream, of which the bytes are
// asked for in order if it is made of fragments.
func Open(source io.ReaderAt, size int64) (*Reader, error) {
	r := &Reader{source: source, size: size, start: media.Forever, defaults: map[int64]box{}}
	moov, _, err := r.findBox("moov")
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, media.ErrCutOff):
		return nil, errors.New("the index (moov) is missing or incomplete: the file is cut off, or its recording was not finished")
	case errors.Is(err, media.ErrDamaged):
		return nil, errDamagedIndex
	case err != nil:
		return nil, err
	}
	if err := r.readMovie(moov); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) readMovie(moov box) error {
	header, extension := moov.find("mvhd"), moov.find("mvex")
	perSecond := float64(max(header.afterDates(), 1))
	r.fragmented = extension != nil
	if ticks := header.number(8+2*header.timeWidth(), header.timeWidth()); ticks != math.MaxUint32 { // which is unknown
		r.duration = media.Time(ticks, perSecond)
	}
	for name, trex := range extension.children() {
		if name == "trex" && len(r.defaults) < maxTracks {
			r.defaults[trex.number(4, 4)] = trex
		}
	}
	for name, trak := range moov.children() {
		if name != "trak" {
			continue
		}
		t := &track{
			id: trak.find("tkhd").afterDates(), audio: -1, perSecond: float64(trak.find("mdia", "mdhd").afterDates()),
			tables: trak.find("mdia", "minf", "stbl"),
		}
		if t.defaults = r.defaults[t.id]; t.tables == nil || t.perSecond == 0 || len(r.tracks) == maxTracks {
			return errDamagedIndex
		}
		if handler := trak.find("mdia", "hdlr").from(8); bytes.HasPrefix(handler, []byte("soun")) {
			t.audio, r.described = int64(len(r.described)), append(r.described, describe(trak))
		} else if !bytes.HasPrefix(handler, []byte("vide")) {
			continue
		}
		if err := t.readEdits(trak.find("edts", "elst"), perSecond, r.fragmented); err != nil {
			return err
		}
		if r.tracks = append(r.tracks, t); t.tables.find("stsz").number(8, 4) > 0 {
			r.start = min(r.start, t.edits[0].from)
		}
	}
	if len(r.tracks) == 0 {
		return errDamagedIndex
	}
	if len(r.tracks) == 1 && len(r.described) == 1 && r.described[0].Codec == "aac" {
		r.tracks[0].readDelay(moov.find("udta"))
	}
	return nil
}

// MeasureFragments returns how long the fragments last, or 0 in a stream. It comes before Next.
func (r *Reader) MeasureFragments() (duration time.Duration) {
	if r.size < 0 {
		return 0
	}
	walk := *r
	walk.tracks = nil
	for _, t := range r.tracks {
		copied := *t
		for steps := t.tables.find("stts").rows(8); len(steps) > 0; steps = steps[8:] {
			copied.end += steps.number(0, 4) * steps.number(4, 4)
		}
		walk.tracks = append(walk.tracks, &copied)
	}
	for err := error(nil); err == nil || errors.Is(err, media.ErrDamaged); {
		if err = walk.nextFragment(); err == nil {
			for _, t := range walk.tracks {
				duration = max(duration, t.timeOf(t.end, t.edits[0])-walk.start)
			}
		}
	}
	return duration
}

// Fragmented reports whether the file is made of fragments. No other can be read as a stream.
func (r *Reader) Fragmented() bool { return r.fragmented }

// Tracks implements media.Reader.
func (r *Reader) Tracks() []media.Track { return r.described }

// Start implements media.Reader.
func (r *Reader) Start() time.Duration { return r.start }

// Duration implements media.Reader.
func (r *Reader) Duration() time.Duration { return max(r.duration, 0) }

// Next implements media.Reader. Its first call may return a media.UnsupportedError.
func (r *Reader) Next(wanted []bool) (media.Block, error) {
	if !r.listed {
		if err := r.list(wanted); err != nil {
			return media.Block{}, err
		}
	}
	for {
		// A stream must be read in the order of its bytes. Other files may hold one track after another.
		var first *track
		for _, t := range r.tracks {
			if t.audio >= 0 && wanted[t.audio] && t.pending() && (first == nil ||
				r.fragmented && t.samples[t.next].offset < first.samples[first.next].offset || !r.fragmented && t.time() < first.time()) {
				first = t
			}
		}
		var err error
		if first == nil {
			err = r.nextFragment()
		} else if block, readErr := r.take(first); len(block.Data) > 0 || readErr != nil {
			return block, readErr
		}
		if errors.Is(err, io.EOF) && r.cut {
			err = media.ErrCutOff
		}
		if err != nil {
			return media.Block{}, err
		}
	}
}

func (r *Reader) list(wanted []bool) error {
	r.listed = true
	budget := int64(maxFragmentSamples)
	if !r.fragmented { // a sample has at least a byte
		budget = min(r.size, maxSamples)
	}
	for _, t := range r.tracks {
		if t.audio < 0 || !wanted[t.audio] {
			continue
		}
		if !t.readTables(budget) || t.tables.find("stz2") != nil || r.fragmented && len(t.samples) > 0 && t.samples[0].offset < r.at {
			return errDamagedIndex
		}
		budget -= int64(len(t.samples))
	}
	if r.fragmented && slices.ContainsFunc(r.tracks, func(t *track) bool { return len(t.samples) > 0 }) {
		r.passData()
	}
	return nil
}

// take reads a track's next sample, and with it those that lie straight after it.
func (r *Reader) take(t *track) (media.Block, error) {
	const enough = 32 << 10
	s, e := t.samples[t.next], t.edits[0]
	block := media.Block{Track: int(t.audio), Time: t.time(), From: e.from, To: e.to, Reached: r.reached}
	if !r.fragmented {
		block.Reached = block.Time
	}
	if len(t.edits) == 1 { // the last packet is kept whole, since an edit's length is often rounded
		block.To = media.Forever
	}
	stray := r.fragmented && len(t.data) == 0 && (s.offset < r.floor || s.offset+s.size > r.at)
	if t.next++; s.size > media.MaxPacketBytes || s.offset < 0 || s.offset > endless || stray {
		t.data = nil
		return media.Block{}, media.ErrDamaged
	}
	if len(t.data) == 0 && s.size > 0 {
		size := s.size
		for i := t.next; i < len(t.samples) && t.samples[i].offset == s.offset+size && size+t.samples[i].size <= enough; i++ {
			size += t.samples[i].size
		}
		if r.fragmented {
			size = min(size, r.at-s.offset)
		}
		var err error
		if t.data, err = r.read(s.offset, size); err != nil {
			return media.Block{}, err
		}
		r.floor = s.offset + size
	}
	if int64(len(t.data)) < s.size {
		r.cut, t.data = true, nil
		return media.Block{}, nil
	}
	block.Data, t.data = t.data[:s.size:s.size], t.data[s.size:]
	return block, nil
}

func (r *Reader) nextFragment() error {
	if !r.fragmented {
		return io.EOF
	}
	moof, start, err := r.findBox("moof")
	if errors.Is(err, media.ErrDamaged) {
		r.findFragment(start + 1)
	}
	if err != nil {
		return err
	}
	whole := r.readFragment(moof, start)
	r.reached = media.Forever
	for _, t := range r.tracks {
		if !whole {
			t.samples = nil
		} else if len(t.samples) > 0 {
			r.reached = min(r.reached, t.time())
		}
	}
	if r.passData(); !whole {
		return media.ErrDamaged
	}
	return nil
}
