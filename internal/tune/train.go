package tune

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/whisper/whisper/internal/tune/lora"
	"github.com/whisper/whisper/quant"
)

const (
	// batchSize is the windows of a step, of which one is from each kind of rehearsal.
	batchSize = 8
	// newest is the last round's share in the mean adapter.
	newest = 0.3
	// The rate rises over the first steps.
	warmSteps = 10
	// The windows that are held back are rated after each pass, but within these numbers of steps.
	leastRound, mostRound = 24, 100
	// So many rounds in a row that gain less than leastGain end the training.
	leastGain, mostStalls = 0.005, 3
	// saveEvery bounds the work that a crash loses.
	saveEvery = time.Minute
)

// train returns the best adapter, and leaves the card free.
func (t *tuning) train(ctx context.Context, l lessons) (_ adapter, err error) {
	network, err := t.open()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, network.Close()) }()
	if err := t.encode(ctx, network, slices.Concat(l.learned, l.held, slices.Concat(l.rehearsals...))); err != nil {
		return nil, err
	}
	best, err := t.learn(ctx, network, l)
	if err != nil {
		return nil, err
	}
	return network.Adapter(best), nil
}

// learn returns the adapter that missed the least of the windows that are held back.
func (t *tuning) learn(ctx context.Context, network learner, l lessons) ([]float32, error) {
	c, err := t.resume(network, l)
	if err != nil {
		return nil, err
	}
	pass := quant.CeilDiv(len(l.learned), batchSize-len(l.rehearsals))
	round, steps, saved := min(max(pass, leastRound), mostRound), t.Passes*pass, time.Now()
	for c.Step < steps && c.Stalls < mostStalls && ctx.Err() == nil {
		t.Progress(Progress{Stage: Learning, Done: c.Step, Total: steps})
		examples, err := t.batch(l, c.Step)
		if err != nil {
			return nil, err
		}
		if _, err := network.Step(examples, t.Rate*min(float64(c.Step+1)/warmSteps, 1)); err != nil {
			return nil, err
		}
		if c.Step++; c.Step%round == 0 || c.Step == steps {
			err = t.judge(network, l, c, float64(c.Step)/float64(pass))
		}
		if err == nil && time.Since(saved) > saveEvery {
			err, saved = t.save(network, c), time.Now()
		}
		if err != nil {
			return nil, err
		}
	}
	if err := t.save(network, c); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		t.Notice("the work so far is kept, and the same command carries on")
		return nil, ctx.Err()
	}
	if c.Best == nil {
		return nil, fmt.Errorf("%w, since the model never got better on the windows that were held back%s", ErrNoGain, moreAdvice)
	}
	return c.Best, nil
}

// judge ends a round. It rates the rounds' mean adapter, in which the noise of single steps cancels out.
func (t *tuning) judge(network learner, l lessons, c *course, passes float64) error {
	state, err := network.State()
	if err != nil {
		return err
	}
	for i, mean := range c.Mean {
		c.Mean[i] = mean + newest*(state[i]-mean)
	}
	score, err := t.scoreHeld(network, c.Mean, l)
	if err != nil {
		return err
	}
	t.Remark(fmt.Sprintf("pass %.1f: it misses %.1f%% of the tokens that are held back", passes, 100*score.Missed))
	if c.Stalls++; score.Missed < c.Missed*(1-leastGain) {
		c.Stalls = 0
	}
	if score.Missed < c.Missed {
		c.Best, c.Missed = slices.Clone(c.Mean), score.Missed
	}
	return nil
}

func (t *tuning) scoreHeld(network learner, adapter []float32, l lessons) (lora.Score, error) {
	examples := make([]lora.Example, len(l.held))
	for i, w := range l.held {
		var err error
		if examples[i], err = t.example(w, plain, nil); err != nil {
			return lora.Score{}, err
		}
	}
	return network.Score(adapter, examples)
}

// batch returns a step's examples. They follow from its number, so a resumed training takes the same course.
func (t *tuning) batch(l lessons, step int) (examples []lora.Example, err error) {
	random := rand.New(rand.NewPCG(uint64(step), 1))
	windows := draw(l.learned, step, batchSize-len(l.rehearsals))
	for _, rehearsal := range l.rehearsals {
		windows = append(windows, draw(rehearsal, step, 1)...)
	}
	for _, w := range windows {
		example, err := t.example(w, forms[random.IntN(len(forms))], random)
		if err != nil {
			return nil, err
		}
		examples = append(examples, example)
	}
	return examples, nil
}

// draw returns a step's share of the windows, which come in a new order each time round.
func draw(windows []*window, step, count int) (drawn []*window) {
	for i := step * count; i < (step+1)*count; i++ {
		order := rand.New(rand.NewPCG(uint64(i/len(windows)), 2)).Perm(len(windows))
		drawn = append(drawn, windows[order[i%len(windows)]])
	}
	return drawn
}
