package tune

import "github.com/whisper/whisper/internal/cut"

// joinClips strings short recordings together, into windows such as a long one gives. On their
// own they are mostly padding, and the further steps that they take make the model forget more.
func (t *tuning) joinClips(windows []*window) (joined []*window, err error) {
	for len(windows) > 0 {
		count := t.clipsToTake(windows, windowLengths[len(joined)%len(windowLengths)])
		w := windows[0]
		if count > 1 {
			if w, err = t.join(windows[:count]); err != nil {
				return nil, err
			}
		}
		if w.clip && len(joined) > 0 && joined[len(joined)-1].spoken == w.spoken {
			w.before = joined[len(joined)-1].text()
		}
		joined, windows = append(joined, w), windows[max(count, 1):]
	}
	return joined, nil
}

func (t *tuning) clipsToTake(windows []*window, seconds float64) int {
	room := t.textRoom()
	for i, w := range windows {
		seconds, room = seconds-(w.end-w.start), room-t.countTokens(w.text())-timeTokens*len(w.phrases)
		if !w.clip || w.spoken != windows[0].spoken || seconds < 0 || room < 0 {
			return i
		}
	}
	return len(windows)
}

func (t *tuning) join(clips []*window) (*window, error) {
	w := &window{language: clips[0].language, spoken: clips[0].spoken, clip: true}
	var sound []float32
	for _, clip := range clips {
		samples, err := t.samplesOf(clip)
		if err != nil {
			return nil, err
		}
		for _, p := range clip.phrases {
			w.phrases = append(w.phrases, phrase{w.end + p.start, w.end + p.end, p.text})
		}
		sound = append(sound, samples...)
		w.end = cut.Seconds(len(sound))
	}
	return w, t.shelve(w, sound[:min(len(sound), cut.WindowSamples)])
}
