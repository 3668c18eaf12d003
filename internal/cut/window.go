package cut

import (
	"slices"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/audio/speech"
)

// keptLull is what a window keeps of a longer lull. It still ends a phrase, and a word between
// two lulls still stands alone.
const keptLull = 76 * speech.Step

// Window is a stretch of a source, without the middle of its lulls. Its Piece and all parts of
// that have a time of their own, which starts with the source's and stands still where samples are omitted.
type Window struct {
	Piece
	// End is the sample of the source at which the next window starts.
	End int64
}

// splice says that so many samples of the source are omitted before a sample of the window's time.
type splice struct{ at, omitted int64 }

// newWindow returns the window for samples that start at a place. The lulls may reach past them.
func newWindow(samples []float32, start int64, lulls []speech.Lull) Window {
	w := Window{Piece: Piece{Samples: samples, Start: start}, End: start + int64(len(samples))}
	var kept []float32
	from := 0
	for _, lull := range lulls {
		first, past := lull.First, min(lull.Past, len(samples))
		switch {
		case past-first <= keptLull:
			continue
		case past-first == len(samples):
		case first == 0:
			past -= keptLull
		case past == len(samples):
			first += keptLull
		default:
			first, past = first+keptLull/2, past-keptLull/2
		}
		kept, from = append(kept, samples[from:first]...), past
		w.splices = append(w.splices, splice{start + int64(len(kept)), int64(past - first)})
	}
	if w.Spliced() {
		w.Samples = slices.Concat(kept, samples[from:])
	}
	return w
}

// reach returns how many samples with these lulls a window can stand for.
func reach(lulls []speech.Lull) int {
	samples := WindowSamples
	for _, lull := range lulls {
		if lull.First+keptLull <= samples {
			samples += lull.Past - lull.First - keptLull
		}
	}
	return samples
}

// Place returns where a word lies in the source, given its seconds in the window's time, and how many
// splices come before it. A word that reaches over a splice ends or starts there, on the side of its middle.
func (w Window) Place(start, end float64) (sourceStart, sourceEnd float64, splices int) {
	first, past := int64(start*audio.SampleRate+0.5), int64(end*audio.SampleRate+0.5)
	middle := (first + past) / 2
	var omitted int64
	for _, s := range w.splices {
		if s.at > middle {
			past = min(past, s.at)
			break
		}
		first, omitted, splices = max(first, s.at), omitted+s.omitted, splices+1
	}
	return Seconds(first + omitted), Seconds(past + omitted), splices
}
