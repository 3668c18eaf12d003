package pipeline_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
	"github.com/whisper/whisper/transcript"
)

// told returns the language that a sequence is to be written in.
func told(sequence backend.Sequence) string {
	return scripted.Tokenizer().Language(int(sequence.Tokens[sequence.Probe+1] - scripted.Tokenizer().Special().FirstLanguage))
}

// monoglot is a model that makes something else of each word that is not in the language it was told.
func monoglot(instead func(scripted.Pick) []scripted.Pick) *scripted.Model {
	return &scripted.Model{Write: func(held []scripted.Pick, sequence backend.Sequence) (text []scripted.Pick) {
		for _, p := range held {
			if len(sequence.Tokens) == 1 || (p.Token >= scripted.FirstGerman) == (told(sequence) == "de") {
				text = append(text, p)
			} else {
				text = append(text, instead(p)...)
			}
		}
		return text
	}}
}

func TestAPassageInAnotherLanguageIsWrittenInIt(t *testing.T) {
	talk := func(german int) *scripted.Recording {
		return new(scripted.Recording).Talk(scripted.FirstWord, 22).Pause(1).Talk(scripted.FirstGerman, german).Pause(1).Talk(2000, 1)
	}
	skips := func(scripted.Pick) []scripted.Pick { return nil }
	translates := func(p scripted.Pick) []scripted.Pick {
		return []scripted.Pick{{Token: 500 + p.Token%400, Step: p.Step, LogProb: -0.6}}
	}
	for name, c := range map[string]struct {
		model     *scripted.Model
		recording *scripted.Recording
	}{
		"a sentence is skipped":    {monoglot(skips), talk(1)},
		"sentences are translated": {monoglot(translates), talk(3)},
		"windows are translated":   {monoglot(translates), talk(15)},
	} {
		t.Run(name, func(t *testing.T) {
			o := transcribe(t, c.model, c.recording, request.Request{})
			c.recording.Expect(t, &o.Transcript)
			for _, s := range o.Segments {
				if o.Language != "en" || (s.Tokens[0] >= scripted.FirstGerman) != (s.Language == "de") {
					t.Errorf("in a recording in %s, the token %d at %g s is in %s", o.Language, s.Tokens[0], s.Start, s.Language)
				}
			}
			for _, s := range transcribe(t, c.model, c.recording, english).Segments {
				if s.Language != "en" {
					t.Errorf("the language was given, and changed to %s", s.Language)
				}
			}
		})
	}
}

func TestAnAccentChangesNoLanguage(t *testing.T) {
	// The last windows sound German, but their words are likelier in English.
	r := new(scripted.Recording).Talk(scripted.FirstWord, 24).Talk(scripted.FirstGerman, 12)
	s := &scripted.Model{Write: func(held []scripted.Pick, sequence backend.Sequence) []scripted.Pick {
		for i := range held {
			if len(sequence.Tokens) > 1 && told(sequence) == "de" {
				held[i].LogProb = -0.3
			}
		}
		return held
	}}
	o := transcribe(t, s, r, request.Request{})
	if r.Expect(t, &o.Transcript); slices.ContainsFunc(o.Segments, func(s transcript.Segment) bool { return s.Language != "en" }) {
		t.Errorf("got %+v", o.Segments)
	}
}

func TestBareTextIsAskedForPunctuation(t *testing.T) {
	r, stop := new(scripted.Recording).Talk(scripted.FirstWord, 1), scripted.Pick{Token: '.', Step: -1, LogProb: -0.1}
	for name, c := range map[string]struct {
		// keeps is how many words the model writes after a prompt.
		keeps int
		want  string
	}{"it gives some": {10, r.Text() + "."}, "it loses words for it": {5, r.Text()}} {
		s := &scripted.Model{Write: func(held []scripted.Pick, sequence backend.Sequence) []scripted.Pick {
			if sequence.Probe > 0 {
				return append(held[:c.keeps], stop)
			}
			return held
		}}
		if got := transcribe(t, s, r, english).Text(); got != c.want || len(s.Encoded) != 1 {
			t.Errorf("%s: got %q from %d encodings", name, got, len(s.Encoded))
		}
	}
}

func TestAPromptHidesNoWords(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 3)
	s := &scripted.Model{Write: func(held []scripted.Pick, sequence backend.Sequence) []scripted.Pick {
		return slices.DeleteFunc(held, func(p scripted.Pick) bool { return sequence.Probe > 0 && p.Token >= 1010 && p.Token < 1020 })
	}}
	r.Expect(t, &transcribe(t, s, r, request.Request{Prompt: "Ab, Cd"}).Transcript)
}

func TestAShortSentenceThatIsWrittenOnceATryIsWrittenEveryTime(t *testing.T) {
	for words, pause := range map[int]float64{3: 0.8, 1: 3} {
		r := new(scripted.Recording).Pause(1)
		for range 12 {
			r.Say(scripted.FirstWord, words).Pause(pause)
		}
		s := &scripted.Model{Write: func(held []scripted.Pick, _ backend.Sequence) []scripted.Pick { return held[:min(len(held), words)] }}
		r.Expect(t, &transcribe(t, s, r, english).Transcript)
	}
}

func TestTextThatStaysBareOrLosesItsStartIsGivenACapital(t *testing.T) {
	first, stop := scripted.FirstWord, scripted.Pick{Token: '.', Step: -1}
	for !unicode.IsLetter(rune(scripted.Tokenizer().Piece(int32(first))[1])) {
		first++
	}
	r := new(scripted.Recording).Say(first, 8)
	for _, skips := range []bool{false, true} {
		s := &scripted.Model{Write: func(held []scripted.Pick, sequence backend.Sequence) (text []scripted.Pick) {
			for _, id := range sequence.Tokens[sequence.Begin:] {
				text = append(text, scripted.Pick{Token: id})
			}
			switch {
			case text != nil:
				return append(append(text, held[1:]...), stop)
			case skips && sequence.Probe > 0:
				return append(held[4:], stop)
			}
			return held
		}}
		if got, want := transcribe(t, s, r, english).Text(), strings.ToUpper(r.Text()[:2])+r.Text()[2:]+"."; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPromptIsNotWrittenWhereNothingElseWouldBe(t *testing.T) {
	s := &scripted.Model{Write: func(_ []scripted.Pick, sequence backend.Sequence) []scripted.Pick {
		if sequence.Probe > 0 {
			return []scripted.Pick{{Token: 700, LogProb: -0.01}}
		}
		return nil
	}}
	r := new(scripted.Recording).Say(scripted.FirstWord, 1).Play(2) // The model hears a language, and without the prompt no word.
	if got := transcribe(t, s, r, request.Request{Prompt: "Ab"}).Text(); got != "" {
		t.Errorf("got %q", got)
	}
}
