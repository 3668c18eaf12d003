package cpu

import (
	"slices"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu/vector"
	"github.com/whisper/whisper/quant"
)

const (
	// subsampleFrames is how many frames a task makes. All that they are made of stays in the L2 cache.
	subsampleFrames = 4
	// patchDepth is the taps of the first convolution, as the depth of a product.
	patchDepth = 16
)

var (
	ones  = slices.Repeat([]float32{1}, strip)
	zeros = make([]float32, strip)
)

// subsampleJob is a Subsample. Each of its three stages is a product, whose rows are the bands of a run of times,
// and a ReLU. The first two are made a strip at a time, and go through the next stage's filter at once.
type subsampleJob struct {
	kernels *vector.Kernels
	out, in *buffer
	// matrices are the first filter and the mixers.
	matrices [3]*dense
	filters  [2]*filter
	tasks    []subsampleTask
}

type subsampleTask struct {
	// frames lie in out, and the window's features in in.
	frames          span
	start, features int
}

// Subsample runs the convolutions that turn features into frames.
func (d *Device) Subsample(op backend.Subsample) {
	j := &subsampleJob{
		kernels: d.kernels, out: op.Out.(*buffer), in: op.In.(*buffer),
		matrices: [3]*dense{op.Filters[0].(*filter).asMatrix(d.kernels.Floats), op.Mixers[0].(*dense), op.Mixers[1].(*dense)},
		filters:  [2]*filter{op.Filters[1].(*filter), op.Filters[2].(*filter)},
	}
	inStart, outStart := 0, 0
	for _, features := range op.Lengths {
		frames := quant.CeilDiv(features, backend.Subsampling)
		for _, s := range spans([]int{frames}, subsampleFrames) {
			s.start = outStart
			j.tasks = append(j.tasks, subsampleTask{s, inStart, features})
		}
		inStart, outStart = inStart+features, outStart+frames
	}
	d.run(j, len(j.tasks))
}

// asMatrix returns the filter as a product with patches of a single channel.
func (f *filter) asMatrix(format *vector.Format) *dense {
	m := &dense{format: format, columns: len(f.strips) * strip, depth: patchDepth}
	m.matrix = new(scratch).bytes(format.MatrixSize(m.columns, m.depth))
	weights := make([]float32, patchDepth*strip)
	for column := 0; column < m.columns; column += format.Width {
		packed, within := f.strips[column/strip], column%strip
		copy(weights, packed[:backend.FilterTaps*strip])
		format.EncodePanel(m.matrix[format.MatrixSize(column, m.depth):], weights[within:], strip, m.depth, packed[backend.FilterTaps*strip+within:])
	}
	return m
}

// image is a run of times of a stage's result. Some may be outside the window, which has length of them.
type image struct{ from, to, length, bands int }

// source returns the part of the stage before that a filter reads, if that has so many times.
func (i image) source(length int) image { return image{2*i.from - 1, 2 * i.to, length, 2 * i.bands} }

func (i image) rows() int { return (i.to - i.from) * i.bands }

func (j *subsampleJob) do(w *worker, task int) {
	t := j.tasks[task]
	third := image{t.frames.from, t.frames.to, t.frames.length, backend.FeatureBands / backend.Subsampling}
	second := third.source(quant.CeilDiv(t.features, 4))
	first := second.source(quant.CeilDiv(t.features, 2))

	rows := j.patches(w, t, first)
	rows = j.stage(w, 0, rows, first, second)
	rows = j.stage(w, 1, rows, second, third)
	m := j.matrices[2]
	for frame := third.from; frame < third.to; frame++ {
		out := j.out.row(t.frames.start + frame)
		m.format.Multiply(&vector.Product{
			Out: out, OutStride: m.columns, In: rows[(frame-third.from)*third.bands*m.format.RowSize(m.depth):],
			Matrix: m.matrix, Rows: third.bands, Columns: m.columns, Depth: m.depth,
		})
		rectify(j.kernels, out)
	}
}

// patches returns the features under each place of the first filter, as rows of a product.
func (j *subsampleJob) patches(w *worker, t subsampleTask, first image) []byte {
	size := j.matrices[0].format.RowSize(patchDepth)
	rows := w.rows.bytes(first.rows() * size)
	clear(rows)
	for time := first.from; time < first.to; time++ {
		for a := range vector.FilterSide {
			if row := 2*time - 1 + a; row >= 0 && row < t.features {
				features := j.in.row(t.start + row)
				patches := vector.Floats(rows[(time-first.from)*first.bands*size:])[a*vector.FilterSide:]
				patches[1], patches[2] = features[0], features[1]
				for band := 1; band < first.bands; band++ {
					*(*[vector.FilterSide]float32)(patches[band*size/4:]) = [vector.FilterSide]float32(features[2*band-1:])
				}
			}
		}
	}
	return rows
}

// stage finishes the stage whose product has the given rows, and returns those of the next.
func (j *subsampleJob) stage(w *worker, stage int, rows []byte, this, next image) []byte {
	m, mixer := j.matrices[stage], j.matrices[stage+1]
	line := (1 + this.bands) * strip // a band of zeros comes first
	lines, filtered := w.scores.floats(vector.FilterSide*line), w.values.floats(next.rows()*m.columns)
	for i, weights := range j.filters[stage].strips {
		for time := this.from; time < this.to; time++ {
			// Three times give one of the next stage, and the last of them is the first of the next three.
			step := time - this.from
			values := lines[min(step, 2-step%2)*line:][:line]
			if clear(values[:strip]); time < 0 || time >= this.length {
				clear(values)
			} else {
				m.format.Multiply(&vector.Product{
					Out: values[strip:], OutStride: strip, In: rows[step*this.bands*m.format.RowSize(m.depth):],
					Matrix: m.matrix[m.format.MatrixSize(i*strip, m.depth):], Rows: this.bands, Columns: strip, Depth: m.depth,
				})
				rectify(j.kernels, values[strip:])
			}
			if step > 0 && step%2 == 0 {
				j.kernels.Filter(filtered[(step/2-1)*next.bands*m.columns+i*strip:], m.columns, lines, 2*strip, line, next.bands, weights)
				copy(lines, values)
			}
		}
	}
	size := mixer.format.RowSize(mixer.depth)
	rows = w.rows.bytes(next.rows() * size)
	for row := range next.rows() {
		values := filtered[row*m.columns:][:m.columns]
		mixer.encodeRow(j.kernels, rows[row*size:], values, values)
	}
	return rows
}

// rectify applies a ReLU to whole strips.
func rectify(kernels *vector.Kernels, values []float32) {
	kernels.Activate(values, strip, values, strip, len(values)/strip, ones, zeros, 0)
}
