package lora

import (
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/kernels"
)

// sublayer adds to the residual stream. Its backward pass adds to the stream's gradient, and to those of its
// adapters.
type sublayer interface {
	forward(pass)
	backward(pass)
}

// reach is what an attention's queries see.
type reach int

const (
	toAll reach = iota
	toPast
	toAudio
)

type attention struct {
	keptAttention
	reach                  reach
	norm                   gpu.Norm
	query, key, value, out *dense
}

// keptAttention is what the forward pass leaves for the backward one.
type keptAttention struct{ in, normed, queries, keys, values, mixed, statistics *gpu.Tensor }

func (l *layout) attention(name string, kept keptAttention, reach reach) *attention {
	square := func(part string) *dense { return l.learning(name+part, l.shape.Width, l.shape.Width) }
	return &attention{kept, reach, l.norm(name + "_ln"), square(".query"), square(".key"), square(".value"), square(".out")}
}

func (l *layout) keptAttention(queries, keys int) keptAttention {
	narrow := func(length int) *gpu.Tensor { return l.rows(kernels.F16, length, l.shape.Width) }
	return keptAttention{
		narrow(queries), l.ownOr(l.work.normed, l.Windows*queries, l.shape.Width), narrow(queries), narrow(keys), narrow(keys), narrow(queries),
		l.tensor(kernels.F32, 1, gpu.AttendStatistics(l.Windows, l.shape.Heads(), queries)),
	}
}

// op returns the attention itself, and the rows that its keys and values are made of.
func (a *attention) op(p pass, normed *gpu.Tensor) (_ gpu.Attend, source *gpu.Tensor) {
	if source = normed; a.reach == toAudio {
		source = p.audio
	}
	return gpu.Attend{
		Queries: p.own(a.queries), Keys: a.keys.Slice(0, source.Rows()), Values: a.values.Slice(0, source.Rows()),
		Sequences: p.Windows, Causal: a.reach == toPast, Out: p.own(a.mixed), Statistics: a.statistics,
	}, source
}

func (a *attention) forward(p pass) {
	normed := p.stream.Normalize(p.own(a.normed), p.keep(a.in), a.norm)
	op, source := a.op(p, normed)
	p.linear(a.query, gpu.Linear{In: normed, Out: op.Queries})
	p.linear(a.key, gpu.Linear{In: source, Out: op.Keys})
	p.linear(a.value, gpu.Linear{In: source, Out: op.Values})
	p.stream.Attend(op)
	p.linear(a.out, gpu.Linear{In: op.Out, Out: p.own(p.work.stream), Accumulate: true})
}

func (a *attention) backward(p pass) {
	w, normed := &p.work, p.own(a.normed)
	if !p.Roomy {
		p.stream.Normalize(normed, p.own(a.in), a.norm)
	}
	op, source := a.op(p, normed)
	toMixed, toNormed := p.own(w.mixedGradient), p.own(w.normedGradient)
	p.linearBackward(a.out, op.Out, gpu.Linear{In: p.own(w.rounded), Out: toMixed})
	toQueries, toKeys, toValues := p.stream.AttendBackward(gpu.AttendBackward{
		Attend: op, OutGradient: toMixed, QueriesGradient: p.own(w.queriesGradient),
		KeysGradient: w.keysGradient.Slice(0, source.Rows()), ValuesGradient: w.valuesGradient.Slice(0, source.Rows()),
	})
	p.linearBackward(a.query, normed, gpu.Linear{In: toQueries, Out: toNormed})
	toSource := toNormed
	if a.reach == toAudio {
		toSource = p.audioGradient
	}
	p.linearBackward(a.key, source, gpu.Linear{In: toKeys, Out: toSource, Accumulate: true})
	p.linearBackward(a.value, source, gpu.Linear{In: toValues, Out: toSource, Accumulate: true})
	p.normBackward(a.in, a.norm, toNormed, true)
}

type mlp struct {
	keptMLP
	norm     gpu.Norm
	up, down *dense
}

// keptMLP has the stream before and after its norm, and the hidden values before and after their GELU.
type keptMLP struct{ in, normed, raw, hidden *gpu.Tensor }

func (l *layout) mlp(name string, kept keptMLP, hidden int) *mlp {
	return &mlp{kept, l.norm(name + "_ln"), l.learning(name+".0", hidden, l.shape.Width), l.learning(name+".2", l.shape.Width, hidden)}
}

func (m *mlp) activate(p pass) *gpu.Tensor {
	return p.stream.Elementwise(gpu.Elementwise{In: p.own(m.raw), Activation: kernels.GELU, Out: p.own(m.hidden)})
}

func (m *mlp) forward(p pass) {
	p.linear(m.up, gpu.Linear{In: p.stream.Normalize(p.own(m.normed), p.keep(m.in), m.norm), Out: p.own(m.raw)})
	p.linear(m.down, gpu.Linear{In: m.activate(p), Out: p.own(p.work.stream), Accumulate: true})
}

func (m *mlp) backward(p pass) {
	if !p.Roomy {
		p.stream.Normalize(p.own(m.normed), p.own(m.in), m.norm)
		m.activate(p)
	}
	toHidden, toNormed := p.work.hiddenGradient.View(0, kernels.F16, p.rows, m.up.rows), p.own(p.work.normedGradient)
	p.linearBackward(m.down, p.own(m.hidden), gpu.Linear{In: p.own(p.work.rounded), Out: toHidden})
	p.stream.ActivationBackward(gpu.ActivationBackward{In: p.own(m.raw), Activation: kernels.GELU, OutGradient: toHidden, InGradient: toHidden})
	p.linearBackward(m.up, p.own(m.normed), gpu.Linear{In: toHidden, Out: toNormed})
	p.normBackward(m.in, m.norm, toNormed, true)
}

type keptBlock struct {
	attention keptAttention
	mlp       keptMLP
}

func (l *layout) keptBlock(length, hidden int) keptBlock {
	rows, width := l.Windows*length, l.shape.Width
	return keptBlock{l.keptAttention(length, length), keptMLP{
		l.tensor(kernels.F16, rows, width), l.ownOr(l.work.normed, rows, width), l.tensor(kernels.F16, rows, hidden), l.ownOr(l.work.hidden, rows, hidden),
	}}
}
