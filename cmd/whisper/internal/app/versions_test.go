package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

// stretcher is a model that says one word in whatever it is given.
type stretcher struct{ *scripted }

func (stretcher) Run(_ context.Context, _ whisper.Source, r whisper.Request, emit func(whisper.Update) error) (transcript.Info, error) {
	word := transcript.Word{Text: " " + r.Prompt, Start: r.Offset + 0.3, End: r.Offset + 1}
	return transcript.Info{Model: "base"}, emit(whisper.Update{Segments: []transcript.Segment{{Start: word.Start, End: word.End, Text: word.Text, Words: []transcript.Word{word}}}})
}

func TestAStretchIsTranscribedAgainByAnotherModelIntoANewItem(t *testing.T) {
	s, item := shelved(t, strings.Replace(twoLines, "{", `{"model":"tiny",`, 1))
	s.call("PATCH", item+"/segments", `[{"index":0,"speaker":"Anna"},{"index":1,"was":" Three.","text":" Tres.","speaker":"Ben"}]`, 200)
	s.stop()
	guest := stretcher{newScripted(true)}
	s.options.Load = func(_ context.Context, name string, _ func(models.Progress)) (Model, error) {
		return map[string]Model{"base": guest, "scripted": newScripted(true)}[name], nil
	}
	s = start(t, s.options)
	for _, wrong := range []string{`"from":3,"to":2`, `"from":-1,"to":2`, `"from":6,"to":7`, `"from":1`, `"settings":{"model":"none"}`} {
		s.call("POST", item+"/retake", `{"settings":{"model":"base"},`+wrong+`}`, 400)
	}
	next := s.post(item+"/retake", `{"settings":{"model":"base","prompt":"Uno."},"from":1.6,"to":3}`)
	expect(t, s.reach(done, 2).Name, "talk (2).wav")
	expect(t, s.reach(done, 2).Model, "tiny + base")
	expect(t, s.lines(next), "0:1.00-1.70 Uno.|1:4.00-5.00 Tres.")
	expect(t, s.call("GET", next+"/export/txt", "", 200), "Anna: Uno.\n\nBen: Tres.\n")
	expect(t, s.lines(item), "0:1.00-2.00 One two.|1:4.00-5.00 Tres.")
	s.call("DELETE", item, "", 200)
	s.post(next+"/retake", `{"settings":{"model":"scripted"}}`)
	expect(t, s.reach(done, 2).Name, "talk (3).wav")
	expect(t, s.snapshot().Settings.Model, "scripted")
	s.stop()
	expect(t, guest.closed.Load(), 1)
}

func TestAScriptIsTimedByWhatWasHeard(t *testing.T) {
	heard := new(transcript.Transcript)
	for i, text := range []string{" The burden was empty.", " Oh wait, I lost my place.", " They planted beings there.", " 今天天气很好"} {
		segment := transcript.Segment{Text: text, Words: []transcript.Word{{Text: text, Start: float64(4 * i), End: float64(4*i + 3)}}}
		segment.Start, segment.End, segment.Speaker = segment.Words[0].Start, segment.Words[0].End, string(rune('A'+i))
		heard.Add(segment)
	}
	const unspoken = "A long preface that nobody reads aloud, as it is only for the page. "
	deaf := func(context.Context, float64, float64, string) ([]transcript.Word, error) { return nil, nil }
	d, lost, err := newDocument(heard).withScript(t.Context(), unspoken+"The garden was empty! 🌱\n\n🫘 They planted\nrunner beans there. 今天天氣很好。", deaf)
	check(t, err)
	var got []string
	for _, l := range d.lines {
		got = append(got, fmt.Sprintf("%.0f%s%s", l.Start, l.Speaker, l.Text))
	}
	expect(t, strings.Join(got, "|"), "0A The garden was empty! 🌱|8C 🫘 They planted runner beans there.|12D 今天天氣很好。")
	expect(t, len(lost), 1)
	expect(t, opening(unspoken+"An afterthought follows."), unspoken+"An…")
	expect(t, lost[0].Text+" ", " "+unspoken)
	expect(t, fmt.Sprint(d.discarded[1].Start, d.discarded[1].End, isLeftOut(d.discarded[1])), "4 7 true")

	s, item := shelved(t, twoLines)
	for _, wrong := range []string{"", "Nothing of the kind.", "One two.\xff", "1\n00:00:01,000 --> 00:00:02,000\nOne two."} {
		s.call("POST", item+"/script", wrong, 400)
	}
	s.call("POST", item+"/script", strings.Repeat("One two. ", maxScript/8), 413)
	expect(t, s.lines(s.post(item+"/script", "One, two, three!")), "0:1.00-5.00 One, two, three!")
}

// listening is a model whose networks for speakers cannot be had at first.
type listening struct {
	asked
	online atomic.Bool
}

func (l *listening) LoadSpeakers(context.Context, ...whisper.Voice) error {
	if !l.online.Load() {
		return errors.New("no network")
	}
	return nil
}

func TestSpeakersReachTheModelAndVoicesAreKeptOnlyOnRequest(t *testing.T) {
	model := &listening{asked: asked{newScripted(true), make(chan whisper.Request, 2)}}
	options := optionsFor(t, t.TempDir(), model)
	s := start(t, options)
	s.call("PUT", "settings", `{"model":"base","speakers":true,"speakerCount":3,"speakerNames":"Anna, Ben B,"}`, 200)
	s.upload("talk.wav")
	s.await(t.Context(), s.lacksModel)
	s.reach(queued, 0)
	expect(t, s.snapshot().Problem, "no network")
	for _, wrong := range []string{`"speakerCount":101`, `"speakerCount":1,"speakerNames":"A,B"`, `"speakerNames":"A,,B"`, `"prompt":"Far more than there is room for."`} {
		s.call("PUT", "settings", `{"model":"base","speakers":true,`+wrong+`}`, 400)
	}

	model.online.Store(true)
	sound, err := os.ReadFile(testenv.Sample(t, "hello.wav"))
	check(t, err)
	stored := func() int {
		files, err := filepath.Glob(filepath.Join(options.Library, voicesName, "*"))
		check(t, err)
		return len(files)
	}
	s.call("POST", "voices?name=Cy", "no sound", 400)
	s.call("POST", "voices?name=Cy", string(sound[:9000]), 400)
	s.call("POST", "voices?name=", string(sound), 400)
	s.call("POST", "voices?name=Cy", string(sound), 200)
	expect(t, stored(), 0)
	s.call("POST", "voices?name=Di&keep=true", string(sound), 200)
	s.call("POST", "model", "", 200)
	wanted := (<-model.requests).Diarize
	expect(t, fmt.Sprint(wanted.Count, wanted.Names, len(wanted.Known), wanted.Known[0].Name), "3 [Anna Ben B] 2Cy")
	s.reach(done, 2)
	s.stop()

	s = start(t, options)
	s.upload("talk.wav")
	known := (<-model.requests).Diarize.Known
	expect(t, fmt.Sprint(len(known), known[0].Name, len(known[0].Samples)), fmt.Sprint(1, "Di", len(sound[44:])/2))
	s.call("DELETE", "voices/"+s.snapshot().Voices[0].Key, "", 200)
	expect(t, stored()+len(s.snapshot().Voices), 0)
}

func TestThePageOffersEveryFormat(t *testing.T) {
	html, err := page.ReadFile("page/index.html")
	check(t, err)
	for _, format := range append(transcript.Formats(), transcript.DOCX) {
		if !strings.Contains(string(html), fmt.Sprintf(`<option value=%q>`, format)) {
			t.Errorf("%s is not offered", format)
		}
	}
}
