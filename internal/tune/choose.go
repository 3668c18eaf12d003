package tune

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/quant"
)

// adapter has the matrices by the names of their layers.
type adapter = map[string]models.LowRank

// A strength scales what an adapter adds. Its last third costs on words and voices that the recordings lack.
// It pays only where the model was sure of what the user corrects, as turbo is of its spelling.
const usualStrength, leastStrength = 11.0 / 16, 0.5

// weakened returns the adapter at a strength.
func weakened(a adapter, strength float32) adapter {
	scaled := adapter{}
	for name, layer := range a {
		up := layer.Up.Float32s()
		for i := range up {
			up[i] *= strength
		}
		scaled[name] = models.LowRank{Down: layer.Down, Up: quant.FromFloat32(up, layer.Up.Shape...)}
	}
	return scaled
}

// choose leaves the adapter in the work folder at its usual strength. It takes the full one if that makes fewer
// errors by more than chance would, and any other that is no worse than the model if the usual one is.
func (t *tuning) choose(ctx context.Context, full adapter, held []*window) (best Result, err error) {
	strengths, chosen := []float32{usualStrength, 1, leastStrength}, float32(0)
	for i, strength := range strengths {
		if strength == leastStrength && !best.worse() {
			break
		}
		t.Progress(Progress{Stage: Comparing, Done: i, Total: len(strengths)})
		result, err := t.compare(ctx, weakened(full, strength), held)
		if err != nil {
			return result, err
		}
		if i == 0 || float64(best.After-result.After) > math.Sqrt(float64(best.After)) || best.worse() && !result.worse() {
			best, chosen = result, strength
		}
	}
	if chosen != usualStrength {
		t.Remark(fmt.Sprintf("the adapter makes fewer errors at %.0f%% of its strength than at the usual %.0f%%", 100*chosen, 100*usualStrength))
	}
	return best, t.Model.WriteAdapter(t.folder.work, weakened(full, chosen))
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
