package speakers

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/model/voice"
	"github.com/whisper/whisper/transcript"
)

// line is a turn of a made-up person, whose voice is a tone. People count from 1.
type line struct {
	start, end float64
	person     int
}

func pitch(person int) float64 { return 500 + 700*float64(person) }

func play(seconds float64, lines ...line) []float32 {
	samples := make([]float32, int(seconds*audio.SampleRate))
	for _, l := range lines {
		for i := int(l.start * audio.SampleRate); i < min(int(l.end*audio.SampleRate), len(samples)); i++ {
			samples[i] += float32(0.1 * math.Sin(2*math.Pi*pitch(l.person)*float64(i)/audio.SampleRate))
		}
	}
	return samples
}

// toneNetworks know people by their tones. The segmenter tells persons 1 and 2 from the others, but not from each other.
func toneNetworks(threads int) *Networks {
	sounds := func(samples []float32, person int) bool { // by Goertzel's filter
		var last, before float64
		turn := 2 * math.Cos(2*math.Pi*pitch(person)/audio.SampleRate)
		for _, sample := range samples {
			last, before = float64(sample)+turn*last-before, last
		}
		return last*last+before*before-turn*last*before > 40
	}
	classes := func(windows [][]float32) (all [][][7]float32) {
		for _, window := range windows {
			frames := make([][7]float32, voice.WindowFrames)
			for i := range frames {
				own, class := window[i*voice.FrameHop+frameLead:][:voice.FrameHop], 0
				switch low, high := sounds(own, 1) || sounds(own, 2), sounds(own, 3); {
				case low && high:
					class = 4
				case low:
					class = 1
				case high:
					class = 2
				}
				frames[i][class] = 1
			}
			all = append(all, frames)
		}
		return all
	}
	// A print is the mean energy of each band.
	printOf := func(bands []float32) (p [voice.PrintSize]float32) {
		for i, value := range bands {
			p[i%audio.FbankBands] += float32(math.Exp(float64(value) / 2))
		}
		return unit(p)
	}
	return &Networks{classes: classes, print: printOf, busy: make(chan struct{}, threads), ahead: threads}
}

func unit(p [voice.PrintSize]float32) (scaled [voice.PrintSize]float32) {
	addTo(scaled[:], p[:], 1/math.Sqrt(dot(p[:], p[:])))
	return scaled
}

func hear(t *testing.T, n *Networks, samples []float32, atATime int) *Heard {
	t.Helper()
	l := n.Listen(t.Context())
	for part := range slices.Chunk(samples, atATime) {
		if err := l.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	heard, err := l.Finish()
	if err != nil {
		t.Fatal(err)
	}
	return heard
}

// wordsOf gives each line a sentence, with a word each half second.
func wordsOf(lines ...line) (segments []transcript.Segment) {
	for _, l := range lines {
		var words []transcript.Word
		for start := l.start; start < l.end-0.2; start += 0.5 {
			words = append(words, transcript.Word{Text: " word", Start: start, End: min(start+0.5, l.end)})
		}
		words[0].Text = " Word"
		words[len(words)-1].Text += "."
		segments = append(segments, transcript.Segment{Start: l.start, End: l.end, Words: words})
	}
	return segments
}

// speakersOf returns each segment's speaker, or "mixed".
func speakersOf(segments []transcript.Segment) (names []string) {
	for _, s := range segments {
		name := s.Words[0].Speaker
		if slices.ContainsFunc(s.Words, func(w transcript.Word) bool { return w.Speaker != name }) {
			name = "mixed"
		}
		names = append(names, name)
	}
	return names
}

// crowd makes prints as CAM++ does: a voice, and more chance the shorter the phrase.
type crowd struct {
	*rand.Rand
	voices [][voice.PrintSize]float32
	heard  Heard
	lines  []line
}

func newCrowd(people int) *crowd {
	c := &crowd{Rand: rand.New(rand.NewPCG(1, 2))}
	for range people + 1 {
		c.voices = append(c.voices, c.chance())
	}
	return c
}

func (c *crowd) chance() (p [voice.PrintSize]float32) {
	for i := range p {
		p[i] = float32(c.NormFloat64())
	}
	return unit(p)
}

// blend returns a print that has about this cosine with a voice.
func (c *crowd) blend(v [voice.PrintSize]float32, cosine float64) (p [voice.PrintSize]float32) {
	other := c.chance()
	addTo(p[:], v[:], cosine)
	addTo(p[:], other[:], math.Sqrt(1-cosine*cosine))
	return unit(p)
}

// say adds a phrase after a pause.
func (c *crowd) say(person int, seconds float64) {
	s := span{second, second + int(seconds*second)}
	if n := len(c.heard.pieces); n > 0 {
		s = span{c.heard.pieces[n-1].end + s.start, c.heard.pieces[n-1].end + s.end}
	}
	ph := &phrase{span: s, voices: 1, spoken: s.length(), sound: sound{taken: true, print: c.blend(c.voices[person], trust(s.length()))}}
	c.heard.phrases, c.heard.pieces = append(c.heard.phrases, ph), append(c.heard.pieces, piece{span: s, voices: 1, phrase: ph, sound: &ph.sound})
	start, end := s.seconds()
	c.lines = append(c.lines, line{start, end, person})
}

func (c *crowd) know(name string, person int) Known {
	frames := 4 * second
	return Known{name, leaf(&phrase{spoken: frames, sound: sound{print: c.blend(c.voices[person], trust(frames))}})}
}

// label returns the name of each line.
func (c *crowd) label(o Options) []string {
	segments := wordsOf(c.lines...)
	c.heard.Label(segments, o)
	return speakersOf(segments)
}
