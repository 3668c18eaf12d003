package pipeline_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/pipeline"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/internal/scripted"
)

// clocked is a scripted model whose work takes time on synctest's clock, in the proportions of a CPU.
type clocked struct {
	scripted.Model
	queue *schedule.Queue
	// passes has the windows of each encoder pass that did not pause. rows is the sum over all steps.
	passes []int
	rows   int
}

const layers, layerTime, stepTime, rowTime = 12, 250 * time.Millisecond, 12 * time.Millisecond, 5 * time.Millisecond

var (
	cpu = backend.Info{EncoderWindows: 1, StepsPerWait: 1}
	gpu = backend.Info{EncoderWindows: 4, SpareWindows: 12, StepsPerWait: 10}

	long = new(scripted.Recording).Talk(scripted.FirstWord, 150)
	clip = new(scripted.Recording).Say(4000, 12)
)

func newClocked(t *testing.T, info backend.Info, size int) *clocked {
	c := &clocked{Model: scripted.Model{Size: size, Info: info}}
	c.queue = schedule.New(c.device(), schedule.Options{Reopen: func(error, int) (schedule.Device, error) { return c.device(), nil }})
	t.Cleanup(c.queue.Close)
	return c
}

func (c *clocked) device() schedule.Device {
	device := c.Device()
	device.Allocate = func(windows, slots int) (schedule.Batch, error) {
		batch, err := c.Device().Allocate(windows, slots)
		return clockedBatch{batch, c}, err
	}
	return device
}

type clockedBatch struct {
	schedule.Batch
	*clocked
}

func (b clockedBatch) Encode(clips []backend.Clip, windows []int) {
	time.Sleep(layerTime)
	b.passes = append(b.passes, len(clips))
	b.Batch.Encode(clips, windows)
}

// EncodePausing costs what the clip holds. One that is given up spoils its entry.
func (b clockedBatch) EncodePausing(clip backend.Clip, window int, pause func(float64) bool) {
	for layer := range layers {
		time.Sleep(layerTime * time.Duration(clip.Frames) / cut.WindowFrames)
		if !pause(float64(layer+1) / (layers + 1)) {
			clip.Frames = 0
			break
		}
	}
	b.Batch.Encode([]backend.Clip{clip}, []int{window})
}

func (b clockedBatch) Step(rows []backend.Row, steps int) {
	time.Sleep(time.Duration(steps) * (stepTime + time.Duration(len(rows))*rowTime))
	b.rows += steps * len(rows)
	b.Batch.Step(rows, steps)
}

// times are when a run gave its first text, and when it ended.
type times struct{ text, end time.Duration }

// transcribe checks a recording's text.
func (c *clocked) transcribe(ctx context.Context, t *testing.T, r *scripted.Recording, asked request.Request) (took times) {
	t.Helper()
	var o scripted.Output
	var err error
	began, d := time.Now(), decode.New(c.queue, scripted.Check(t, asked))
	o.Info, err = pipeline.Run(ctx, d, nil, r.Source(), join.Start(d.Request), func(s join.Stretch) error {
		if took.text == 0 && len(s.Segments) > 0 {
			took.text = time.Since(began)
		}
		return o.Deliver(s)
	})
	if r.Expect(t, &o.Transcript); err != nil {
		t.Error(err)
	}
	took.end = time.Since(began)
	return took
}

func TestTheFirstTextComesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClocked(t, cpu, 8)
		window := c.transcribe(t.Context(), t, new(scripted.Recording).Talk(scripted.FirstWord, 6), request.Request{}).end
		together := schedule.Together(t.Context())
		schedule.Join(together) // so that the next source has no haste
		unhurried := c.transcribe(together, t, long, request.Request{})
		hurried := c.transcribe(t.Context(), t, long, request.Request{})
		if hurried.text > window*11/10 || unhurried.text < 4*window || hurried.end > unhurried.end*103/100 {
			t.Errorf("a window takes %v, and a recording %v, or without haste %v", window, hurried, unhurried)
		}
		if late := c.transcribe(t.Context(), t, new(scripted.Recording).Pause(30).Talk(scripted.FirstWord, 60), request.Request{}); late.text > window*3/2 {
			t.Errorf("a window takes %v, and the first text after a silent one %v", window, late.text)
		}
	})
}

func TestProgressKeepsMoving(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, length := time.Now(), cut.Seconds(len(long.Samples))
		var at []time.Duration
		var seconds []float64
		took := newClocked(t, cpu, 8).transcribe(t.Context(), t, long, request.Request{Progress: func(now float64) {
			at, seconds = append(at, time.Since(began)), append(seconds, now)
		}})
		before := time.Duration(0)
		for i, now := range at {
			share := float64(now) / float64(took.end)
			if now-before > time.Second || !scripted.Within(seconds[i]/length, share-0.1, share+0.1) {
				t.Fatalf("%v after the last, at %v of %v, the progress is %g s of %g", now-before, now, took.end, seconds[i], length)
			}
			before = now
		}
		if !slices.IsSorted(seconds) || seconds[len(seconds)-1] < length-1e-6 {
			t.Errorf("the progress in %g s of audio was %v", length, seconds)
		}
	})
}

func TestAClipDoesNotWaitForALongSource(t *testing.T) {
	for _, asked := range []request.Request{{}, {BeamSize: 3}} {
		synctest.Test(t, func(t *testing.T) {
			c := newClocked(t, cpu, 8)
			alone := c.transcribe(t.Context(), t, clip, asked).end
			var group sync.WaitGroup
			group.Go(func() { c.transcribe(t.Context(), t, long, asked) })
			// The clips meet the first window, the encoder's passes, and a batch with no free slot.
			for i := range 30 {
				time.Sleep(1700 * time.Millisecond)
				if took := c.transcribe(t.Context(), t, clip, asked).end; took > 2*alone || asked.BeamSize == 0 && took > alone+layerTime {
					t.Errorf("with %d beams, clip %d took %v, and alone %v", asked.BeamSize, i, took, alone)
				}
			}
			group.Wait()
		})
	}
}

func TestClipsDoNotStarveALongSource(t *testing.T) {
	for _, clients := range []int{1, 2, 8} {
		synctest.Test(t, func(t *testing.T) {
			c, r := newClocked(t, cpu, 4), new(scripted.Recording).Talk(scripted.FirstWord, 30)
			alone := c.transcribe(t.Context(), t, r, english).end
			ctx, stop := context.WithTimeout(t.Context(), 10*alone)
			var group sync.WaitGroup
			for range clients {
				group.Go(func() {
					for ctx.Err() == nil {
						c.transcribe(t.Context(), t, clip, english)
					}
				})
			}
			if took := c.transcribe(t.Context(), t, r, english).end; took > 7*alone {
				t.Errorf("among %d clients with clips it took %v, and alone %v", clients, took, alone)
			}
			stop()
			group.Wait()
		})
	}
}

func TestSourcesTakeTurns(t *testing.T) {
	for _, info := range []backend.Info{cpu, gpu} {
		synctest.Test(t, func(t *testing.T) {
			c := newClocked(t, info, 8)
			var group sync.WaitGroup
			group.Go(func() { c.transcribe(t.Context(), t, long, english) })
			time.Sleep(time.Millisecond)
			c.transcribe(t.Context(), t, clip, english)
			group.Wait()
			if at := slices.Index(c.Encoded, 4000); at > 1+info.EncoderWindows {
				t.Errorf("%+v: %d windows were encoded before the clip", info, at)
			}
		})
	}
}

func TestManySourcesFillTheBatches(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 18)
	for name, c := range map[string]struct {
		party     func(context.Context) context.Context
		recording *scripted.Recording
	}{
		"a job":           {schedule.Together, r},
		"separate calls":  {context.WithoutCancel, r},
		"separate, clips": {context.WithoutCancel, clip},
	} {
		synctest.Test(t, func(t *testing.T) {
			device, ctx := newClocked(t, cpu, 8), c.party(t.Context())
			var group sync.WaitGroup
			for range 24 {
				group.Go(func() { device.transcribe(ctx, t, c.recording, english) })
			}
			synctest.Wait()
			if got := len(device.queue.InFlight); got != cap(device.queue.InFlight) {
				t.Errorf("%s: %d windows are in flight", name, got)
			}
			if group.Wait(); device.rows < 6*device.Steps {
				t.Errorf("%s: %d steps had %d rows", name, device.Steps, device.rows)
			}
		})
	}
}

func TestHasteBreaksUpNoPassOfACard(t *testing.T) {
	// Goroutines that wake at one instant do so in any order, which moves a run's counts. So several are summed.
	passes := func(party func(context.Context) context.Context) (passes, steps int) {
		run := func(t *testing.T) {
			c, ctx := newClocked(t, gpu, 16), party(t.Context())
			schedule.Join(ctx)
			var group sync.WaitGroup
			for range 12 {
				group.Go(func() { c.transcribe(ctx, t, new(scripted.Recording).Talk(scripted.FirstWord, 36), english) })
				time.Sleep(layerTime / 3)
			}
			group.Wait()
			passes, steps = passes+len(c.passes), steps+c.Steps
		}
		for range 3 {
			synctest.Test(t, run)
		}
		return passes, steps
	}
	wantPasses, wantSteps := passes(schedule.Together)
	if got, steps := passes(context.WithoutCancel); got > wantPasses*23/20 || steps > wantSteps*23/20 {
		t.Errorf("sources that take turns have %d passes and %d steps, and as one party %d and %d", got, steps, wantPasses, wantSteps)
	}
}

func TestAPausedPassSurvivesNeitherItsCallerNorItsDevice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, waits := newClocked(t, cpu, 2), 0
		c.OnWait = func() error {
			if waits++; waits == 3 { // a clip's step, in the pause of another window's pass
				return errors.New("broken")
			}
			return nil
		}
		ctx, cancel := context.WithTimeout(t.Context(), 3*layerTime/2)
		defer cancel()
		if _, err := run(ctx, decode.New(c.queue, scripted.Check(t, english)), long.Source()); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		var group sync.WaitGroup
		group.Go(func() { c.transcribe(t.Context(), t, new(scripted.Recording).Talk(scripted.FirstWord, 12), english) })
		time.Sleep(3 * layerTime)
		c.transcribe(t.Context(), t, clip, english)
		if group.Wait(); len(c.Batches) != 2 || !slices.Contains(c.Encoded, 0) {
			t.Errorf("encoded %v in the batches %v", c.Encoded, c.Batches)
		}
	})
}

func TestHasteChangesNoResult(t *testing.T) {
	r := new(scripted.Recording).Talk(scripted.FirstWord, 6).Talk(scripted.FirstGerman, 30)
	want := transcribe(t, &scripted.Model{}, r, request.Request{})
	synctest.Test(t, func(t *testing.T) {
		if got := transcribeOn(t, newClocked(t, cpu, 4).queue, r, request.Request{}); !reflect.DeepEqual(got, want) {
			t.Errorf("got %.200q in %s", got.Text(), got.Language)
		}
	})
}
