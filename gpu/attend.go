package gpu

import "github.com/whisper/whisper/kernels"

// Attend is attention that has a backward pass, with scores scaled by HeadSize^-0.5.
type Attend struct {
	// Queries, Keys and Values are F16, with a row for each time of each sequence and HeadSize
	// columns for each head. A sequence may have other numbers of queries and of keys, unless it is Causal.
	Queries, Keys, Values *Tensor
	Sequences             int
	Causal                bool
	// Out is like Queries. Statistics, which the backward pass reads, is F32, with at least
	// AttendStatistics elements. Nil stands for a new tensor.
	Out, Statistics *Tensor
}

// AttendStatistics returns the size of the Statistics of sequences that have so many queries each.
func AttendStatistics(sequences, heads, queries int) int {
	return 2 * sequences * heads * kernels.AttendRows(queries)
}

// Attend runs the op, and returns it with its Out and Statistics.
func (s *Stream) Attend(op Attend) Attend {
	if s.checkAttend(&op) {
		s.attend(kernels.AttendForward, AttendBackward{Attend: op})
	}
	return op
}

func (s *Stream) checkAttend(op *Attend) bool {
	const mostSequences = 1<<16 - 1
	queries, keys := op.Queries, op.Keys
	if !s.require(queries.is(kernels.F16) && queries.Columns()%kernels.HeadSize == 0 && keys.is(kernels.F16) && keys.Columns() == queries.Columns() &&
		op.Values.isMatrix(keys.Rows(), keys.Columns(), kernels.F16) && (!op.Causal || keys.Rows() == queries.Rows()),
		"attend: the queries %v, the keys %v and the values %v do not fit", queries, keys, op.Values) ||
		!s.require(op.Sequences > 0 && op.Sequences <= mostSequences && queries.Rows()%op.Sequences == 0 && keys.Rows()%op.Sequences == 0,
			"attend: the queries %v and the keys %v are not %d sequences, from 1 to %d", queries, keys, op.Sequences, mostSequences) {
		return false
	}
	size := AttendStatistics(op.Sequences, queries.Columns()/kernels.HeadSize, queries.Rows()/op.Sequences)
	op.Out, op.Statistics = s.outputLike("attend: the output", op.Out, queries), s.output(op.Statistics, kernels.F32, size)
	return s.require(op.Statistics.is(kernels.F32) && product(op.Statistics.shape) >= size, "attend: the statistics %v are not %d of f32", op.Statistics, size)
}

// outputLike returns the caller's tensor, which must have another's type and size, or else a new one.
func (s *Stream) outputLike(what string, given, other *Tensor) *Tensor {
	out := s.output(given, other.t, other.shape...)
	s.require(out.isMatrix(other.Rows(), other.Columns(), other.t), "%s is %v, not %v", what, out, other)
	return out
}

// AttendBackward takes the gradient of an Attend's Out to those of its inputs.
type AttendBackward struct {
	// Attend is what the forward pass returned.
	Attend
	OutGradient *Tensor
	// Each gradient is like what it is of, and is overwritten. Nil stands for a new tensor.
	QueriesGradient, KeysGradient, ValuesGradient *Tensor
}

// AttendBackward runs the op and returns its three gradients.
func (s *Stream) AttendBackward(op AttendBackward) (queries, keys, values *Tensor) {
	if s.require(op.Out != nil && op.Statistics != nil && op.OutGradient != nil, "attend backward: the output, its gradient or the statistics are missing") &&
		s.checkAttend(&op.Attend) {
		s.outputLike("attend backward: the output's gradient", op.OutGradient, op.Queries)
		op.QueriesGradient = s.outputLike("attend backward: the queries' gradient", op.QueriesGradient, op.Queries)
		op.KeysGradient = s.outputLike("attend backward: the keys' gradient", op.KeysGradient, op.Keys)
		op.ValuesGradient = s.outputLike("attend backward: the values' gradient", op.ValuesGradient, op.Values)
		s.attend(kernels.AttendToQueries, op)
		s.attend(kernels.AttendToKeys, op)
	}
	return op.QueriesGradient, op.KeysGradient, op.ValuesGradient
}

func (s *Stream) attend(pass kernels.AttendPass, op AttendBackward) {
	kernel := kernels.Attend{Pass: pass, Causal: op.Causal}
	heads, queries, keys := op.Queries.Columns()/kernels.HeadSize, op.Queries.Rows()/op.Sequences, op.Keys.Rows()/op.Sequences
	s.Launch(kernel, kernel.Grid(op.Sequences, heads, queries, keys), op.Queries, op.Keys, op.Values, op.Out, op.Statistics,
		op.OutGradient, op.QueriesGradient, op.KeysGradient, op.ValuesGradient, heads, queries, keys)
}
