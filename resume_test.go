package whisper

import (
	"math"
	"path/filepath"
	"testing"
)

func TestJournalPath(t *testing.T) {
	resume := &Resume{Dir: "work", Recording: "talk.wav"}
	full := Request{Languages: []string{"de"}, BeamSize: 5, LengthPenalty: new(0.5), Sequential: &Sequential{Clips: []float64{1, 2.5}}, Resume: resume}
	// Another name would leave the journals of released versions unused.
	if got, want := journalPath(full, "model"), filepath.Join("work", "411580ac75a493e655c220d10f5c693e.jsonl"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	seen := map[string]bool{journalPath(Request{Resume: resume}, "another model"): true}
	for _, request := range []Request{
		{Resume: resume},
		{Resume: &Resume{Dir: "work", Recording: "other.wav"}},
		{Resume: resume, Prompt: "a"},
		{Resume: resume, Suppress: []int{}},
		{Resume: resume, Sequential: &Sequential{}},
		{Resume: resume, Sequential: &Sequential{AppendPunctuation: new("")}},
		{Resume: resume, NoSpeechThreshold: new(0.0)},
		{Resume: resume, NoSpeechThreshold: new(math.Inf(1))},
		{Resume: resume, LogProbThreshold: new(math.Inf(1))},
	} {
		path := journalPath(request, "model")
		if seen[path] {
			t.Errorf("%+v shares its journal", request)
		}
		seen[path] = true
	}
}
