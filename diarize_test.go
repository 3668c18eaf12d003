package whisper

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/dialogue"
	"github.com/whisper/whisper/internal/testenv/weights"
	"github.com/whisper/whisper/transcript"
)

// playback gives its samples, and then its error or io.EOF.
type playback struct {
	samples []float32
	err     error
}

func (p *playback) Read(samples []float32) (int, error) {
	n := copy(samples, p.samples)
	if p.samples = p.samples[n:]; n > 0 {
		return n, nil
	} else if p.err != nil {
		return 0, p.err
	}
	return 0, io.EOF
}

// Skip would leave a resumed run deaf to the start.
func (p *playback) Skip(samples int64) (int64, error) {
	p.samples = p.samples[samples:]
	return samples, nil
}

// floor lists who has the floor, one after the other.
func floor(segments []transcript.Segment) string {
	var names []string
	for _, segment := range segments {
		names = append(names, segment.Speaker)
	}
	return strings.Join(slices.Compact(names), ",")
}

// talkTest is tiny, and what it makes of a whole dialogue.
type talkTest struct {
	model *Model
	home  string
	talk  dialogue.Dialogue
	// start is the first two turns.
	start   []float32
	request Request
	whole   output
}

var english = []string{"en"}

func TestDiarize(t *testing.T) {
	d := &talkTest{home: weights.Home(t), talk: dialogue.New(t)}
	var err error
	d.model, err = Load(t.Context(), testenv.Model(t, "tiny"), Options{Device: "cpu"})
	must(t, err)
	t.Cleanup(func() { must(t, d.model.Close()) })
	d.start = d.talk.Talk[:int(d.talk.Turns[1].End*audio.SampleRate)]
	t.Run("a network that is missing fails at once, and is looked for again", d.missingNetwork)

	d.request = Request{Languages: english, WordTimes: true, Offset: 100}
	d.request.Diarize = &Diarization{Known: []Voice{{Name: "Ben", Samples: d.talk.Ben}}, Names: []string{"Anna"}}
	d.whole = d.diarize(t, d.talk.Talk, d.request)
	t.Run("every word and turn has its speaker", d.everyWord)
	t.Run("an interrupted run keeps its text, and resumes", d.interrupted)
	t.Run("what comes before a failure has its speakers", d.failedSource)
	t.Run("sequential and translated", d.sequential)
	t.Run("silence", d.silence)
}

func (d *talkTest) diarize(t *testing.T, samples []float32, r Request) output {
	t.Helper()
	o, err := run(t, d.model, &playback{samples: samples}, r)
	must(t, err)
	o.Turns = o.updates[len(o.updates)-1].Turns
	return o
}

func (d *talkTest) missingNetwork(t *testing.T) {
	t.Setenv("WHISPER_HOME", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	source := &playback{samples: d.start}
	if _, err := run(t, d.model, source, Request{Diarize: &Diarization{}}); err == nil || !strings.Contains(err.Error(), "models import") || len(source.samples) < len(d.start) {
		t.Errorf("got %v, with %d of %d samples left", err, len(source.samples), len(d.start))
	}
	t.Setenv("WHISPER_HOME", d.home)
	must(t, d.model.LoadSpeakers(t.Context()))
}

func (d *talkTest) everyWord(t *testing.T) {
	speakerAt := func(start, end float64) string {
		return d.talk.Turns[slices.IndexFunc(d.talk.Turns, func(turn transcript.Turn) bool { return (start+end)/2-d.request.Offset < turn.End })].Speaker
	}
	for _, segment := range d.whole.Segments {
		var tokens []int32
		for _, id := range segment.Tokens {
			tokens = append(tokens, int32(id))
		}
		if len(segment.Words) == 0 || d.model.spec.Tokenizer.Decode(tokens) != segment.Text {
			t.Errorf("%+v lacks its words or tokens", segment)
		}
		for _, word := range segment.Words {
			if word.Speaker != segment.Speaker || word.Speaker != speakerAt(word.Start, word.End) {
				t.Errorf("%+v is in a segment of %q", word, segment.Speaker)
			}
		}
	}
	covered := 0.0
	for _, turn := range d.whole.Turns {
		if turn.Start >= d.request.Offset && turn.Speaker == speakerAt(turn.Start, turn.End) {
			covered += turn.End - turn.Start
		}
	}
	if floor(d.whole.Segments) != "Anna,Ben,Anna,Ben" || math.Abs(covered/d.whole.Duration-1) > 0.2 {
		t.Errorf("the speakers are %s, and the turns %v", floor(d.whole.Segments), d.whole.Turns)
	}
	if first := d.whole.updates[0]; len(d.whole.updates) < 3 || first.Position == 0 || first.Segments != nil {
		t.Errorf("of %d updates, the first is %+v", len(d.whole.updates), first)
	}
}

func (d *talkTest) interrupted(t *testing.T) {
	request := d.request
	request.Resume = &Resume{Dir: t.TempDir(), Recording: "talk"}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var kept transcript.Transcript
	_, err := d.model.Run(ctx, &playback{samples: d.talk.Talk}, request, func(update Update) error {
		cancel()
		kept.Segments = append(kept.Segments, update.Segments...)
		return nil
	})
	if !errors.Is(err, context.Canceled) || len(kept.Text()) < 100 || !strings.HasPrefix(d.whole.Text(), kept.Text()) || kept.Segments[0].Start < request.Offset {
		t.Errorf("got %v after %q", err, kept.Text())
	}
	again := d.diarize(t, d.talk.Talk, request)
	if !again.updates[0].Resumed || !reflect.DeepEqual(again.Transcript, d.whole.Transcript) {
		t.Errorf("the resumed run gives %s and %v", floor(again.Segments), again.Turns)
	}
	journals, _ := filepath.Glob(filepath.Join(request.Resume.Dir, "*"))
	if content, err := os.ReadFile(journals[0]); err != nil || len(journals) != 1 || strings.Contains(string(content), `"speaker"`) {
		t.Errorf("%v hold speakers, or %v", journals, err)
	}
	// The text of audio that cannot be heard again gets no speakers by guesswork.
	o, err := run(t, d.model, &playback{d.start[:audio.SampleRate], errEnough}, request)
	if !errors.Is(err, errEnough) || o.Text() != d.whole.Text() || floor(o.Segments) != "" {
		t.Errorf("got %v after the speakers %q of %q", err, floor(o.Segments), o.Text())
	}
}

func (d *talkTest) failedSource(t *testing.T) {
	o, err := run(t, d.model, &playback{d.start, errEnough}, Request{Languages: english, Diarize: &Diarization{}})
	if !errors.Is(err, errEnough) || floor(o.Segments) != "Speaker 1,Speaker 2" || o.Segments[0].Words != nil {
		t.Errorf("got %v after %+v", err, o.Segments)
	}
}

func (d *talkTest) sequential(t *testing.T) {
	o := d.diarize(t, d.start, Request{Languages: english, Translate: true, Sequential: &Sequential{}, Diarize: &Diarization{Count: 2}})
	if floor(o.Segments) != "Speaker 1,Speaker 2" {
		t.Errorf("got %+v", o.Segments)
	}
}

func (d *talkTest) silence(t *testing.T) {
	silence := make([]float32, 3*audio.SampleRate)
	for _, samples := range [][]float32{nil, silence} {
		if o := d.diarize(t, samples, Request{Diarize: &Diarization{Count: 2}}); len(o.Segments)+len(o.Turns) > 0 {
			t.Errorf("%d samples give %+v", len(samples), o.Transcript)
		}
	}
	_, err := run(t, d.model, &playback{samples: d.start}, Request{Diarize: &Diarization{Known: []Voice{{Name: "Nobody", Samples: silence}}}})
	if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "Nobody") {
		t.Errorf("got %v", err)
	}
}

func TestReadVoiceStopsAtTheLimit(t *testing.T) {
	source := &playback{samples: make([]float32, 200*audio.SampleRate)}
	if _, err := ReadVoice("Anna", source); !errors.Is(err, ErrInvalid) || len(source.samples) < 70*audio.SampleRate {
		t.Errorf("got %v, with %d samples left", err, len(source.samples))
	}
	if _, err := ReadVoice("Anna", &playback{make([]float32, 2*audio.SampleRate), errEnough}); !errors.Is(err, errEnough) {
		t.Errorf("got %v", err)
	}
}

func TestAStreamRefusesToDiarize(t *testing.T) {
	if err := (StreamOptions{Request: Request{Diarize: &Diarization{}}}).Check(); !errors.Is(err, ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
