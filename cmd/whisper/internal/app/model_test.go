package app

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

// dying is a model whose device fails for good at its first use.
type dying struct {
	*scripted
	dead atomic.Bool
}

func (d *dying) Err() error {
	if d.dead.Load() {
		return whisper.ErrDevice
	}
	return nil
}

func (d *dying) Run(context.Context, whisper.Source, whisper.Request, func(whisper.Update) error) (transcript.Info, error) {
	d.dead.Store(true)
	return transcript.Info{}, d.Err()
}

func TestAJobThatTheDeviceFailedGetsANewModel(t *testing.T) {
	first := &dying{scripted: newScripted(true)}
	options := optionsFor(t, t.TempDir(), nil)
	options.Load = func(context.Context, string, func(models.Progress)) (Model, error) {
		if first.Err() == nil {
			return first, nil
		}
		return newScripted(true), nil
	}
	s := start(t, options)
	item := s.upload("talk.wav")
	expect(t, s.reach(failed, 0).Error, whisper.ErrDevice.Error())
	s.call("POST", item+"/resume", "", 200)
	expect(t, len(s.reach(done, 2).Notices), 0)
	s.stop()
	expect(t, first.closed.Load(), 1)
}

// fallenBack is a model that the card could not take.
type fallenBack struct{ *scripted }

func (f fallenBack) Info() whisper.Info {
	return whisper.Info{Name: "scripted", BatchSize: 1, PassedOver: errors.New("out of memory")}
}

func TestTheRecommendationFollowsTheDeviceInUse(t *testing.T) {
	for want, model := range map[string]Model{"turbo": newScripted(true), "small": fallenBack{newScripted(true)}} {
		options := optionsFor(t, t.TempDir(), model)
		options.Recommend = func(cpu bool) string { return map[bool]string{false: "turbo", true: "small"}[cpu] }
		s := start(t, options)
		s.upload("talk.wav")
		s.reach(done, 2)
		offers, err := s.offers()
		check(t, err)
		expect(t, offers[slices.IndexFunc(offers, func(o offer) bool { return o.Recommended })].Name, want)
	}
}

// hearing is a scripted model that reads its audio first, as a real one does unless it resumes.
type hearing struct{ *scripted }

func (h hearing) Run(ctx context.Context, source whisper.Source, request whisper.Request, emit func(whisper.Update) error) (transcript.Info, error) {
	if err := eachBlock(source, func([]float32) error { return nil }); err != nil {
		return transcript.Info{}, err
	}
	return h.scripted.Run(ctx, source, request, emit)
}

func TestAWarningOutlivesARestartAndIsGivenOnce(t *testing.T) {
	sound, err := os.ReadFile(testenv.Sample(t, "hello.wav"))
	check(t, err)
	library := t.TempDir()
	s := start(t, optionsFor(t, library, hearing{newScripted(false)}))
	s.post("items?name=short.wav", string(sound[:100_000]))
	s.reach(running, 1)
	s.stop()
	s = start(t, optionsFor(t, library, hearing{newScripted(false)}))
	s.reach(running, 1)
	s.stop()

	waiting := optionsFor(t, library, nil)
	waiting.Model = ""
	notices := start(t, waiting).reach(queued, 0).Notices
	if len(notices) != 1 || !strings.Contains(notices[0], "cut off") || strings.Contains(notices[0], library) {
		t.Errorf("notices: %q", notices)
	}
}

// asked is a scripted model that tells what it is asked.
type asked struct {
	*scripted
	requests chan whisper.Request
}

func (a asked) Run(ctx context.Context, source whisper.Source, request whisper.Request, emit func(whisper.Update) error) (transcript.Info, error) {
	a.requests <- request
	return a.scripted.Run(ctx, source, request, emit)
}

func TestNamesAndTermsAreKeptAndReachTheModel(t *testing.T) {
	model := asked{newScripted(true), make(chan whisper.Request, 1)}
	options := optionsFor(t, t.TempDir(), model)
	s := start(t, options)
	s.call("PUT", "settings", `{"model":"base","vocabulary":"Ada Lovelace\r\n\r\nPTX\t\r\n"}`, 200)
	s.call("PUT", "settings", `{"model":"base","vocabulary":"Ada, Grace"}`, 400)
	s.stop()
	start(t, options).upload("talk.wav")
	expect(t, strings.Join((<-model.requests).Vocabulary, "|"), "Ada Lovelace|PTX")
}

func TestParakeetIsOnOfferWithItsLimits(t *testing.T) {
	s := start(t, optionsFor(t, t.TempDir(), newScripted(true)))
	offers, err := s.offers()
	check(t, err)
	parakeet := offers[slices.IndexFunc(offers, func(o offer) bool { return o.Name == "parakeet" })]
	expect(t, parakeet.Recommended || parakeet.Translates || parakeet.Steered, false)
	s.call("PUT", "settings", `{"model":"parakeet","language":"fr"}`, 400)
	s.call("PUT", "settings", `{"model":"parakeet","prompt":"Hello."}`, 400)
	s.call("PUT", "settings", `{"model":"parakeet","vocabulary":"Ada","speakers":true}`, 200)
}
