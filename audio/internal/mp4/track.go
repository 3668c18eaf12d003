package mp4

import (
	"regexp"
	"sort"
	"strconv"
	"time"

	"github.com/whisper/whisper/audio/internal/media"
)

// sample is where a packet is in the file, and when in the track's own ticks.
type sample struct{ offset, size, ticks int64 }

// edit plays a track from some ticks on, between two times.
type edit struct {
	ticks    int64
	from, to time.Duration
}

// track is a track of sound or pictures, and the place that reading has reached in it.
type track struct {
	id, audio int64 // audio counts from 0, and is -1 for pictures
	perSecond float64
	tables    box
	edits     []edit
	// defaults is the track's trex box, and end the ticks after its last sample so far.
	defaults box
	end      int64

	samples []sample
	// next is the sample to read next for edits[0], and data has the bytes from it on that have been read.
	next int
	data []byte
}

func (t *track) timeOf(ticks int64, e edit) time.Duration {
	return e.from + media.Time(ticks-e.ticks, t.perSecond)
}

// readEdits reads an edit list. In a file of fragments, whose length is open, the last edit has no end.
func (t *track) readEdits(list box, perSecond float64, open bool) error {
	width := list.timeWidth()
	rows := list.rows(2*width + 4)
	if len(rows) > maxEdits*(2*width+4) {
		return media.UnsupportedError("too many edits")
	}
	var at time.Duration
	for ; len(rows) > 0; rows = rows[2*width+4:] {
		length, ticks := media.Time(max(rows.number(0, width), 0), perSecond), rows.number(width, width)
		if width == 4 {
			ticks = int64(int32(ticks))
		}
		end := min(at+length, media.Forever)
		if ticks >= 0 {
			t.edits = append(t.edits, edit{ticks, at, end})
		}
		at = end
	}
	if len(t.edits) == 0 {
		t.edits = []edit{{0, at, at}}
	}
	if last := &t.edits[len(t.edits)-1]; open || len(t.edits) == 1 && last.from == last.to {
		last.to = media.Forever
	}
	if open && len(t.edits) > 1 && t.audio >= 0 {
		return media.UnsupportedError("edits among fragments")
	}
	return nil
}

// gaplessTag is where Apple's encoders give their delay, if not in an edit.
var gaplessTag = regexp.MustCompile(`(?s)iTunSMPB.{4}data.{8} ?[[:xdigit:]]+ 0{4}([0-3][[:xdigit:]]{3}) `)

func (t *track) readDelay(tags box) {
	if match := gaplessTag.FindSubmatch(tags[:min(len(tags), maxTagBytes)]); match != nil && len(t.edits) == 1 && t.edits[0].ticks == 0 {
		t.edits[0].ticks, _ = strconv.ParseInt(string(match[1]), 16, 64)
	}
}

// readTables lists up to a number of samples, and reports whether those are all that the tables count.
func (t *track) readTables(most int64) (whole bool) {
	width, chunks := 4, t.tables.find("stco").rows(4)
	if wide := t.tables.find("co64"); wide != nil {
		width, chunks = 8, wide.rows(8)
	}
	sizes, runs, steps := t.tables.find("stsz"), t.tables.find("stsc").rows(12), t.tables.find("stts").rows(8)
	fixed, count := sizes.number(4, 4), sizes.number(8, 4)
	if most = min(most, count); fixed == 0 {
		most = min(most, int64(len(sizes.from(12))/4))
	}
	t.samples = make([]sample, 0, most)
	var step, stepsLeft int64
	for chunk := range len(chunks) / width {
		for len(runs) > 12 && runs.number(12, 4) <= int64(chunk+1) {
			runs = runs[12:]
		}
		offset := chunks.number(chunk*width, width)
		for range min(runs.number(4, 4), most-int64(len(t.samples))) {
			for ; stepsLeft <= 0 && len(steps) > 0; steps = steps[8:] {
				stepsLeft, step = steps.number(0, 4), int64(int32(steps.number(4, 4)))
			}
			size := fixed
			if fixed == 0 {
				size = sizes.number(12+4*len(t.samples), 4)
			}
			t.samples = append(t.samples, sample{offset, size, t.end})
			offset, t.end, stepsLeft = offset+size, t.end+max(step, 0), stepsLeft-1
		}
	}
	t.startEdit()
	return int64(len(t.samples)) == count
}

// startEdit goes to the first sample of an edit, less those that the decoder must hear before it.
func (t *track) startEdit() {
	const leadIn = 8
	after := sort.Search(len(t.samples), func(i int) bool { return t.samples[i].ticks > t.edits[0].ticks })
	t.next, t.data = max(after-1-leadIn, 0), nil
}

// pending moves on to the next edit if need be, and reports whether there is a sample to read.
// An edit's length is in the movie's ticks, so it ends at the nearest of the track's.
func (t *track) pending() bool {
	for t.next == len(t.samples) || t.time()+media.Time(1, 2*t.perSecond) > t.edits[0].to {
		if len(t.edits) == 1 {
			return false
		}
		t.edits = t.edits[1:]
		t.startEdit()
	}
	return true
}

func (t *track) time() time.Duration { return t.timeOf(t.samples[t.next].ticks, t.edits[0]) }
