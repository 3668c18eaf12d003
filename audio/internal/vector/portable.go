//go:build !amd64 && !arm64

package vector

const accelerated = false

var (
	combineVector     = combinePlain
	dotVector         = dotPlain
	addProductVector  = addProductPlain
	addFilteredVector = addFilteredPlain
	fromInt16Vector   = fromInt16Plain
	mixPairsVector    = mixPairsPlain
	limitVector       = limitPlain
	multiplyAddVector = multiplyAddPlain
	addEchoVector     = addEchoPlain
	fromInt32Vector   = fromInt32Plain
	transposeVector   = transposePlain
	weighVector       = weighPlain
	halveVector       = halvePlain
	highPassVector    = highPassPlain
)
