package live

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/whisper/whisper/transcript"
)

// follow sends a script in tenths of a second, with a wait after each, and returns its events. The audio ends a while after the script.
func (s *script) follow(t *testing.T, options Options, wait, linger time.Duration) (events []Event) {
	t.Helper()
	options.Latency = DefaultLatency
	stream := New(t.Context(), s.decode, options)
	s.start = stream.follower.window.start
	go func() {
		defer stream.Close()
		for samples := s.take(1600); len(samples) > 0 && stream.Write(samples) == nil; samples = s.take(1600) {
			time.Sleep(wait)
		}
		time.Sleep(linger)
	}()
	for {
		event, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return events
		} else if err != nil {
			t.Fatal(err)
		}
		events = append(events, event)
	}
}

func TestTurnsEndAtPauses(t *testing.T) {
	for name, test := range map[string]struct {
		wait, linger time.Duration
		tail         float64
		turns        int
	}{
		"live": {wait: time.Second / 10, tail: 4, turns: 3}, "at once": {tail: 4, turns: 3},
		"cut off": {tail: 0.5, turns: 2}, "stalled": {linger: time.Minute, tail: 0.5, turns: 3},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newScript()
			var want, got []int
			for _, pause := range []float64{3, 40, test.tail} {
				want = append(want, len(s.speak(3).pause(1).speak(3).pause(pause).words))
			}
			var words []transcript.Word
			for _, event := range s.follow(t, Options{Pause: 2500 * time.Millisecond}, test.wait, test.linger) {
				if event.Final {
					words = append(words, event.Words...)
				} else if event.EndsTurn {
					got = append(got, len(words))
				}
			}
			if s.wantWords(t, words); !slices.Equal(got, want[:test.turns]) {
				t.Errorf("%s: turns end after the words %v, want %v", name, got, want[:test.turns])
			}
		})
	}
}

func TestCorrectionsSpanEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScript().speak(10).pause(3)
		phrase := strings.TrimSpace(textOf(s.words[1:3]))
		corrector, _ := transcript.NewCorrector([]transcript.Replacement{{From: phrase, To: "mended"}})
		var final, shown string
		for _, event := range s.follow(t, Options{Corrector: corrector}, time.Second/10, 0) {
			if event.Final {
				final += event.Text
			} else if final == "" {
				shown = event.Text
			}
		}
		if want := strings.Replace(textOf(s.words), phrase, "mended", 1); final != want || !strings.HasPrefix(shown, textOf(s.words[:3])) {
			t.Errorf("got %q after the partial %q, want %q", final, shown, want)
		}
	})
}
