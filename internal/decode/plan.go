package decode

import (
	"context"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/internal/align"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/model"
)

// maxFirstTime is the latest time token that may open a window's text: 1 s.
const maxFirstTime = 50

// Plan is what a search starts from, and what it is to bring back. Tokens that are appended to
// it count as picked: the text may end right after them, and they are timed with the rest.
type Plan struct {
	backend.Sequence
	// Heard, if set, stands in for the probe that a prompt has swayed.
	Heard *Probe
	// end is the token that ends a sequence.
	end int32
	// With KeepScores, the cross-attention scores of this many heads and steps come back,
	// for the positions from scoresFrom on.
	heads, steps, scoresFrom int
	// script is the one script of Chinese that the text may be in, or "".
	script string
	// rated asks for the log-probability of the given tokens from Begin on.
	rated bool
	// catchLoops ends the search as soon as its text is a loop.
	catchLoops bool
}

// Plan returns the reference's plan for text that follows a prompt, with or without time tokens.
func (d *Decoder) Plan(prompt []int32, language string, times bool) Plan {
	var tokens []int32
	if len(prompt) > 0 {
		tokens = append([]int32{d.special.Previous}, prompt...)
	}
	r, probe := d.Request, len(tokens)
	tokens = append(tokens, d.special.Start)
	if r.Tokenizer.Multilingual() {
		id, _ := r.Tokenizer.LanguageToken(language) // Check or detection has vouched for it.
		task := d.special.Transcribe
		if r.Translate {
			task = d.special.Translate
		}
		tokens = append(tokens, id, task)
	}
	if !times {
		tokens = append(tokens, d.special.NoTimes)
	}
	b := ban{times: times}
	if r.Written(language) == "zh" && r.Sequential == nil {
		b.script = r.Writing(language)
	}
	positions := r.Shape.TextPositions
	return Plan{end: d.special.End, script: b.script, heads: r.AlignmentHeads, Sequence: backend.Sequence{
		Tokens: tokens, Begin: len(tokens), Limit: min(len(tokens)+positions/2, positions+1), Probe: probe,
		Suppress: d.suppressed(b), Times: times, MaxFirstTime: maxFirstTime,
	}}
}

// TimedPlan returns a plan that keeps what align.Words needs of so many steps of audio.
// Its text may fill the decoder, and ends as soon as it loops.
func (d *Decoder) TimedPlan(prompt []int32, language string, times bool, steps int) Plan {
	p := d.Plan(prompt, language, times)
	p.Limit, p.catchLoops = d.Request.Shape.TextPositions, true
	p.KeepScores, p.steps, p.scoresFrom = true, steps, p.Begin-1
	return p
}

// Force runs given text through the decoder. The attention covers the
// whole sequence, in which the text begins at the returned row.
func (d *Decoder) Force(ctx context.Context, w *schedule.Window, language string, tokens []int32) (text align.Text, begin int, err error) {
	p := d.Plan(nil, language, false)
	p.Tokens = append(append(p.Tokens, tokens...), d.special.End)
	p.rated, p.KeepScores, p.steps = true, true, w.Clip.Frames/2
	result, err := d.pass(ctx, w, p)
	return result.Text, p.Begin, err
}

// Seed returns the sampling seed of an attempt at the window that starts at a frame.
func Seed(frame, attempt int) uint32 {
	return uint32(frame)*0x9e3779b1 + uint32(attempt*request.MaxBestOf)
}

// Tail returns the last n tokens, or all if there are fewer.
func Tail(tokens []int32, n int) []int32 { return tokens[max(len(tokens)-n, 0):] }

// given returns the inputs that run all of the plan's tokens but the last.
func (p *Plan) given(slot int) []model.Input {
	inputs := make([]model.Input, len(p.Tokens)-1)
	for position := range inputs {
		pick := position == p.Probe || p.rated && position+1 >= p.Begin
		inputs[position] = model.Input{Row: backend.Row{Slot: slot, Position: position}, Pick: pick}
	}
	return inputs
}

// fetchAttention starts to download the scores of the positions from scoresFrom up to end, if the plan keeps any.
func (p *Plan) fetchAttention(device backend.Slots, end int, slotOf func(position int) int) *align.Attention {
	if !p.KeepScores {
		return nil
	}
	rows := make([]backend.Row, 0, end-p.scoresFrom)
	for position := p.scoresFrom; position < end; position++ {
		rows = append(rows, backend.Row{Slot: slotOf(position), Position: position})
	}
	a := align.NewAttention(len(rows), p.heads, p.steps)
	device.Scores(a.Scores, rows, a.Steps)
	return a
}
