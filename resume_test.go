package whisper

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/journal"
	"github.com/whisper/whisper/internal/scripted"
	"github.com/whisper/whisper/transcript"
)

// troubled is a model that needs every kind of second try: some windows lose their ends,
// and some are improbable at temperature 0.
func troubled(held []scripted.Pick, sequence backend.Sequence) []scripted.Pick {
	if len(held) > 40 && held[0].Token%20 == 0 {
		held = held[:30]
	}
	if len(held) > 0 && held[0].Token%30 == 0 && sequence.Temperature < 0.3 {
		for i := range held {
			held[i].LogProb = -1.2
		}
	}
	return scripted.WithTimes(held, sequence)
}

// crashingModel fails once it has been waited for so many times, or never with 0.
// Before each wait, all else does what it can, as it does beside a real device.
func crashingModel(waits int) *scripted.Model {
	return &scripted.Model{Size: 2, Write: troubled, Info: backend.Info{EncoderWindows: 2, StepsPerWait: 40}, OnWait: func() error {
		synctest.Wait()
		if waits--; waits == 0 {
			return errEnough
		}
		return nil
	}}
}

func crashing(t *testing.T, r *scripted.Recording, request Request, waits int) (o output, s *scripted.Model, err error) {
	synctest.Test(t, func(t *testing.T) {
		s = crashingModel(waits)
		o, err = run(t, scriptedModel(t, s), r.Source(), request)
	})
	return o, s, err
}

func expectSame(t *testing.T, got, want output) {
	t.Helper()
	for i := range got.updates {
		got.updates[i].Resumed = false
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the result is not that of a run that was not cut off:\n%.300s\n%.300s", got.Text(), want.Text())
	}
}

// records counts the attempts that a journal has of each piece.
func records(t *testing.T, path string) map[string]int {
	t.Helper()
	counts := map[string]int{}
	content, _ := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, `{"piece"`) {
			counts[line]++
		}
	}
	return counts
}

func TestAligningResumes(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 25)
	text := strings.Replace(r.Text(), r.Words[3].Text+" ", r.Words[3].Text+r.Words[40].Text+" ", 1) // with a word that is not heard
	align := func(resume *Resume, waits int) (timed *transcript.Transcript, encoded int, err error) {
		synctest.Test(t, func(t *testing.T) {
			s := crashingModel(waits)
			timed, err = scriptedModel(t, s).Align(t.Context(), r.Source(), text, Request{Resume: resume})
			encoded = len(s.Encoded)
		})
		return timed, encoded, err
	}
	whole, uncut, err := align(nil, 0)
	must(t, err)
	least := uncut
	for waits := 1; ; waits += 2 {
		resume := &Resume{Dir: t.TempDir()}
		if _, _, err := align(resume, waits); err == nil {
			break
		}
		rest, encoded, err := align(resume, 0)
		must(t, err)
		if least = min(least, encoded); !reflect.DeepEqual(rest, whole) {
			t.Errorf("after a crash at wait %d, the result is not that of a run that was not cut off", waits)
		}
	}
	if 2*least > uncut {
		t.Errorf("even the latest crash left %d of %d windows to encode", least, uncut)
	}
}

func TestResumeRedoesAtMostOneBatch(t *testing.T) {
	r := new(scripted.Recording).Pause(35).Talk(scripted.FirstWord, 5).Talk(scripted.FirstGerman, 30)
	for name, request := range map[string]Request{
		"a vote":       {Offset: 3},
		"one language": {Languages: []string{"de"}, WordTimes: true},
		"multilingual": {Multilingual: true},
		"sequential":   {Prompt: "Ab", Sequential: &Sequential{Clips: []float64{34, 70, 80, 120}}},
	} {
		t.Run(name, func(t *testing.T) {
			request.BestOf = 1
			whole, uncut, err := crashing(t, r, request, 0)
			must(t, err)
			for waits := 1; ; waits++ {
				request.Resume = &Resume{Dir: t.TempDir()}
				_, first, err := crashing(t, r, request, waits)
				if err == nil && waits > 5 {
					break
				} else if !errors.Is(err, errEnough) {
					t.Fatalf("a crash at wait %d gave %v", waits, err)
				}
				rest, second, err := crashing(t, r, request, 0)
				must(t, err)
				expectSame(t, rest, whole)
				if again := len(first.Encoded) + len(second.Encoded) - len(uncut.Encoded); again > 2 {
					t.Errorf("after a crash at wait %d, %d windows were encoded again", waits, again)
				}
				for line, count := range records(t, journalOf(request)) {
					if count > 1 {
						t.Errorf("after a crash at wait %d, an attempt was finished twice: %.100s", waits, line)
					}
				}
			}
		})
	}
}

func TestStoredJournals(t *testing.T) {
	whole, uncut, err := crashing(t, storedRecording, storedRequest, 0)
	must(t, err)
	stored := storedJournal(t)
	for name, c := range map[string]struct {
		journal []byte
		saves   bool
	}{
		"as it was":                {stored, true},
		"a torn record":            {stored[:len(stored)-9], true},
		"zeros at the end":         {append(slices.Clone(stored), make([]byte, 500)...), true},
		"a torn header":            {stored[:5], false},
		"a piece before the start": {bytes.ReplaceAll(stored, []byte(`"extent":{"start":`), []byte(`"extent":{"start":-1`)), false},
		"an unknown language":      {bytes.ReplaceAll(stored, []byte(`"en"`), []byte(`"xx"`)), false},
	} {
		t.Run(name, func(t *testing.T) {
			request := withJournal(t, storedRequest, c.journal)
			got, s, err := crashing(t, storedRecording, request, 0)
			must(t, err)
			if got.Text() != whole.Text() || (len(s.Encoded) < len(uncut.Encoded)) != c.saves {
				t.Errorf("%d of %d windows were encoded, and gave %.200q", len(s.Encoded), len(uncut.Encoded), got.Text())
			}
			got, s, err = crashing(t, storedRecording, request, 0)
			if err != nil || len(s.Encoded) > 0 || !got.updates[len(got.updates)-1].Resumed {
				t.Errorf("the finished journal gives %v, and %d windows to encode", err, len(s.Encoded))
			}
		})
	}
}

func journalOf(r Request) string { return journal.Path(r, "", slices.Values([]string{})) }

// A journal of each released version stays in testdata, and must resume.
var storedRecording, storedRequest = new(scripted.Recording).Talk(scripted.FirstWord, 20), Request{BestOf: 1}

func storedJournal(t testing.TB) []byte {
	t.Helper()
	content, err := os.ReadFile("testdata/journal-1.jsonl")
	must(t, err)
	return content
}

func withJournal(t *testing.T, r Request, content []byte) Request {
	t.Helper()
	r.Resume = &Resume{Dir: t.TempDir()}
	must(t, os.WriteFile(journalOf(r), content, 0o666))
	return r
}

func TestAWindowIsEncodedOnceForAllItsAttempts(t *testing.T) {
	r, s := new(scripted.Recording).Say(1020, 8), &scripted.Model{Write: troubled} // which makes it improbable
	o, err := run(t, scriptedModel(t, s), r.Source(), Request{})
	if r.Expect(t, &o.Transcript); err != nil || len(s.Encoded) != 1 || o.Segments[0].Temperature == 0 {
		t.Errorf("got %v, and the window was encoded %d times", err, len(s.Encoded))
	}
}

func TestResumeAfterTheSourceFailed(t *testing.T) {
	r, m := new(scripted.Recording).Talk(scripted.FirstWord, 5).Talk(scripted.FirstGerman, 30), scriptedModel(t, &scripted.Model{})
	whole, err := run(t, m, r.Source(), Request{WordTimes: true})
	must(t, err)
	for _, share := range []int{5, 2} {
		request := Request{WordTimes: true, Resume: &Resume{Dir: t.TempDir()}}
		if _, err := run(t, m, &scripted.Source{Samples: r.Samples[:len(r.Samples)/share], Err: errEnough}, request); !errors.Is(err, errEnough) {
			t.Fatalf("got %v", err)
		}
		rest, err := run(t, m, r.Source(), request)
		must(t, err)
		expectSame(t, rest, whole)
	}
}

func TestJournalsThatCannotResume(t *testing.T) {
	later := []byte(`{"version":2}` + "\n")
	request := withJournal(t, storedRequest, later)
	_, _, err := crashing(t, storedRecording, request, 0)
	if kept, _ := os.ReadFile(journalOf(request)); err == nil || !strings.Contains(err.Error(), "later version") || !bytes.Equal(kept, later) {
		t.Errorf("a later version gives %v, and leaves %q", err, kept)
	}
	request.Resume = &Resume{Dir: filepath.Join(t.TempDir(), "missing")}
	if _, _, err = crashing(t, storedRecording, request, 0); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a journal that cannot be written gives %v", err)
	}
}

func FuzzJournal(f *testing.F) {
	f.Add([]byte(`{"version":1}
{"piece":{"extent":{"start":0,"samples":32000},"given":"en","language":"en","parts":[{"start":320,"samples":16000,"depth":1}],"retry":{"attempts":1}}}
{"piece":{"extent":{"start":0,"samples":32000},"given":"en","language":"de","segments":[{"words":[{"word":"a"}]}]}}
{"window":{"position":1,"next":{"sample":16000,"language":"en","clip":0,"history":[7]}}}
`), false)
	r, m := new(scripted.Recording).Say(scripted.FirstWord, 5), scriptedModel(f, &scripted.Model{Write: scripted.WithTimes})
	f.Fuzz(func(t *testing.T, content []byte, sequential bool) {
		request := storedRequest
		if sequential {
			request.Sequential = &Sequential{}
		}
		request = withJournal(t, request, content)
		first, err := run(t, m, r.Source(), request)
		if err != nil {
			return
		}
		if second, err := run(t, m, r.Source(), request); err != nil || second.Text() != first.Text() {
			t.Errorf("a run gave %q, and its journal %q and %v", first.Text(), second.Text(), err)
		}
	})
}

func TestProgressIsNoPartOfAJournalsName(t *testing.T) {
	for _, sequential := range []*Sequential{nil, {}} {
		var last float64
		request := Request{Sequential: sequential, Resume: &Resume{Dir: t.TempDir()}, Progress: func(seconds float64) { last = seconds }}
		o, err := run(t, scriptedModel(t, &scripted.Model{Write: scripted.WithTimes}), storedRecording.Source(), request)
		must(t, err)
		request.Progress = nil
		if _, err := os.Stat(journalOf(request)); err != nil || !scripted.Within(last, o.Duration-1e-6, o.Duration+1e-6) {
			t.Errorf("got %v, and the progress ended at %g s of %g", err, last, o.Duration)
		}
	}
}
