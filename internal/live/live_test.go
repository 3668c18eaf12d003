package live

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/transcript"
)

func (s *script) follower() *follower {
	f := newFollower(s.decode, Options{Latency: DefaultLatency})
	s.start = f.window.start
	return f
}

func (s *script) wantWords(t *testing.T, got []transcript.Word) {
	t.Helper()
	for i, word := range got {
		if i >= len(s.words) || word.Text != s.words[i].Text {
			t.Fatalf("word %d is %+v", i, word)
		}
		if word.End < word.Start || i > 0 && word.Start < got[i-1].End || word.End < s.words[i].Start || word.Start > s.words[i].End {
			t.Fatalf("%+v is misplaced: it was %+v", word, s.words[i])
		}
	}
	if len(got) != len(s.words) {
		t.Fatalf("got %d words of %d", len(got), len(s.words))
	}
}

func TestAnHourOfSpeechPausesAndMusic(t *testing.T) {
	s := newScript()
	for s.length < 3600 {
		s.speak(80).pause(30).speak(40).play(45).speak(5).pause(3)
	}
	f := s.follower()
	var log Log
	held := 0
	simulate(t, f, s.take, func() float64 { return 0.7 }, func(event Event, now float64) {
		log.Add(event, now)
		held = max(held, cap(f.window.samples)+1000*(cap(f.window.final)+cap(f.tentative)))
	})
	s.wantWords(t, log.Words)
	if s.idlePasses > 0 || held > cut.WindowSamples {
		t.Errorf("%d passes were over silence, and the window grew to %d", s.idlePasses, held)
	}
	for part := range 6 {
		var delays []float64
		for i := part * len(s.words) / 6; i < (part+1)*len(s.words)/6; i++ {
			delays = append(delays, log.final[i]-s.words[i].End)
		}
		slices.Sort(delays)
		median, worst := delays[len(delays)/2], slices.Max(delays)
		if t.Logf("part %d: median delay %.2f s, worst %.2f s", part, median, worst); median > 2 || worst > 5 {
			t.Fail()
		}
	}
}

func TestSlowOrForgetfulModelsLoseNothing(t *testing.T) {
	for name, test := range map[string]struct {
		pass      float64
		mostWords int
	}{"long steps": {8, 0}, "full windows": {100, 0}, "stops early": {0.5, 20}, "stops early in full windows": {100, 30}} {
		t.Run(name, func(t *testing.T) {
			s := newScript().speak(70).pause(40).speak(100).pause(1)
			s.mostWords = test.mostWords
			var log Log
			simulate(t, s.follower(), s.take, func() float64 { return test.pass }, log.Add)
			s.wantWords(t, log.Words)
		})
	}
}

func words(text string) (list []word) {
	for i, field := range strings.Fields(text) {
		at := float64(i)
		list = append(list, word{Word: transcript.Word{Text: " " + field, Start: at, End: at + 1}, Tokens: []int32{int32(i)}, Focus: at + 0.5})
	}
	return list
}

func TestSettled(t *testing.T) {
	now := words("One, two three four five")
	for name, test := range map[string]struct {
		rule   policy
		before string
		want   int
	}{
		"agreement ignores case and punctuation": {policy{agreement: true, patience: 9}, "one Two. tree four", 2},
		"the last word waits":                    {policy{agreement: true, patience: 9}, "one two three four five", 4},
		"attention near the edge waits":          {policy{edge: 2, patience: 9}, "", 3},
		"old words do not wait":                  {policy{agreement: true, patience: 2.5}, "", 2},
	} {
		if got := test.rule.settled(now, words(test.before), 5); got != test.want {
			t.Errorf("%s: %d words are final, want %d", name, got, test.want)
		}
	}
}

func TestALoopIsCutToItsFirstRound(t *testing.T) {
	for text, want := range map[string]int{"so no no no no no n": 2, "and then it is it is it is it is it": 4, "a hahahaha": 1} {
		if got := len(withoutLoop(words(text))); got != want {
			t.Errorf("%q keeps %d words, want %d", text, got, want)
		}
	}
}

func TestAnAdditionToAFinalWordIsAWordOfItsOwn(t *testing.T) {
	w := window{final: words("well then")}
	pass := words("well then, go")
	pass[1].Tokens = []int32{1, 7}
	got := w.newWords(Heard{Words: pass})
	if len(got) != 2 || got[0].Text != "," || !slices.Equal(got[0].Tokens, []int32{7}) || w.final[1].Text != " then" || len(w.prefix()) != 2 {
		t.Errorf("got %+v after %+v", got, w.final)
	}
}

func TestModelFor(t *testing.T) {
	for tiny, want := range map[int]string{1: "turbo", 30: "small", 150: "base", 4000: "base"} {
		if got := ModelFor(time.Duration(tiny)*time.Millisecond, DefaultLatency, false); got != want {
			t.Errorf("with %d ms for tiny: got %s, want %s", tiny, got, want)
		}
	}
	if got := ModelFor(time.Millisecond, DefaultLatency, true); got != "large-v3" {
		t.Errorf("got %s to translate", got)
	}
}

// The tests below run a whole Stream on synctest's clock.

func (s *script) stream(ctx context.Context, pass time.Duration, notice func(string)) *Stream {
	stream := New(ctx, func(ctx context.Context, window Pass) (Heard, error) {
		time.Sleep(pass)
		return s.decode(ctx, window)
	}, Options{Latency: DefaultLatency, Notice: notice})
	s.start = stream.follower.window.start
	return stream
}

// feed writes the script with a wait before each tenth of a second, and returns how long that took.
func (s *script) feed(t *testing.T, stream *Stream, wait time.Duration) time.Duration {
	began := time.Now()
	for samples := s.take(audio.SampleRate / 10); len(samples) > 0; samples = s.take(audio.SampleRate / 10) {
		time.Sleep(wait)
		if err := stream.Write(samples); err != nil {
			t.Error(err)
		}
		stream.backlog.mutex.Lock()
		if len(stream.backlog.held) > heldSamples {
			t.Errorf("the backlog holds %d samples", len(stream.backlog.held))
		}
		stream.backlog.mutex.Unlock()
	}
	return time.Since(began)
}

func collect(t *testing.T, stream *Stream) (log Log) {
	began := time.Now()
	event, err := stream.Next()
	for ; err == nil; event, err = stream.Next() {
		log.Add(event, time.Since(began).Seconds())
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return log
}

func TestAMachineThatCannotKeepUp(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	synctest.Test(t, func(t *testing.T) {
		var notices []string
		s := newScript().speak(240)
		stream := s.stream(t.Context(), time.Minute, func(message string) { notices = append(notices, message) })
		go func() {
			defer stream.Close()
			if took := s.feed(t, stream, time.Second/10); took.Seconds() > s.length+0.1 {
				t.Errorf("a live source of %.1f s was held for %v", s.length, took)
			}
		}()
		s.wantWords(t, collect(t, stream).Words)
		if left, _ := os.ReadDir(temporary); len(notices) != 1 || len(left) > 0 {
			t.Errorf("got the notices %q, and left the files %v", notices, left)
		}
	})
}

func TestInputFasterThanRealTime(t *testing.T) {
	t.Setenv("TMPDIR", "/nonexistent") // a recording waits, and needs no file
	synctest.Test(t, func(t *testing.T) {
		s := newScript().speak(150).pause(60).speak(90)
		stream := s.stream(t.Context(), 2*time.Second, func(message string) { t.Errorf("got the notice %q", message) })
		go func() {
			defer stream.Close()
			s.feed(t, stream, 0)
		}()
		s.wantWords(t, collect(t, stream).Words)
		if stream.follower.passes > 20 {
			t.Errorf("5 minutes took %d passes", stream.follower.passes)
		}
	})
}

func TestAStalledWriterGetsItsWords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript().speak(3).pause(0.3)
		stream := s.stream(t.Context(), time.Second/10, nil)
		go func() {
			defer stream.Close()
			s.feed(t, stream, time.Second/10)
			time.Sleep(time.Hour)
		}()
		log := collect(t, stream)
		if s.wantWords(t, log.Words); slices.Max(log.final) > 10 || stream.follower.passes > 12 {
			t.Errorf("the last word came after %.0f s and %d passes", slices.Max(log.final), stream.follower.passes)
		}
	})
}

func TestFailuresReachBothSides(t *testing.T) {
	broken := errors.New("the device is lost")
	for _, want := range []error{broken, context.Canceled} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			stream := New(ctx, func(context.Context, Pass) (Heard, error) {
				if errors.Is(want, broken) {
					return Heard{}, broken
				}
				cancel()
				return Heard{}, nil
			}, Options{Latency: DefaultLatency})
			written := make(chan error)
			go func() { written <- stream.Write(newScript().speak(200).take(200 * audio.SampleRate)) }()
			if _, err := stream.Next(); !errors.Is(err, want) || !errors.Is(<-written, want) {
				t.Errorf("Next gave %v, and both it and Write should give %v", err, want)
			}
		})
	}
}
