package transcript

import (
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/whisper/whisper/internal/testenv"
)

func read(t *testing.T, text string) *Transcript {
	t.Helper()
	transcript, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return transcript
}

func TestJSONRoundTrip(t *testing.T) {
	saved := write(t, sample(), JSON, Options{})
	for _, text := range []string{saved, "\ufeff" + strings.ReplaceAll(saved, "\n", "\r\n")} {
		if got := read(t, text); !reflect.DeepEqual(got, sample()) {
			t.Errorf("read %+v from %s", got, text)
		}
	}
	if !strings.Contains(saved, `"text":" Hello, you. Bye."`) {
		t.Errorf("the whole text is missing from %s", saved)
	}
}

func TestEditedTextOutranksWords(t *testing.T) {
	edited := strings.Replace(write(t, sample(), JSON, Options{}), "Hello, you.", "Hello, Sue.", 1)
	expect(t, timesOf(read(t, edited).Segments[0]), " Hello,@1-1.4 Sue.@1.5-2;")
}

func TestReadsTheReferencesJSON(t *testing.T) {
	saved, err := os.ReadFile(testenv.Reference(t, "tiny-long.json"))
	if err != nil {
		t.Fatal(err)
	}
	transcript := read(t, string(saved))
	lines := allLines(parseSRT(t, write(t, transcript, SRT, Options{})))
	expect(t, " "+strings.Join(lines, " "), transcript.Text())
	expect(t, strings.HasPrefix(lines[0], "The fairy to the island"), true) // as tiny hears it
}

var notTranscripts = map[string]string{
	"":                            "not a JSON transcript",
	"{\n\"segments\": [\n}":       "line 3",
	`{"segments":[]} {}`:          "not a JSON transcript",
	"RIFF\x00\xff":                "not UTF-8",
	`[1]`:                         "want a JSON object",
	`{"transcription":[]}`:        `no "segments"`,
	`{"version":2,"segments":{}}`: "version 2",
	`{"segments":[{"text":"a"}]}`: `segment 0: it needs "start"`,
	`{"segments":[{"start":"0","end":1,"text":"a"}]}`:                                 `"start" cannot be a JSON string`,
	`{"segments":[{"start":-1,"end":1,"text":"a"}]}`:                                  "-1 s",
	`{"segments":[{"start":0,"end":1,"text":"a","words":[{"word":"a","end":1e99}]}]}`: `word "a"`,
}

func TestReadNamesTheCause(t *testing.T) {
	for text, cause := range notTranscripts {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gave %v, want a mention of %q", text, err, cause)
		}
	}
}

type endless struct{}

func (endless) Read(data []byte) (int, error) { return len(data), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := Read(endless{}); err == nil || !strings.Contains(err.Error(), "128 MiB") {
		t.Errorf("got %v", err)
	}
	for _, values := range []string{strings.Repeat("0,", maxValues+1), strings.Repeat("{},", maxObjects)} {
		if _, err := Read(strings.NewReader(`{"segments":[` + values + "0]}")); err == nil || !strings.Contains(err.Error(), "limit for a transcript") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWordsInTheTextCountTowardsTheLimit(t *testing.T) {
	segment := func(text, word string) string {
		return `{"start":0,"end":9,"text":"` + text + `","words":[{"word":"` + word + `"}]}`
	}
	half := strings.Repeat(" a", maxWords/2+1)
	for name, segments := range map[string]string{
		"in two segments": segment(half, half) + "," + segment(half, half),
		"in one word":     segment(" a", half+half),
		"without spaces":  segment(strings.Repeat("語", charactersPerWord*maxWords+1), "語"),
	} {
		if _, err := Read(strings.NewReader(`{"segments":[` + segments + "]}")); !errors.Is(err, errTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	read(t, `{"segments":[{"start":0,"end":9,"text":"`+strings.Repeat(" a", maxWords)+`"}]}`)
}

func FuzzRead(f *testing.F) {
	for text := range notTranscripts {
		f.Add(text)
	}
	f.Add(write(f, sample(), JSON, Options{}))
	f.Add(`{"language":"ja","segments":[{"start":2,"end":1,"text":"東京 a","speaker":"b","words":[{"word":"東"}]},{"start":0,"end":9,"text":" b เม"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		transcript, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, options := range []Options{{}, {BySegment: true, Highlight: true, Replacements: []Replacement{{"a b", "c"}, {"you", ""}}}} {
			for _, format := range Formats() {
				var out strings.Builder
				if err := transcript.Write(&out, format, options); err != nil && !errors.Is(err, ErrNoSpeakers) || !utf8.ValidString(out.String()) {
					t.Fatalf("%s gives %v, or is not UTF-8: %q", format, err, &out)
				}
			}
		}
		expect(t, read(t, write(t, transcript, JSON, Options{})).Text(), transcript.Text())
		parseSRT(t, write(t, transcript, SRT, Options{}))
	})
}
