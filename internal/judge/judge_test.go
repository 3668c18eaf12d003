package judge_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/judge"
	"github.com/whisper/whisper/internal/scripted"
	"github.com/whisper/whisper/transcript"
)

// reading has the recording's first words, each with focus.
func reading(r *scripted.Recording, count int) judge.Reading {
	read := judge.Reading{Profile: speech.Analyze(r.Samples)}
	for _, w := range r.Words[:count] {
		step := int(math.Round(w.Start * speech.StepsPerSecond))
		read.Words = append(read.Words, word(step, 0.9))
	}
	return read
}

func word(step int, support float64) align.Word {
	return align.Word{Word: transcript.Word{Text: " Word", Probability: 0.9}, First: step, Past: step + scripted.WordSteps, Support: support}
}

func reasons(phrases []judge.Phrase) (all []string) {
	for _, ph := range phrases {
		all = append(all, ph.Discarded+ph.Doubtful)
	}
	return all
}

func TestVerdicts(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 2)
	type want struct {
		reasons     []string
		again, lost int
		hotter      bool
	}
	for name, c := range map[string]struct {
		words, depth int
		confidence   judge.Confidence
		share        float64
		want         want
	}{
		"all was written":               {words: 20, want: want{reasons: []string{""}}},
		"unlikely text":                 {words: 20, confidence: judge.Confidence{Unlikely: true}, want: want{[]string{judge.Unlikely}, 0, 0, true}},
		"a loop is halved":              {words: 20, confidence: judge.Confidence{Repeats: true}, want: want{again: 2}},
		"but not for ever":              {words: 20, depth: 2, confidence: judge.Confidence{Repeats: true}, want: want{[]string{judge.Repeats}, 0, 0, true}},
		"two languages are halved":      {words: 20, share: 0.6, want: want{again: 2}},
		"the rest is tried again":       {words: 10, want: want{reasons: []string{""}, again: 1}},
		"after the last try, it's lost": {words: 1, depth: judge.MaxDepth, want: want{reasons: []string{""}, lost: 1}},
	} {
		read := reading(r, c.words)
		read.Confidence, read.Share = c.confidence, c.share
		v := judge.Review(cut.Piece{Samples: r.Samples, Depth: c.depth}, read)
		if got := (want{reasons(v.Phrases), len(v.Again), len(v.Lost), v.Hotter}); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestPhrasesBreakAtGaps(t *testing.T) {
	r := new(scripted.Recording).Say(scripted.FirstWord, 4).Pause(3).Say(2000, 5)
	if phrases := judge.Phrases(reading(r, 9)); len(phrases) != 2 || len(phrases[0].Words) != 4 {
		t.Errorf("got %+v", phrases)
	}
}

func TestFocusIsRelativeAmongSpeech(t *testing.T) {
	r := judge.Reading{Profile: speech.Analyze(new(scripted.Recording).Play(40).Samples), Confidence: judge.Confidence{Language: 1}}
	// Blurred heads give a long sentence, a short one and an invented one this much support.
	for i, support := range slices.Concat(slices.Repeat([]float64{0.3}, 9), []float64{0.2, 0.05}) {
		r.Words = append(r.Words, word(20*(i+5*max(i-8, 0)), support))
	}
	if got, want := reasons(judge.Phrases(r)), []string{"", judge.Faint, judge.NoSpeech}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// hiss returns bursts of noise, as many as there are syllables, which have no pitch.
func hiss(syllables int) (samples []float32) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range syllables * 4000 {
		samples = append(samples, float32(0.01*random.NormFloat64()*math.Pow(math.Sin(math.Pi*float64(i)/4000), 2)))
	}
	return samples
}

// The figures are turbo's, on these sounds.
func TestAShortTextStandsOnTheModelsBelief(t *testing.T) {
	curt := new(scripted.Recording).Pause(0.5)
	curt.Samples = append(curt.Samples, hiss(1)...)
	cry := new(scripted.Recording).Pause(0.5).Say(scripted.FirstWord, 1)
	for name, c := range map[string]struct {
		sound                                *scripted.Recording
		language, told, probability, support float64
		kept                                 bool
	}{
		"a curt okay":                {curt, 0.99, 0.99, 0.56, 0.82, true},
		"a click":                    {curt, 0.39, 0.39, 0.38, 0.64, false},
		"a laugh":                    {cry, 0.7, 0.7, 0.1, 1, false},
		"a whale":                    {cry, 0.92, 0.92, 0.26, 0.34, false},
		"a subtitler's credit":       {cry, 0.97, 0.001, 0.86, 0.18, false},
		"a word of another language": {cry, 0.97, 0.001, 0.86, 0.85, true},
	} {
		w := word(25, c.support)
		w.Probability = c.probability
		r := judge.Reading{Words: []align.Word{w}, Profile: speech.Analyze(c.sound.Pause(0.5).Samples)}
		r.Language, r.Told = c.language, c.told
		if got := judge.Phrases(r)[0].Discarded; (got == "") != c.kept {
			t.Errorf("%s: the reason to discard it is %q", name, got)
		}
	}
}

func TestKnocksAreNoWhisper(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 1).Pause(1)
	var dull float32
	for _, sample := range hiss(10) {
		dull += 0.02 * (10*sample - dull)
		r.Samples = append(r.Samples, dull)
	}
	r.Pause(1).Talk(2000, 1)
	if v := judge.Review(cut.Piece{Samples: r.Samples}, reading(r, 20)); len(v.Again) != 0 {
		t.Errorf("got the parts %v", v.Again)
	}
}

func TestASkippedWhisperIsTriedAgainAndABreathIsNot(t *testing.T) {
	for syllables, want := range map[int]int{10: 1, 1: 0} {
		r := new(scripted.Recording).Talk(scripted.FirstWord, 1).Pause(1)
		r.Samples = append(r.Samples, hiss(syllables)...)
		r.Pause(1).Talk(2000, 1)
		if v := judge.Review(cut.Piece{Samples: r.Samples}, reading(r, 20)); len(v.Again) != want {
			t.Errorf("%d syllables give the parts %v", syllables, v.Again)
		}
	}
}

func TestAMixOfOtherLanguagesIsHalved(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 4)
	if v := judge.Review(cut.Piece{Samples: r.Samples}, judge.Reading{Profile: speech.Analyze(r.Samples), Rival: 0.5}); len(v.Again) != 2 {
		t.Errorf("got %+v", v)
	}
}

func TestASliverHasNoTimeForThanks(t *testing.T) {
	thank, you := word(0, 1), word(2, 1)
	thank.Past, you.Past = 2, 11
	r := judge.Reading{Words: []align.Word{thank, you}, Profile: speech.Analyze(hiss(1)[:3520])}
	r.Language, r.Told = 0.8, 0.8
	if got := reasons(judge.Phrases(r)); !slices.Equal(got, []string{judge.NoSpeech}) {
		t.Errorf("got %q", got)
	}
}

func TestPlainSpeechThatGotNoWordsAgainIsHalved(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 2)
	read := judge.Reading{Profile: speech.Analyze(r.Samples), Confidence: judge.Confidence{Language: 0.9, Told: 0.9}}
	if v := judge.Review(cut.Piece{Samples: r.Samples, Depth: 1}, read); len(v.Again) != 2 {
		t.Errorf("got %+v", v)
	}
}

func TestAFaintVoiceThatSoundsForeignIsHalved(t *testing.T) {
	r := new(scripted.Recording).Say(scripted.FirstWord, 2).Pause(12).Say(2000, 2)
	for rival, want := range map[float64]int{0.69: 2, 0.3: 0} {
		v := judge.Review(cut.Piece{Samples: r.Samples}, judge.Reading{Profile: speech.Analyze(r.Samples), Rival: rival})
		if len(v.Again) != want {
			t.Errorf("with another language at %v, %v are tried again, want %d", rival, v.Again, want)
		}
	}
}
