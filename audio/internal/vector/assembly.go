//go:build amd64 || arm64

package vector

// combineVector equals combinePlain, given at least one term.
//
//go:noescape
func combineVector(dst *[Lanes]float32, src []float32, terms []term)

// dotVector equals dotPlain, given a positive multiple of DotStep weights.
//
//go:noescape
func dotVector(weights, values []float32) float32

// addProductVector equals addProductPlain, given shapes that fit and are not empty.
//
//go:noescape
func addProductVector(dst, weights, src []Row)

// addFilteredVector equals addFilteredPlain, given shapes that fit and are not empty.
//
//go:noescape
func addFilteredVector(dst, taps, src []Row)

// fromInt16Vector equals fromInt16Plain, given a positive multiple of sampleStep results.
//
//go:noescape
func fromInt16Vector(dst []float32, data []byte)

// mixPairsVector equals mixPairsPlain, given a positive multiple of sampleStep results.
//
//go:noescape
func mixPairsVector(dst, pairs []float32, left, right float32)
