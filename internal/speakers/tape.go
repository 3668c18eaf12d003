package speakers

import (
	"iter"
	"math"
	"slices"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/model/voice"
)

// frameLead is how many samples of a frame's field come before its own.
const frameLead = (voice.FrameField - voice.FrameHop) / 2

// span is the frames from start up to end.
type span struct{ start, end int }

func (s span) length() int { return s.end - s.start }

func (s span) seconds() (start, end float64) {
	at := func(frame int) float64 { return float64(frame*voice.FrameHop+frameLead) / audio.SampleRate }
	return at(s.start), at(s.end)
}

// runs yields the longest spans within s whose frames all pass a test.
func (s span) runs(test func(frame int) bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := s.start; start < s.end; start++ {
			end := start
			for end < s.end && test(end) {
				end++
			}
			if end > start && !yield(span{start, end}) {
				return
			}
			start = end
		}
	}
}

// best returns the first frame of s that has the highest value.
func (s span) best(value func(frame int) float32) int {
	best := s.start
	for i := s.start; i < s.end; i++ {
		if value(i) > value(best) {
			best = i
		}
	}
	return best
}

// frame is what the windows around a moment agree on, and how loud it is.
type frame struct {
	// speech and overlap are sums of probabilities, which weight turns into means.
	weight, speech, overlap float32
	// alone is who speaks alone, from 1 to 3, in the even window and in the odd one. Each window numbers its own.
	alone [2]int8
	// changes counts the windows in which the speaker changes here.
	changes int8
	// dip is how many dB the level lies under the peaks on both sides, and hush under the highest nearby.
	dip, hush float32
}

// tape holds the samples and the frames of a recording from a frame on. Samples never change, so tasks may share them.
type tape struct {
	first   int
	samples []float32
	frames  []frame
	windows int
}

func (t *tape) at(i int) *frame { return &t.frames[i-t.first] }

// end returns the number of samples so far.
func (t *tape) end() int { return t.first*voice.FrameHop + len(t.samples) }

func (t *tape) forget(before int) {
	t.samples, t.frames, t.first = t.samples[(before-t.first)*voice.FrameHop:], t.frames[before-t.first:], before
}

func (t *tape) samplesOf(s span) []float32 {
	return t.samples[(s.start-t.first)*voice.FrameHop+frameLead:][:s.length()*voice.FrameHop]
}

// voices returns how many speak in a frame, up to two.
func (t *tape) voices(i int) int {
	switch f := t.at(i); {
	case f.speech <= sureSpeech*f.weight:
		return 0
	case f.overlap <= sureOverlap*f.weight:
		return 1
	}
	return 2
}

// add takes the segmenter's classes for the next window.
func (t *tape) add(window [][7]float32) {
	start, parity := t.windows*windowStep, t.windows%2
	t.frames = append(t.frames, make([]frame, start+len(window)-t.first-len(t.frames))...)
	t.windows++
	var last, lastAt int
	for i, odds := range window {
		f, weight := t.at(start+i), float32(min(i+1, len(window)-i)+edgeWeight)
		f.weight += weight
		f.speech += weight * (1 - odds[0])
		f.overlap += weight * (odds[4] + odds[5] + odds[6])
		if class := slices.Index(odds[:], slices.Max(odds[:])); class >= 1 && class <= 3 {
			if last != 0 && class != last {
				t.at(start+(lastAt+i+1)/2).changes++
			}
			f.alone[parity], last, lastAt = int8(class), class, i
		}
	}
}

// measure finds the dips and hushes of the frames up to an end.
func (t *tape) measure(end int) {
	levels := make([]float32, end-t.first)
	for i := range levels {
		levels[i] = level(t.samplesOf(span{t.first + i, t.first + i + 1}))
	}
	slow, quick := smoothed(levels, 3), smoothed(levels, 1)
	for i := range levels {
		before, after := slow[max(i-dipReach, 0):i+1], slow[i:min(i+dipReach+1, len(slow))]
		t.frames[i].dip = min(peak(before), peak(after)) - slow[i]
		t.frames[i].hush = peak(quick[max(i-hushReach, 0):min(i+hushReach+1, len(quick))]) - quick[i]
	}
}

// level returns the energy of samples in dB, with the low frequencies of hum and rumble turned down.
func level(samples []float32) float32 {
	energy := float32(1e-12)
	for i, sample := range samples[1:] {
		step := sample - 0.97*samples[i]
		energy += step * step
	}
	return float32(10 * math.Log10(float64(energy)))
}

// peak is several times faster than slices.Max, which minds NaN.
func peak(levels []float32) float32 {
	highest := levels[0]
	for _, level := range levels {
		if level > highest {
			highest = level
		}
	}
	return highest
}

func smoothed(levels []float32, reach int) []float32 {
	out := make([]float32, len(levels))
	for i := range out {
		around := levels[max(i-reach, 0):min(i+reach+1, len(levels))]
		for _, level := range around {
			out[i] += level / float32(len(around))
		}
	}
	return out
}

// bestPause returns the frame in a range that is least likely to cut through a word.
func (t *tape) bestPause(start, end int) int {
	return span{start, end}.best(func(i int) float32 { return t.at(i).dip - 100*t.at(i).speech/t.at(i).weight })
}

// hushes returns the quiet spans that lie next to a pause, and those that are one. The segmenter takes them for speech.
func (t *tape) hushes(within span) (found []span) {
	for run := range within.runs(func(i int) bool { return t.at(i).hush > edgeHush || t.voices(i) == 0 }) {
		if t.voices(run.best(func(i int) float32 { return -float32(t.voices(i)) })) == 0 {
			found = slices.AppendSeq(found, run.runs(func(i int) bool { return t.voices(i) > 0 }))
			continue
		}
		for deep := range run.runs(func(i int) bool { return t.at(i).hush > deepHush }) {
			if deep.length() >= leastHush {
				found = append(found, deep)
			}
		}
	}
	return found
}
