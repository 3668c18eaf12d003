package whisper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/speakers"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

// Diarization says how to tell speakers apart and name them: see [request.Diarization].
type Diarization = request.Diarization

// Voice is a sample of someone's speech, which puts their name on their turns: see [request.Voice].
type Voice = request.Voice

// ReadVoice reads a sample of someone's speech. It stops at one that is too long, with an error that matches ErrInvalid.
func ReadVoice(name string, source Source) (Voice, error) {
	v := Voice{Name: name}
	for second := make([]float32, audio.SampleRate); len(v.Samples) <= request.MaxVoiceSeconds*audio.SampleRate; {
		n, err := source.Read(second)
		if v.Samples = append(v.Samples, second[:n]...); err == io.EOF { //nolint:errorlint // only a bare EOF is the end
			break
		} else if err != nil {
			return Voice{}, blameAudio(err)
		}
	}
	return v, v.Check()
}

// LoadSpeakers loads the networks that tell speakers apart, as the first Request to Diarize does otherwise, and
// downloads them if need be. Its error matches ErrInvalid if a Request would be refused for one of the voices.
func (m *Model) LoadSpeakers(ctx context.Context, voices ...Voice) error {
	if err := (&Diarization{Known: voices}).Check(); err != nil {
		return err
	}
	_, _, err := m.know(ctx, voices)
	return err
}

// speakerNetworks loads the networks on first use. A load that failed is tried again.
func (m *Model) speakerNetworks(ctx context.Context) (*speakers.Networks, error) {
	select {
	case m.speakersTurn <- struct{}{}:
		defer func() { <-m.speakersTurn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if networks := m.speakers.Load(); networks != nil {
		return networks, nil
	}
	weights, err := models.OpenSpeakers(ctx, m.options.forModels())
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	placed := m.placed.Load()
	networks, err := speakers.Load(weights.Segmentation, weights.Voices, speakers.Placement{
		Level: m.options.CPULevel, Exact: m.options.Precision == "f32", Threads: cmp.Or(m.options.Threads, runtime.GOMAXPROCS(0)),
		Card: placed.card, LeftCard: func(err error) { m.notify("%s cannot tell speakers apart (%v): the CPU does that", placed.Device, err) },
	})
	if err != nil {
		return nil, fmt.Errorf("loading the networks for speakers: %w", err)
	}
	if m.speakers.Store(networks); m.Err() != nil { // the model was closed meanwhile
		return nil, errors.Join(m.Err(), networks.LeaveCard())
	}
	return networks, nil
}

func (m *Model) know(ctx context.Context, voices []Voice) (*speakers.Networks, []speakers.Known, error) {
	networks, err := m.speakerNetworks(ctx)
	if err != nil {
		return nil, nil, err
	}
	known := make([]speakers.Known, len(voices))
	for i, v := range voices {
		if known[i], err = networks.Know(ctx, v.Name, v.Samples); errors.Is(err, speakers.ErrNoSpeech) || errors.Is(err, speakers.ErrCrowded) {
			return nil, nil, request.Invalidf("the sample of %q %v", v.Name, err)
		} else if err != nil {
			return nil, nil, err
		}
		if twin := slices.IndexFunc(known[:i], known[i].Twin); twin >= 0 {
			return nil, nil, request.Invalidf("the samples of %q and %q sound like one voice", voices[twin].Name, v.Name)
		}
	}
	return networks, known, nil
}

// diarize transcribes a source and listens to its voices side by side, and hands over all the text at the end.
func (m *Model) diarize(ctx context.Context, source Source, r *request.Checked, emit func(Update) error) (transcript.Info, error) {
	networks, known, err := m.know(ctx, r.Diarize.Known)
	if err != nil {
		return transcript.Info{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tap := &tap{source: source, listener: networks.Listen(ctx)}
	words := r.Given
	words.Diarize, words.WordTimes, words.Offset = nil, true, 0
	var all Update
	var emitErr error
	info, err := m.run(ctx, tap, words, func(update Update) error {
		all.Segments, all.Language, all.Position = append(all.Segments, update.Segments...), update.Language, update.Position
		update.Segments = nil
		emitErr = emit(update)
		return emitErr
	})
	if emitErr != nil || err != nil && len(all.Segments) == 0 {
		return info, err
	}
	// After a failure, a resumed run may have text for audio that it has not heard.
	heard, seconds, heardErr := tap.finish()
	if heardErr == nil && seconds >= all.Position {
		all.Turns = heard.Label(all.Segments, speakers.Options{Count: r.Diarize.Count, Names: r.Diarize.Names, Known: known})
		all.Segments = m.cutBySpeaker(all.Segments)
	}
	join.Stretch{Segments: all.Segments}.Finish(r)
	join.FinishTurns(all.Turns, r)
	return info, cmp.Or(err, heardErr, emit(all))
}

func (m *Model) cutBySpeaker(segments []transcript.Segment) (parts []transcript.Segment) {
	tokenize := func(text string) (tokens []int) {
		for _, id := range m.spec.Tokenizer.Encode(text) {
			tokens = append(tokens, int(id))
		}
		return tokens
	}
	for _, segment := range segments {
		parts = append(parts, segment.BySpeaker(tokenize)...)
	}
	return parts
}

// tap passes what is read of a source on to a listener. It cannot skip, so a resumed run hears it all.
type tap struct {
	source Source

	// mutex is for a Read that is still in progress after a run has failed.
	mutex    sync.Mutex
	listener *speakers.Listener
	samples  int64
}

func (t *tap) Read(samples []float32) (int, error) {
	n, err := t.source.Read(samples)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.listener != nil && n > 0 {
		t.samples += int64(n)
		err = cmp.Or(t.listener.Write(samples[:n]), err)
	}
	return n, err
}

func (t *tap) finish() (heard *speakers.Heard, seconds float64, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	heard, err = t.listener.Finish()
	t.listener = nil
	return heard, cut.Seconds(t.samples), err
}
