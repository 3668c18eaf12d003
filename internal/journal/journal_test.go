package journal

import (
	"encoding/json"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
)

// reopen returns the positions that a file's journal replays, and the journal.
func reopen(t *testing.T, path string) (positions []float64, j *Journal) {
	t.Helper()
	j, err := Open(path, scripted.Check(t, request.Request{}), func(s join.Stretch) error {
		positions = append(positions, s.Position)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(j.Close)
	return positions, j
}

func TestWhatWasKeptComesBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	_, j := reopen(t, path)
	done, ahead := join.Draft{Language: "en"}, join.Draft{Extent: cut.Extent{Start: 16000}, Language: "de"}
	err := errors.Join(j.KeepDraft(done), j.KeepDraft(ahead), j.KeepStretch(join.Stretch{Position: 1, Next: join.Place{Sample: 16000}}),
		j.KeepStretch(join.Stretch{Position: 2, Unsound: true}))
	positions, j := reopen(t, path)
	if err != nil || !slices.Equal(positions, []float64{1}) || j.Drafts(done.Extent) != nil || !reflect.DeepEqual(j.Drafts(ahead.Extent), []join.Draft{ahead}) {
		t.Errorf("got %v, the windows up to %v, and the drafts %+v", err, positions, j.drafts)
	}
}

func TestEveryFieldOfVersion1IsRead(t *testing.T) {
	for _, line := range []string{
		`{"window":{"segments":[],"position":1,"next":{"sample":2,"language":"en","clip":3,"history":[4],"last_speech":5}}}`,
		`{"piece":{"extent":{"start":1,"samples":9,"depth":1},"given":"en","language":"en","odds":[1],"segments":[],` +
			`"parts":[{"start":2,"samples":3,"depth":2}],"retry":{"attempts":1,"average":-2,"repeats":true}}}`,
	} {
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		if again, err := json.Marshal(r); err != nil || string(again) != line {
			t.Errorf("%s comes back as %s", line, again)
		}
	}
}

func TestPath(t *testing.T) {
	resume := &request.Resume{Dir: "work", Recording: "talk.wav"}
	full := request.Request{Languages: []string{"de"}, BeamSize: 5, LengthPenalty: new(0.5), Sequential: &request.Sequential{Clips: []float64{1, 2.5}}, Resume: resume}
	// Another name would leave the journals of released versions unused.
	if got, want := Path(full, "model", nil), filepath.Join("work", "411580ac75a493e655c220d10f5c693e.jsonl"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	seen := map[string]bool{Path(request.Request{Resume: resume}, "another model", nil): true}
	for _, r := range []request.Request{
		{Resume: resume},
		{Resume: &request.Resume{Dir: "work", Recording: "other.wav"}},
		{Resume: resume, Prompt: "a"},
		{Resume: resume, Suppress: []int{}},
		{Resume: resume, Sequential: &request.Sequential{}},
		{Resume: resume, Sequential: &request.Sequential{AppendPunctuation: new("")}},
		{Resume: resume, NoSpeechThreshold: new(0.0)},
		{Resume: resume, NoSpeechThreshold: new(math.Inf(1))},
		{Resume: resume, LogProbThreshold: new(math.Inf(1))},
	} {
		path := Path(r, "model", nil)
		if seen[path] {
			t.Errorf("%+v shares its journal", r)
		}
		seen[path] = true
	}
}

func TestSpeakersAreNoPartOfTheName(t *testing.T) {
	plain := request.Request{Resume: &request.Resume{Dir: t.TempDir(), Recording: "talk"}, WordTimes: true}
	named := plain
	named.Diarize = &request.Diarization{Count: 2, Known: []request.Voice{{Name: "Anna", Samples: []float32{1}}}}
	if a, b := Path(plain, "weights", nil), Path(named, "weights", nil); a != b {
		t.Errorf("the journals are %s and %s", a, b)
	}
}
