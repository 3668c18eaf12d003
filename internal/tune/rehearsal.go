package tune

import (
	"context"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/samples"
)

// speeds make other voices of the sample's, which is high.
var speeds = [...]float64{0.66, 0.74, 0.82, 0.9, 1, 1.1}

// rehearsal returns windows of what the user's recordings may lack: English, and noise after the start of a language's text.
func (t *tuning) rehearsal(ctx context.Context, listener Listener, language string) (windows []*window, err error) {
	timed, tape, err := align(ctx, listener, Recording{Text: samples.FerryText, Language: "en", Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(samples.Ferry)), nil
	}}, nil)
	if err != nil {
		return nil, err
	}
	defer tape.Close()
	add := func(w *window, sound []float32) error {
		w.rehearsed, windows = true, append(windows, w)
		return t.shelve(w, sound)
	}
	for i, speed := range speeds {
		lengths := []float64{float64(6+i) * speed, 29 * speed, float64(14+2*i) * speed}
		for _, w := range cutWindows(timed, lengths, t.countTokens, t.textRoom()) {
			sound, err := tape.Play(ctx, w.start, w.end)
			if err != nil {
				return nil, err
			}
			for i := range w.phrases {
				w.phrases[i].start, w.phrases[i].end = w.phrases[i].start/speed, w.phrases[i].end/speed
			}
			if err := add(w, atSpeed(sound, speed)); err != nil {
				return nil, err
			}
		}
	}
	random := rand.New(rand.NewPCG(0, 0))
	for _, seconds := range []int{30, 5, 30, 12} {
		if err := add(&window{language: language}, noise(seconds*audio.SampleRate, random)); err != nil {
			return nil, err
		}
	}
	return windows, nil
}

// atSpeed plays samples faster or slower, as a tape does.
func atSpeed(sound []float32, speed float64) []float32 {
	played := make([]float32, min(int(float64(len(sound)-1)/speed), cut.WindowSamples))
	for i := range played {
		at, share := math.Modf(float64(i) * speed)
		played[i] = sound[int(at)]*float32(1-share) + sound[int(at)+1]*float32(share)
	}
	return played
}

// noise returns a hiss or a rumble that swells, over a hum.
func noise(length int, random *rand.Rand) []float32 {
	sound, level := make([]float32, length), 0.0
	dull, swell, hum := math.Sqrt(random.Float64()), 10*random.Float64(), 300+3000*random.Float64()
	for i := range sound {
		level = dull*level + (1-dull)*random.NormFloat64()
		sound[i] = float32(0.05*level*(1.2+math.Sin(swell*cut.Seconds(i))) + 0.01*math.Sin(hum*cut.Seconds(i)))
	}
	return sound
}

// inEnglish returns copies of some windows, with what the model writes for them when it is told that they are English.
// That is mostly a translation, and so far more English than the sample has. Recordings in English need none.
func (t *tuning) inEnglish(ctx context.Context, listener Listener, all []*window) (copies []*window, err error) {
	const most = 200
	windows := slices.DeleteFunc(slices.Clone(all), func(w *window) bool { return w.language == "en" })
	if 2*len(windows) <= len(all) {
		return nil, nil
	}
	for i := range min(most, len(windows)) {
		w := *windows[i*len(windows)/min(most, len(windows))]
		w.language, w.before, w.rehearsed = "en", "", true
		copies = append(copies, &w)
	}
	return copies, eachWindow(ctx, copies, func(ctx context.Context, w *window) error {
		samples, err := t.samplesOf(w)
		if err != nil {
			return err
		}
		heard, err := listener.Transcribe(ctx, samples, w.language)
		w.phrases = []phrase{{0, w.end - w.start, " " + strings.TrimSpace(heard)}}
		return err
	})
}
