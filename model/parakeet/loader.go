package parakeet

import (
	"fmt"
	"math"
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/model/internal/handles"
	"github.com/whisper/whisper/quant"
)

// loader binds named tensors to handles, in the forms that the ops take.
type loader struct {
	handles.Set
	tensors Tensors
}

func (l *loader) dense(spec backend.DenseSpec) backend.Dense {
	return handles.Make(&l.Set, l.Device.NewDense, spec)
}

// spec stacks the named parts as matrices, whatever further axes they have as convolutions.
func (l *loader) spec(use backend.Use, norm string, parts ...string) backend.DenseSpec {
	spec := backend.DenseSpec{Name: parts[0], Use: use}
	for _, part := range parts {
		weight := l.tensors[part+".weight"]
		weight.Shape = []int{weight.Shape[0], weight.Len() / weight.Shape[0]}
		spec.Parts = append(spec.Parts, backend.Part{Weight: weight, Bias: l.tensors[part+".bias"]})
	}
	if norm != "" {
		spec.Norm = new(l.norm(norm))
	}
	return spec
}

func (l *loader) norm(name string) backend.NormSpec {
	return backend.NormSpec{Gain: l.tensors[name+".weight"], Shift: l.tensors[name+".bias"]}
}

func (l *loader) matrix(norm string, parts ...string) backend.Dense {
	return l.dense(l.spec(backend.ForEncoder, norm, parts...))
}

func (l *loader) fine(name string) backend.Dense {
	spec := l.spec(backend.ForEncoder, "", name)
	spec.Fine = true
	return l.dense(spec)
}

func (l *loader) scaled(name string, scale float32) backend.Dense {
	spec := l.spec(backend.ForEncoder, "", name)
	spec.Scale = scale
	return l.dense(spec)
}

func (l *loader) feedForward(norm, name string, scale float32) feedForward {
	return feedForward{up: l.matrix(norm, name+".linear1"), down: l.scaled(name+".linear2", scale/2)}
}

func (l *loader) floats(name string) []float32 { return l.tensors[name].Float32s() }

// rows makes a buffer with a row for each tensor.
func (l *loader) rows(names ...string) backend.Buffer {
	var values []float32
	for _, name := range names {
		values = append(values, l.floats(name)...)
	}
	return l.Table(values, backend.BufferSpec{Role: backend.Exact, Rows: len(names), Cols: len(values) / len(names)})
}

// computed describes a matrix of values that are not the checkpoint's as they stand.
func computed(use backend.Use, name string, weights, bias []float32) backend.DenseSpec {
	part := backend.Part{Weight: quant.FromFloat32(weights, len(bias), len(weights)/len(bias)), Bias: quant.FromFloat32(bias, len(bias))}
	return backend.DenseSpec{Name: name, Use: use, Parts: []backend.Part{part}}
}

// bandsFirst turns a matrix's inputs from [channel][band] to [band][channel], as Subsample leaves them.
func (l *loader) bandsFirst(name string, scale float32) backend.Dense {
	tensor := l.tensors[name+".weight"]
	depth := tensor.Shape[1]
	weights, row := make([]float32, tensor.Len()), make([]float32, depth)
	for first := 0; first < len(weights); first += depth {
		tensor.ReadFloat32(row, first)
		for i, weight := range row {
			weights[first+i%subsampledBands*(depth/subsampledBands)+i/subsampledBands] = weight
		}
	}
	spec := computed(backend.ForEncoder, name, weights, l.floats(name+".bias"))
	spec.Scale, spec.Fine = scale, true
	return l.dense(spec)
}

// normalizedFilter folds the batch norm that follows a filter into it.
func (l *loader) normalizedFilter(name, norm string) backend.Dense {
	weights, bias := l.floats(name+".weight"), l.floats(norm+".bias")
	mean, variance := l.floats(norm+".running_mean"), l.floats(norm+".running_var")
	for channel, gain := range l.floats(norm + ".weight") {
		gain /= float32(math.Sqrt(float64(variance[channel]) + backend.NormEpsilon))
		bias[channel] -= gain * mean[channel]
		for tap := range backend.FilterTaps {
			weights[channel*backend.FilterTaps+tap] *= gain
		}
	}
	return l.dense(computed(backend.ForFilter, name, weights, bias))
}

// centred takes the mean of a matrix's leading rows from each of them. Their softmax stays as it was, and
// they lose the few large columns that they share, which would take most of the range of 8 bits.
func (l *loader) centred(name string, rows int) backend.Dense {
	weights, mean := l.floats(name+".weight"), make([]float32, l.tensors[name+".weight"].Shape[1])
	leading := slices.Chunk(weights[:rows*len(mean)], len(mean))
	for row := range leading {
		for i, weight := range row {
			mean[i] += weight / float32(rows)
		}
	}
	for row := range leading {
		for i := range row {
			row[i] -= mean[i]
		}
	}
	return l.dense(computed(backend.ForSearch, name+".weight", weights, l.floats(name+".bias")))
}

// lstm puts a layer's two matrices side by side, and adds up its two biases.
func (l *loader) lstm(name string, layer int) backend.Dense {
	named := func(part string) string { return fmt.Sprintf("%s.%s_l%d", name, part, layer) }
	below, own, bias := l.tensors[named("weight_ih")], l.tensors[named("weight_hh")], l.floats(named("bias_ih"))
	width := below.Shape[1]
	weights := make([]float32, 2*below.Len())
	for gate, second := range l.floats(named("bias_hh")) {
		below.ReadFloat32(weights[2*gate*width:][:width], gate*width)
		own.ReadFloat32(weights[(2*gate+1)*width:][:width], gate*width)
		bias[gate] += second
	}
	return l.dense(computed(backend.ForSearch, named("weight"), weights, bias))
}
