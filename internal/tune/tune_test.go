package tune

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/tune/lora"
	"github.com/whisper/whisper/models"
)

// fullMean is the running mean of the steps 0, 24 and 48, and bestMean and leastMean that at its other strengths.
const fullMean, bestMean, leastMean = 19, 13, 10

func TestTheBestAdapterIsWritten(t *testing.T) {
	r := newRig(t)
	mismatched, empty := recorded(100, 8), recorded(110, 8)
	mismatched.Text, empty.Text = "of another talk", "[music]"
	r.Recordings = append(r.Recordings, mismatched, empty, recorded(120, 3), recorded(130, 14))
	result, err := r.run(t.Context())
	if check(t, err); result != (Result{Windows: 3, Words: 24, Before: 9, After: 3}) {
		t.Errorf("the result is %+v", result)
	}
	r.expectSaid(t, "from 100 is left out", "from 110 is left out", "from 120: [{0 2}]", "from 130: [{0 2}]", "and holding back 0.1 more in 3 windows")
	if written, taken := r.writtenSteps(t), len(r.network.taken); written != bestMean || taken != (2+mostStalls)*leastRound || r.network.closed != 1 {
		t.Errorf("it wrote step %d of %d, and closed the card %d times", written, taken, r.network.closed)
	}
	if files, _ := os.ReadDir(r.Output); len(files) != len(models.AdapterFiles()) {
		t.Errorf("the folder holds %v", files)
	}
}

func TestTheStrengthIsChosen(t *testing.T) {
	// In each of three windows, so many words are misheard without an adapter, and at each strength.
	for name, c := range map[string]struct{ before, usual, full, least, want int }{
		"a clear gain":              {3, 2, 1, 0, fullMean},
		"a gain by chance":          {3, 3, 2, 0, bestMean},
		"only the full is no worse": {2, 3, 2, 0, fullMean},
		"only the least is":         {2, 3, 3, 2, leastMean},
	} {
		t.Run(name, func(t *testing.T) {
			r, misheard := newRig(t), map[int]int{bestMean: c.usual, fullMean: c.full, leastMean: c.least}
			r.Listen = func(_ context.Context, adapter string) (Listener, error) {
				if adapter == "" {
					return listener{c.before}, nil
				}
				return listener{misheard[r.stepsIn(t, adapter)]}, nil
			}
			result, err := r.run(t.Context())
			if check(t, err); r.writtenSteps(t) != c.want || result.After != 3*misheard[c.want] {
				t.Errorf("it wrote step %d, not %d, and reports %+v", r.writtenSteps(t), c.want, result)
			}
		})
	}
}

func TestClipsAreJoined(t *testing.T) {
	r := newRig(t)
	for i := range 14 {
		r.Recordings = append(r.Recordings, recorded(100+8*i, 8))
	}
	r.Recordings[24].Language, r.Recordings[25].Language = "fr", "fr"
	tuning := &tuning{Job: r.Job}
	var err error
	tuning.shelf.file, err = disk.Temp()
	check(t, err)
	defer func() { check(t, tuning.shelf.file.Close()) }()
	clips, err := tuning.prepare(t.Context(), listener{})
	check(t, err)
	joined, err := tuning.joinClips(clips)
	check(t, err)
	var counts []int
	for _, w := range joined {
		samples, err := tuning.samplesOf(w)
		check(t, err)
		heard, _ := listener{}.Transcribe(t.Context(), samples, "")
		if last := w.phrases[len(w.phrases)-1]; heard != w.text() || last.start != w.end-2 || last.end != w.end || w.end != cut.Seconds(len(samples)) {
			t.Errorf("a window of %g s says %q, and has the phrases %v", w.end, heard, w.phrases)
		}
		if tokens := tokensOf(w, withTimes, r.Model.Tokenizer, tuning.textRoom()); tokens[len(tokens)-1].ID != r.Model.Tokenizer.Special().End {
			t.Errorf("the text of %d clips has no room", len(w.phrases))
		}
		counts = append(counts, len(w.phrases))
	}
	if !slices.Equal(counts, []int{11, 11, 2, 2}) {
		t.Errorf("the windows have %v clips", counts)
	}
}

func TestNoWorseAdapterIsWritten(t *testing.T) {
	r := newRig(t)
	r.tuned.misheard = 4
	if _, err := r.run(t.Context()); !errors.Is(err, ErrNoGain) || !strings.Contains(err.Error(), "37.5% before, 50.0% after") || exists(r.Output) {
		t.Errorf("the error is %v, and the folder is there: %t", err, exists(r.Output))
	}

	check(t, os.Mkdir(r.Output, 0o777))
	check(t, r.Model.WriteAdapter(r.Output, r.network.Adapter([]float32{7})))
	if _, err := r.run(t.Context()); !errors.Is(err, request.ErrInvalid) {
		t.Errorf("an adapter that is there gives %v", err)
	}
	r.Overwrite, r.network.loss = true, func(steps int) float64 { return []float64{1, math.NaN()}[min(steps, 1)] }
	if _, err := r.run(t.Context()); !errors.Is(err, ErrNoGain) || r.writtenSteps(t) != 7 {
		t.Errorf("the error is %v, and the earlier adapter is now that of step %d", err, r.writtenSteps(t))
	}
}

func TestABetterAdapterOverwrites(t *testing.T) {
	r := newRig(t)
	check(t, os.Mkdir(r.Output, 0o777))
	check(t, r.Model.WriteAdapter(r.Output, r.network.Adapter([]float32{7})))
	r.Overwrite = true
	if _, err := r.run(t.Context()); err != nil || r.writtenSteps(t) != bestMean {
		t.Errorf("the error is %v, and the adapter is that of step %d", err, r.writtenSteps(t))
	}
}

func TestResumingTakesTheSameCourse(t *testing.T) {
	r := newRig(t)
	runUpTo := func(last int) (taken []string) {
		t.Helper()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r.network.taken, r.network.stepped = nil, func(steps int) {
			if steps == last {
				cancel()
			}
		}
		if _, err := r.run(ctx); !errors.Is(err, ctx.Err()) {
			t.Fatalf("the error is %v, not %v", err, ctx.Err())
		}
		return r.network.taken
	}
	whole := runUpTo(0)
	r.Output += "2"
	if parts := append(runUpTo(27), runUpTo(0)...); !slices.Equal(parts, whole) || r.writtenSteps(t) != bestMean {
		t.Errorf("it took %d steps in two parts, and %d other ones in one", len(parts), len(whole))
	}

	r.Output += "3"
	runUpTo(3)
	r.Recordings[0].Text += "."
	if taken := runUpTo(5); len(taken) != 5 {
		t.Errorf("with another text, it took %d of 5 steps", len(taken))
	}
	check(t, os.Truncate(filepath.Join(r.Output, ".tuning", "course"), 100))
	runUpTo(1)
	r.expectSaid(t, "the work so far is kept", "carrying on from step 27", "or other text", "cannot be read")
}

func TestRefusals(t *testing.T) {
	r := newRig(t)
	refused := func(want string) {
		t.Helper()
		if _, err := r.run(t.Context()); err == nil || !strings.Contains(err.Error(), want) || len(r.network.taken) > 0 {
			t.Errorf("the error is %v, which lacks %q", err, want)
		}
	}
	other, err := openFolder(r.Output, false)
	check(t, err)
	refused("another tuning is writing")
	check(t, other.close(false))
	r.Recordings = r.Recordings[:9]
	refused("only 9 windows")
	r.Recordings = make([]Recording, mostWindows+1)
	refused("more than the limit")
	if exists(r.Output) {
		t.Error("the folder is left behind")
	}

	r.Card.Driver = gputest.New(gputest.Card{Idle: true, Memory: 100 << 20})
	if _, err := r.openOnCard(); err == nil || !strings.Contains(err.Error(), "0.1 GB are free: freeze the encoder") {
		t.Errorf("a small card gives %v", err)
	}
}

func TestNF4IsTheLastResort(t *testing.T) {
	turbo, _ := models.Lookup("turbo")
	const rank = 32
	for free, want := range map[int64]lora.Options{
		24e9: {Rank: rank, Windows: 8, Roomy: true}, 5e9: {Rank: rank, Windows: 1}, 3.4e9: {Rank: rank, Windows: 1, NF4: true},
	} {
		if got, err := (Settings{Rank: rank}).fit(turbo.Shape, free); got != want {
			t.Errorf("%d bytes give %+v and %v: %d", free, got, err, lora.Needs(turbo.Shape, got))
		}
	}
}
