package schedule_test

import (
	"errors"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/whisper/whisper/audio/speech"
	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/internal/scripted"
)

var errBroken = errors.New("broken")

// hear decodes a window that holds one word, with so many beams.
func hear(t *testing.T, queue *schedule.Queue, token, beams int, urgent bool) error {
	d := decode.New(queue, scripted.Check(t, request.Request{BeamSize: beams}))
	samples := new(scripted.Recording).Say(token, 1).Samples
	w := d.Window(decode.Clip(samples, speech.Analyze(samples)))
	w.Urgent = urgent
	defer queue.Release(w)
	a, err := d.Decode(t.Context(), w, d.Plan(nil, "en", false), 0)
	if err == nil && !slices.Equal(a.Tokens, []int32{int32(token)}) {
		t.Errorf("heard %v, want %d", a.Tokens, token)
	}
	return err
}

func mustHear(t *testing.T, queue *schedule.Queue, token, beams int, urgent bool) {
	if err := hear(t, queue, token, beams, urgent); err != nil {
		t.Error(err)
	}
}

func TestBatchOfOneGrowsOnlyForBeams(t *testing.T) {
	s := &scripted.Model{Size: 1}
	queue := s.Queue(t, schedule.Options{})
	for _, beams := range []int{1, 1, 3} {
		mustHear(t, queue, 1000, beams, false)
	}
	queue.Close()
	if want := [][2]int{{1, 1}, {1, 3}}; !slices.Equal(s.Batches, want) || s.Held != 0 {
		t.Errorf("made the batches %v and kept %d, want %v and none", s.Batches, s.Held, want)
	}
	if err := hear(t, queue, 1000, 1, false); !errors.Is(err, schedule.ErrClosed) {
		t.Errorf("a closed queue gives %v", err)
	}
}

func TestUrgentWindowGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opened := make(chan struct{})
		s := &scripted.Model{Size: 1, OnWait: func() error { <-opened; return nil }}
		queue := s.Queue(t, schedule.Options{})
		var group sync.WaitGroup
		for token := 1000; token < 1004; token++ {
			group.Go(func() { mustHear(t, queue, token, 1, token == 1003) })
			synctest.Wait()
		}
		close(opened)
		group.Wait()
		if want := []int32{1000, 1003, 1001, 1002}; !slices.Equal(s.Encoded, want) {
			t.Errorf("encoded %v, want %v", s.Encoded, want)
		}
	})
}

func TestWindowsAreEncodedAheadInFullPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turn := make(chan struct{})
		s := &scripted.Model{Size: 4, Info: backend.Info{EncoderWindows: 2, SpareWindows: 3, StepsPerWait: 1}}
		s.OnWait = func() error { <-turn; return nil }
		queue := s.Queue(t, schedule.Options{})
		var group sync.WaitGroup
		var lock sync.Mutex
		var ended []int
		start := func(token int, urgent bool) {
			group.Go(func() {
				d := decode.New(queue, scripted.Check(t, request.Request{}))
				recording := new(scripted.Recording).Say(token, 20)
				w := d.Window(decode.Clip(recording.Samples, speech.Analyze(recording.Samples)))
				w.Urgent = urgent
				if _, err := d.Decode(t.Context(), w, d.Plan(nil, "en", false), 0); err != nil {
					t.Error(err)
				}
				lock.Lock()
				defer lock.Unlock()
				ended = append(ended, token)
				queue.Release(w)
			})
			synctest.Wait()
			turn <- struct{}{}
			synctest.Wait()
		}
		// Four windows run. The fifth waits for one more to fill a pass, and the last finds no entry.
		for i, want := range []int{1, 2, 3, 4, 4, 6, 6} {
			if start(1000+100*i, i == 6); len(s.Encoded) != want {
				t.Errorf("of %d windows, %d are encoded, not %d", i+1, len(s.Encoded), want)
			}
		}
		for len(ended) < 7 {
			turn <- struct{}{}
			synctest.Wait()
		}
		group.Wait()
		if slices.Index(ended, 1600) > slices.Index(ended, 1500) || s.MostRows != 4 || !slices.Equal(s.Batches, [][2]int{{6, 4}}) {
			t.Errorf("the windows ended as %v, at most %d at once, in the batches %v", ended, s.MostRows, s.Batches)
		}
	})
}

func TestAHalvedBatchGrowsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		room, sizes := 5, []int{}
		s := &scripted.Model{Size: 16, Fits: func(windows, _ int) bool { return windows <= room }}
		queue := s.Queue(t, schedule.Options{Resized: func(_, to int) { sizes = append(sizes, to) }})
		for _, c := range []struct {
			after time.Duration
			room  int
			want  []int
		}{{0, 5, []int{4}}, {time.Second, 16, []int{4}}, {time.Minute, 5, []int{4}}, {time.Hour, 16, []int{4, 16}}} {
			time.Sleep(c.after)
			room = c.room
			if mustHear(t, queue, 1000, 1, false); !slices.Equal(sizes, c.want) {
				t.Errorf("%+v: the sizes were %v", c, sizes)
			}
		}
	})
}

func TestABatchGrowsBackUnderLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		full := time.Now().Add(10 * time.Second)
		s := &scripted.Model{Size: 4, Fits: func(windows, _ int) bool { return windows <= 2 || time.Now().After(full) }}
		s.OnWait = func() error { time.Sleep(time.Second); return nil }
		queue := s.Queue(t, schedule.Options{})
		var group sync.WaitGroup
		for i := range 100 {
			group.Go(func() { mustHear(t, queue, 1000+i, 1, false) })
		}
		if group.Wait(); s.MostRows != 4 {
			t.Errorf("a step had at most %d rows, in the batches %v", s.MostRows, s.Batches)
		}
	})
}

func TestBeamsThatDoNotFitFailAlone(t *testing.T) {
	queue := (&scripted.Model{Size: 2, Fits: func(_, slots int) bool { return slots <= 2 }}).Queue(t, schedule.Options{})
	if err := hear(t, queue, 1000, 5, false); !errors.Is(err, schedule.ErrDevice) || !errors.Is(err, backend.ErrOutOfMemory) {
		t.Errorf("five beams give %v", err)
	}
	mustHear(t, queue, 1000, 1, false)
}

func TestAWindowThatBreaksTheDeviceFailsAlone(t *testing.T) {
	s := &scripted.Model{}
	s.OnWait = func() error {
		if s.Encoded[len(s.Encoded)-1] == 1313 {
			return errBroken
		}
		return nil
	}
	var faults []int
	queue := s.Queue(t, schedule.Options{Reopen: func(_ error, count int) (schedule.Device, error) {
		faults = append(faults, count)
		return s.Device(), nil
	}})
	if err := hear(t, queue, 1313, 1, false); !errors.Is(err, schedule.ErrDevice) || !errors.Is(err, errBroken) {
		t.Errorf("got %v", err)
	}
	if mustHear(t, queue, 1000, 1, false); queue.Err() != nil || !slices.Equal(faults, []int{1, 2, 3}) {
		t.Errorf("after the faults %v, the queue has the error %v", faults, queue.Err())
	}
}

func TestADeviceThatRanOutOfMemoryGetsASmallerBatch(t *testing.T) {
	s := &scripted.Model{}
	s.OnWait = func() error {
		if s.Batches[len(s.Batches)-1][0] > 2 {
			return backend.ErrOutOfMemory
		}
		return nil
	}
	mustHear(t, s.Queue(t, schedule.Options{Reopen: func(error, int) (schedule.Device, error) { return s.Device(), nil }}), 1000, 1, false)
}

func TestADeviceThatCannotBeOpenedEndsTheQueue(t *testing.T) {
	s := &scripted.Model{OnWait: func() error { return io.ErrUnexpectedEOF }}
	queue := s.Queue(t, schedule.Options{Reopen: func(error, int) (schedule.Device, error) { return schedule.Device{}, errBroken }})
	for _, err := range []error{hear(t, queue, 1000, 1, false), queue.Err()} {
		if !errors.Is(err, schedule.ErrDevice) || !errors.Is(err, errBroken) {
			t.Errorf("got %v", err)
		}
	}
}
