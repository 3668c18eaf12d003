package models

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

// lowRank is what an adapter has for one module: a weight gains scale * up * down. With
// DoRA, each row of the sum then gets its length from magnitudes.
type lowRank struct {
	down, up, magnitudes quant.Tensor
}

// mergeInto changes a model's tensors by those that an adapter saved, each of which must find its place.
func (a *adapter) mergeInto(tensors, saved model.Tensors) error {
	modules := map[string]lowRank{}
	for _, key := range slices.Sorted(maps.Keys(saved)) {
		name := strings.Replace(strings.TrimPrefix(key, "base_model.model."), ".base_layer.", ".", 1)
		module, part, _ := strings.Cut(name, ".lora_")
		factors := modules[module]
		switch {
		case strings.Contains(name, "embed_tokens") || strings.Contains(name, "proj_out"):
			return fmt.Errorf("its tensor %.120q changes the tokens' matrix, which is not read: merge it with PEFT", key)
		case part == "A.weight":
			factors.down = saved[key]
		case part == "B.weight":
			factors.up = saved[key]
		case a.Decomposed && (part == "magnitude_vector" || part == "magnitude_vector.weight"):
			factors.magnitudes = saved[key]
		case part == "" && tensors[originalName(name)].Data != nil && slices.Equal(tensors[originalName(name)].Shape, saved[key].Shape):
			tensors[originalName(name)] = saved[key] // a bias or a module that was trained whole
			continue
		default:
			return fmt.Errorf("its tensor %.120q has no place in the model", key)
		}
		modules[module] = factors
	}
	if len(modules) == 0 {
		return errors.New("it holds no LoRA matrices")
	}
	names := slices.Sorted(maps.Keys(modules))
	merged, failures := make([]quant.Tensor, len(names)), make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, module := range names {
		group.Go(func() error {
			merged[i], failures[i] = a.merge(module, tensors[originalName(module+".weight")], modules[module])
			return nil
		})
	}
	_ = group.Wait() // the first failure by name is reported, and not the first in time
	for i, module := range names {
		if failures[i] != nil {
			return failures[i]
		}
		tensors[originalName(module+".weight")] = merged[i]
	}
	return nil
}

// merge gives f32 weights for f32, and f16 for the rest, since coarser formats would round a small change away.
func (a *adapter) merge(module string, weight quant.Tensor, l lowRank) (quant.Tensor, error) {
	if len(weight.Shape) < 2 || len(l.down.Shape) < 2 || len(l.up.Shape) < 2 || a.Decomposed && l.magnitudes.Data == nil {
		return weight, fmt.Errorf("its module %.120q is incomplete, or is not in the model", module)
	}
	rows, rank, columns := weight.Shape[0], l.down.Shape[0], weight.Len()/weight.Shape[0]
	if !slices.Equal(l.down.Shape[1:], weight.Shape[1:]) || l.up.Shape[0] != rows || l.up.Len() != rows*rank || a.Decomposed && l.magnitudes.Len() != rows {
		return weight, fmt.Errorf("its module %.120q does not fit weights of the shape %v: it is for another model", module, weight.Shape)
	}
	scale, err := a.scale(module, rank)
	if err != nil {
		return weight, err
	}
	matrix := func(t quant.Tensor, rows, columns int) blas32.General {
		return blas32.General{Rows: rows, Cols: columns, Stride: columns, Data: t.Float32s()}
	}
	sum := matrix(weight, rows, columns)
	blas32.Gemm(blas.NoTrans, blas.NoTrans, scale, matrix(l.up, rows, rank), matrix(l.down, rank, columns), 1, sum)
	if a.Decomposed {
		for i, magnitude := range l.magnitudes.Float32s() {
			row := blas32.Vector{N: columns, Inc: 1, Data: sum.Data[i*columns:]}
			blas32.Scal(magnitude/blas32.Nrm2(row), row)
		}
	}
	const largestHalf = 65504
	if slices.ContainsFunc(sum.Data, func(v float32) bool { return !(math.Abs(float64(v)) <= largestHalf) }) {
		return weight, fmt.Errorf("its module %.120q gives weights that are not finite", module)
	}
	result := quant.FromFloat32(sum.Data, weight.Shape...)
	if weight.Type != quant.F32 {
		result = result.Convert(quant.F16)
	}
	return result, nil
}
