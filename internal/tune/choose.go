package tune

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/whisper/whisper/models"
)

// adapter has the matrices by the names of their layers.
type adapter = map[string]models.LowRank

// weakStrength scales what an adapter adds. The last third costs on words and voices that the recordings lack.
// It pays only where the model was sure of what the user corrects, as turbo is of its spelling.
const weakStrength = 11.0 / 16

// choose leaves the weakened adapter in the work folder, unless the full one makes fewer errors by more than chance would.
func (t *tuning) choose(ctx context.Context, full, weakened adapter, held []*window) (Result, error) {
	t.Progress(Progress{Stage: Comparing, Total: 2})
	strong, err := t.compare(ctx, full, held)
	if err != nil {
		return strong, err
	}
	t.Progress(Progress{Stage: Comparing, Done: 1, Total: 2})
	weak, err := t.compare(ctx, weakened, held)
	if err != nil || float64(weak.After-strong.After) <= math.Sqrt(float64(weak.After)) {
		return weak, err
	}
	t.Remark("the adapter keeps its full strength, which makes clearly fewer errors")
	return strong, t.Model.WriteAdapter(t.folder.work, full)
}

// compare writes an adapter to the work folder, and transcribes the windows with it.
func (t *tuning) compare(ctx context.Context, a adapter, held []*window) (Result, error) {
	result := Result{Windows: len(held)}
	if err := t.Model.WriteAdapter(t.folder.work, a); err != nil {
		return result, err
	}
	listener, err := t.Listen(ctx, t.folder.work)
	if err != nil {
		return result, err
	}
	defer listener.Close() //nolint:errcheck // as in gather
	var after atomic.Int64
	err = eachWindow(ctx, held, func(ctx context.Context, w *window) error {
		samples, err := t.samplesOf(w)
		if err != nil {
			return err
		}
		heard, err := listener.Transcribe(ctx, samples, w.spoken)
		after.Add(int64(wordErrors(w.text(), heard)))
		return err
	})
	for _, w := range held {
		result.Words, result.Before = result.Words+len(plainWords(w.text())), result.Before+wordErrors(w.text(), w.heard)
	}
	result.After = int(after.Load())
	return result, err
}
