package speakers

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/model/voice"
	"github.com/whisper/whisper/transcript"
)

// talk has a reply and changes that the segmenter misses, an overlap, and turns that cross the end of a block.
var talk = []line{{0.5, 9, 1}, {9.4, 9.9, 2}, {10.3, 35, 1}, {35.5, 45, 2}, {44, 70, 3}, {71, 100, 1}}

func sameTurns(got []transcript.Turn, want []line) bool {
	return slices.EqualFunc(got, want, func(g transcript.Turn, w line) bool {
		return math.Abs(g.Start-w.start) < 0.05 && math.Abs(g.End-w.end) < 0.05 && g.Speaker == "Speaker "+string(rune('0'+w.person))
	})
}

func TestTurnsAndWordsFollowTheVoices(t *testing.T) {
	segments := wordsOf(talk...)
	segments[4] = wordsOf(line{45, 70, 3})[0] // Whisper writes one voice of two.
	turns := hear(t, toneNetworks(2), play(100, talk...), 1<<30).Label(segments, Options{})
	if !sameTurns(turns, talk) {
		t.Errorf("turns are %v, want %v", turns, talk)
	}
	want := []string{"Speaker 1", "Speaker 2", "Speaker 1", "Speaker 2", "Speaker 3", "Speaker 1"}
	if got := speakersOf(segments); !slices.Equal(got, want) {
		t.Errorf("the sentences are by %q, want %q", got, want)
	}
}

func TestThreadsAndWritesChangeNothing(t *testing.T) {
	samples := play(100, talk...)
	want := hear(t, toneNetworks(1), samples, 999)
	for threads, atATime := range map[int]int{2: stepSamples, 16: len(samples)} {
		got := hear(t, toneNetworks(threads), samples, atATime)
		if !slices.EqualFunc(got.pieces, want.pieces, func(a, b piece) bool { return a.span == b.span && *a.sound == *b.sound }) {
			t.Errorf("%d threads and writes of %d give other pieces", threads, atATime)
		}
	}
}

func TestSpeechIsHeardToItsEndAtAnyLength(t *testing.T) {
	for _, edge := range []int{voice.WindowSamples, blockSamples, blockWindows * stepSamples, blockSamples + blockWindows*stepSamples} {
		for _, length := range []int{edge - 1, edge, edge + 1} {
			seconds := float64(length) / audio.SampleRate
			all := line{0, seconds, 1}
			turns := hear(t, toneNetworks(1), play(seconds+1, line{0, 99, 1})[:length], length).Label(wordsOf(all), Options{})
			if !sameTurns(turns, []line{all}) || turns[0].End > seconds {
				t.Errorf("%d samples give %v", length, turns)
			}
		}
	}
}

func TestWordsHaveASpeakerWhereNoVoiceIsHeard(t *testing.T) {
	for _, length := range []int{0, 1, voice.FrameField, 3 * audio.SampleRate} {
		for _, value := range []float64{0, math.NaN(), math.Inf(1)} {
			heard, said := hear(t, toneNetworks(1), slices.Repeat([]float32{float32(value)}, length), 1<<30), line{0, 1, 1}
			if turns := heard.Label(nil, Options{}); len(turns) > 0 {
				t.Errorf("%d samples of %v give %v", length, value, turns)
			}
			segments := wordsOf(said)
			if turns := heard.Label(segments, Options{Count: 2}); !sameTurns(turns, []line{said}) || speakersOf(segments)[0] != "Speaker 1" {
				t.Errorf("words on %d samples of %v give %v and %v", length, value, turns, segments)
			}
		}
	}
}

func TestOneWhoOnlyTalksOverAnotherHasTurns(t *testing.T) {
	lines := []line{{1, 20, 1}, {8, 11, 3}}
	heard := hear(t, toneNetworks(1), play(21, lines...), 1<<30)
	if turns := heard.Label(wordsOf(lines[0]), Options{}); !sameTurns(turns, []line{{1, 20, 1}, {8, 11, 2}}) {
		t.Errorf("turns are %v", turns)
	}
	if turns := heard.Label(wordsOf(lines[0]), Options{Count: 1}); !sameTurns(turns, lines[:1]) {
		t.Errorf("with one speaker, turns are %v", turns)
	}
}

func TestASentenceInsideAnOverlapIsTheInterrupters(t *testing.T) {
	heard := hear(t, toneNetworks(1), play(30, line{0, 5, 3}, line{6, 30, 1}, line{12, 13, 3}, line{20, 21, 3}), 1<<30)
	segments := wordsOf(line{0, 5, 3}, line{6, 12, 1}, line{12, 13, 3}, line{13, 30, 1})
	heard.Label(segments, Options{})
	if got := speakersOf(segments); !slices.Equal(got, []string{"Speaker 1", "Speaker 2", "Speaker 1", "Speaker 2"}) {
		t.Errorf("the sentences are by %q", got)
	}
}

func TestFewSamplesAreKept(t *testing.T) {
	l, minute := toneNetworks(1).Listen(t.Context()), play(60, line{0, 60, 1})
	for range 5 {
		if err := l.Write(minute); err != nil || len(l.samples) > 3*blockSamples || len(l.frames)*voice.FrameHop > blockSamples {
			t.Fatalf("%d samples and %d frames are held: %v", len(l.samples), len(l.frames), err)
		}
	}
}

func TestAnEndedContextStopsAListenerThatWaits(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	n := toneNetworks(1)
	n.busy <- struct{}{}
	l := n.Listen(ctx)
	go cancel()
	err := l.Write(play(100))
	if _, last := l.Finish(); !errors.Is(err, context.Canceled) || !errors.Is(last, context.Canceled) {
		t.Errorf("Write gives %v, and Finish %v", err, last)
	}
}

func TestASampleIsKnownByWhoeverSpeaksMost(t *testing.T) {
	n := toneNetworks(1)
	known, err := n.Know(t.Context(), "Ben", play(12, line{0, 1.5, 3}, line{3, 12, 2}))
	if err != nil {
		t.Fatal(err)
	}
	lines := []line{{0, 5, 1}, {6, 11, 2}, {12, 20, 3}}
	segments := wordsOf(lines...)
	hear(t, n, play(21, lines...), 1<<30).Label(segments, Options{Known: []Known{known}})
	if got := speakersOf(segments); !slices.Equal(got, []string{"Speaker 1", "Ben", "Speaker 2"}) {
		t.Errorf("the sentences are by %q", got)
	}
	if _, err := n.Know(t.Context(), "Ben", play(3, line{1, 1.3, 2})); !errors.Is(err, ErrNoSpeech) {
		t.Errorf("a sample of 0.3 s gives %v", err)
	}
}
