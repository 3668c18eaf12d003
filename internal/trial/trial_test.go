package trial

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/models"
)

// faulty is the CPU with one op wrong.
type faulty struct {
	backend.Device
	op string
}

func (f faulty) Conv(op backend.Conv) {
	if f.op == "convolution" {
		op.Add = nil
	}
	f.Device.Conv(op)
}

func (f faulty) Linear(op backend.Linear) {
	if f.op == "encoder's product" && op.Rows == checked.AudioPositions && op.Accumulate {
		op.Rows-- // the edge of a tile
	}
	if f.op == "step's product" && op.Rows == 1 {
		op.GELU = false
	}
	f.Device.Linear(op)
}

func (f faulty) Attention(out, query backend.Buffer, cache backend.Cache, windows int) {
	if f.Device.Attention(out, query, cache, windows); f.op == "attention" {
		f.Upload(out, make([]float32, checked.Width))
	}
}

func (f faulty) Pick(logits backend.Buffer, slots backend.Slots, rows int) {
	if f.op != "pick" {
		f.Device.Pick(logits, slots, rows)
	}
}

// trialOf returns the trial of a faulty device, and how often that has been opened.
func trialOf(t *testing.T, op string) (Trial, *int) {
	opened := new(int)
	return Trial{Path: filepath.Join(t.TempDir(), "new", "verdict"), Announce: func(error) {}, Open: func() (backend.Device, error) {
		*opened++
		device, err := cpu.New(cpu.Options{Precision: cpu.F32, Threads: 1})
		return faulty{device, op}, err
	}}, opened
}

func TestAWrongOpFailsEveryTime(t *testing.T) {
	for _, op := range []string{"convolution", "encoder's product", "step's product", "attention", "pick"} {
		trial, opened := trialOf(t, op)
		for range 3 {
			if _, err := trial.Run(t.Context()); !errors.Is(err, ErrWrong) {
				t.Errorf("a wrong %s gives %v", op, err)
			}
		}
		if *opened != 3 {
			t.Errorf("a wrong %s was tried %d times", op, *opened)
		}
	}
}

func TestWhichVerdictsAreKept(t *testing.T) {
	for _, c := range []struct {
		content string
		old     bool
		trials  int
	}{
		{`{"Passed": true, "GPU": 2, "CPU": 1}`, true, 0},
		{`{"Passed": true, "GPU": 1, "CPU": 2}`, false, 0},
		{`{"Passed": true, "GPU": 1, "CPU": 2}`, true, 1},
		{`{"Unfinished": 2}`, true, 1},
		{`{"Passed": tr`, false, 1},
	} {
		trial, opened := trialOf(t, "")
		trial.Path = filepath.Join(t.TempDir(), "verdict")
		if err := os.WriteFile(trial.Path, []byte(c.content), 0o644); err != nil {
			t.Fatal(err)
		}
		if c.old {
			if err := os.Chtimes(trial.Path, time.Time{}, time.Now().Add(-2*shelfLife)); err != nil {
				t.Fatal(err)
			}
		}
		_, first := trial.Run(t.Context())
		if _, err := trial.Run(t.Context()); first != nil || err != nil || *opened != c.trials {
			t.Errorf("%+v: %d trials, with %v and %v", c, *opened, first, err)
		}
	}
}

func TestADeviceWhoseTrialsDidNotFinishMustBeAskedFor(t *testing.T) {
	trial, _ := trialOf(t, "")
	var atACrash []byte
	crashing := trial
	crashing.Open = func() (_ backend.Device, err error) {
		atACrash, err = os.ReadFile(trial.Path)
		return nil, errors.Join(err, io.EOF)
	}
	for range 2 {
		if _, err := crashing.Run(t.Context()); !errors.Is(err, io.EOF) || os.WriteFile(trial.Path, atACrash, 0o644) != nil {
			t.Fatalf("it was not tried: %v", err)
		}
	}
	if _, err := trial.Run(t.Context()); !errors.Is(err, ErrUnfinished) {
		t.Errorf("got %v", err)
	}
	for _, trial.Insist = range []bool{true, false} {
		if _, err := trial.Run(t.Context()); err != nil {
			t.Error(err)
		}
	}
}

func TestAnInterruptNeitherWaitsNorCounts(t *testing.T) {
	trial, _ := trialOf(t, "")
	for range 3 {
		ctx, interrupt := context.WithCancel(t.Context())
		trial.Open = func() (backend.Device, error) {
			interrupt()
			<-t.Context().Done()
			return nil, io.EOF
		}
		if _, err := trial.Run(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	}
}

func TestAVerdictThatCannotBeKeptIsTold(t *testing.T) {
	trial, _ := trialOf(t, "")
	var told error
	trial.Path, trial.Announce = filepath.Join(os.Args[0], "verdict"), func(unkept error) { told = unkept }
	if _, err := trial.Run(t.Context()); err != nil || told == nil {
		t.Errorf("got %v, and was told %v", err, told)
	}
}

func TestAPaceTellsAnEncodersTime(t *testing.T) {
	turbo, _ := models.Lookup("turbo")
	if got := Pace(1e12).Seconds(turbo.Shape); got < 2.25 || got > 2.35 {
		t.Errorf("turbo takes %g s at 1 TFLOP/s", got)
	}
}
