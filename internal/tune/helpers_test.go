package tune

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/cut"
	"github.com/whisper/whisper/internal/script"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/tune/lora"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/quant"
	"github.com/whisper/whisper/transcript"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTiny(t *testing.T) *models.Checkpoint {
	tiny, err := models.Open(t.Context(), testenv.Model(t, "tiny"), models.Options{Cache: t.TempDir()})
	check(t, err)
	t.Cleanup(func() { check(t, tiny.Close()) })
	return tiny
}

// In these recordings, word n lasts wordSeconds, and is a steady level of n/levels.
const wordSeconds, levels = 0.25, 256

func spell(n int) string { return fmt.Sprintf(" w%d", n*7919) }

// recorded has eight words from first on, and a text of so many.
func recorded(first, written int) Recording {
	var text strings.Builder
	for n := range written {
		text.WriteString(spell(first + n))
	}
	var samples []int16
	for n := range 8 {
		samples = append(samples, slices.Repeat([]int16{int16((first + n) << 15 / levels)}, wordSeconds*audio.SampleRate)...)
	}
	file := []byte("RIFF\xff\xff\xff\xffWAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x80\x3e\x00\x00\x00\x7d\x00\x00\x02\x00\x10\x00data\xff\xff\xff\xff")
	file, _ = binary.Append(file, binary.LittleEndian, samples)
	return Recording{Name: fmt.Sprint("from ", first), Text: text.String(), Open: func(context.Context) (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(file)), nil
	}}
}

// listener mishears so many of each window's first words.
type listener struct{ misheard int }

func (listener) Close() error { return nil }

func (listener) Align(_ context.Context, source cut.Source, text, _ string) (*transcript.Transcript, error) {
	if strings.Contains(text, "another") && len(text) < 20 {
		return nil, script.ErrMismatch
	}
	timed, words := &transcript.Transcript{Info: transcript.Info{Language: "de"}}, strings.Fields(text)
	for chunk := make([]float32, audio.SampleRate); ; {
		n, err := source.Read(chunk)
		if timed.Duration += cut.Seconds(n); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	var sentence transcript.Segment
	for i, word := range words[:min(len(words), 20)] {
		pace := min(timed.Duration/float64(len(words)), 1)
		sentence.Words = append(sentence.Words, transcript.Word{Text: " " + word, Start: float64(i) * pace, End: float64(i+1) * pace})
	}
	timed.Segments = append(timed.Segments, sentence)
	return timed, nil
}

func (l listener) Transcribe(_ context.Context, samples []float32, _ string) (string, error) {
	var text strings.Builder
	for i, level := range slices.Compact(slices.Clone(samples)) {
		if text.WriteString(spell(int(math.Round(float64(level * levels))))); i < l.misheard {
			text.WriteString("x")
		}
	}
	return text.String(), nil
}

// network has the number of its steps as its state, and as its loss a function of that.
type network struct {
	steps   int
	loss    func(steps int) float64
	stepped func(steps int)
	// taken has each step's rate and tokens.
	taken  []string
	closed int
}

func (n *network) Encode(mels [][]byte) ([][]byte, error) {
	return slices.Repeat([][]byte{{0}}, len(mels)), nil
}

func (n *network) Step(examples []lora.Example, rate float64) (lora.Score, error) {
	step := []any{rate}
	for _, example := range examples {
		step = append(step, example.Tokens)
	}
	n.steps, n.taken = n.steps+1, append(n.taken, fmt.Sprint(step))
	n.stepped(n.steps)
	return lora.Score{}, nil
}

func (n *network) Score([]float32, []lora.Example) (lora.Score, error) {
	return lora.Score{Missed: n.loss(n.steps)}, nil
}

func (n *network) State() ([]float32, error) { return []float32{float32(n.steps), -1}, nil }
func (n *network) SetState(state []float32)  { n.steps = int(state[0]) }
func (n *network) AdapterSize() int          { return 1 }

func (n *network) Close() error {
	n.closed++
	return nil
}

const tunedLayer = "decoder.blocks.0.attn.out"

// Adapter adds the number of steps to each weight of one of tiny's layers.
func (n *network) Adapter(state []float32) map[string]models.LowRank {
	const width = 384
	return map[string]models.LowRank{tunedLayer: {
		Down: quant.FromFloat32(slices.Repeat([]float32{1}, width), 1, width), Up: quant.FromFloat32(slices.Repeat(state, width), width, 1),
	}}
}

// rig is a tuning on 12 good recordings, whose loss is least after two rounds.
type rig struct {
	Job
	network *network
	// tuned is the model with the adapter.
	tuned listener

	mutex sync.Mutex
	said  string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{tuned: listener{1}, network: &network{stepped: func(int) {}, loss: func(steps int) float64 { return 1 + math.Abs(float64(steps-2*leastRound)) }}}
	say := func(message string) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.said += message + "\n"
	}
	r.Job = Job{
		Settings: Settings{Rank: 8, Rate: 1e-3, Passes: 200}, Model: openTiny(t), Output: filepath.Join(t.TempDir(), "adapter"),
		Notice: say, Remark: say, Progress: func(Progress) {},
		LeftOut: func(name string, misfits []transcript.Span, _ int) { say(fmt.Sprint(name, ": ", misfits)) },
		Listen: func(_ context.Context, adapter string) (Listener, error) {
			if adapter == "" {
				return listener{3}, nil
			}
			return r.tuned, nil
		},
	}
	for i := range 12 {
		r.Recordings = append(r.Recordings, recorded(1+8*i, 8))
	}
	return r
}

func (r *rig) run(ctx context.Context) (Result, error) {
	r.network.steps = 0
	return (&tuning{Job: r.Job, open: func() (learner, error) { return r.network, nil }}).run(ctx)
}

func (r *rig) expectSaid(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.said, part) {
			t.Errorf("%q is not in:\n%s", part, r.said)
		}
	}
}

// writtenSteps returns after how many steps the adapter in the output folder was taken.
func (r *rig) writtenSteps(t *testing.T) int {
	t.Helper()
	return r.stepsIn(t, r.Output)
}

func (r *rig) stepsIn(t *testing.T, folder string) int {
	t.Helper()
	tuned, err := models.Open(t.Context(), folder, models.Options{Cache: t.TempDir()})
	check(t, err)
	defer func() { check(t, tuned.Close()) }()
	first := func(c *models.Checkpoint) float64 { return float64(c.Tensors[tunedLayer+".weight"].Float32s()[0]) }
	return int(math.Round(first(tuned) - first(r.Model)))
}
