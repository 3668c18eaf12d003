package gpu

import (
	"unsafe"

	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/kernels"
	"github.com/whisper/whisper/quant"
)

// UploadFunc sets a tensor's bytes to what fill writes. Before it returns it calls
// fill for each part, from several goroutines at once, with the part's offset in the
// tensor, which is a multiple of 4096.
func (s *Stream) UploadFunc(to *Tensor, fill func(part []byte, offset int)) {
	s.transfer(to, func(memory []byte, offset int, _ *segment) {
		s.staging.crew.inPieces(memory, offset, fill)
		s.device.uploaded.Add(int64(len(memory)))
		s.enqueue(task{run: func() error { return s.device.context.Upload(s.handle, to.data+driver.Pointer(offset), memory) }})
	})
}

// downloadFunc is UploadFunc's reverse. It calls take by the time that Wait returns.
func (s *Stream) downloadFunc(from *Tensor, take func(part []byte, offset int)) {
	s.transfer(from, func(memory []byte, offset int, holder *segment) {
		holder.arrivals = append(holder.arrivals, func() { s.staging.crew.inPieces(memory, offset, take) })
		s.device.downloaded.Add(int64(len(memory)))
		s.enqueue(task{run: func() error { return s.device.context.Download(s.handle, memory, from.data+driver.Pointer(offset)) }})
	})
}

func (s *Stream) transfer(t *Tensor, move func(memory []byte, offset int, holder *segment)) {
	if s.refuseCapture("a transfer") || !s.require(t != nil && t.device == s.device, "cannot transfer %v on this device", t) {
		return
	}
	for offset := 0; offset < t.Bytes(); offset += segmentBytes {
		if memory, holder := s.stage(min(segmentBytes, t.Bytes()-offset)); memory != nil {
			move(memory, offset, holder)
		}
	}
}

// holds checks that a tensor has n elements of one of the types.
func (s *Stream) holds(t *Tensor, n int, types ...kernels.Type) bool {
	return s.require(t.is(types...) && t.Rows()*t.Columns() == n, "cannot transfer %v as %d values of %v", t, n, types)
}

func bytesOf[T float32 | int32](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

// Upload sets an F16 or F32 tensor. It has read the values by the time it returns.
func (s *Stream) Upload(to *Tensor, values []float32) {
	if !s.holds(to, len(values), kernels.F16, kernels.F32) {
		return
	}
	source := quant.Tensor{Type: quant.F32, Shape: []int{len(values)}, Data: bytesOf(values)}
	s.UploadFunc(to, func(part []byte, offset int) {
		if to.t == kernels.F32 {
			copy(part, source.Data[offset:])
		} else {
			source.ReadHalf(unsafe.Slice((*uint16)(unsafe.Pointer(&part[0])), len(part)/2), offset/2)
		}
	})
}

// UploadInts sets an Int32 tensor. It has read the values by the time it returns.
func (s *Stream) UploadInts(to *Tensor, values []int32) {
	if s.holds(to, len(values), kernels.Int32) {
		s.UploadFunc(to, func(part []byte, offset int) { copy(part, bytesOf(values)[offset:]) })
	}
}

// UploadBytes sets a Uint8 tensor. It has read the data by the time it returns.
func (s *Stream) UploadBytes(to *Tensor, data []byte) {
	if s.holds(to, len(data), kernels.Uint8) {
		s.UploadFunc(to, func(part []byte, offset int) { copy(part, data[offset:]) })
	}
}

// Download reads an F16, F32 or FP8 tensor. The values are there when Wait has returned.
func (s *Stream) Download(values []float32, from *Tensor) {
	if !s.holds(from, len(values), kernels.F16, kernels.F32, kernels.FP8) {
		return
	}
	var scales []float32
	if from.t == kernels.FP8 {
		scales = make([]float32, from.Rows())
		s.Download(scales, from.Scales())
	}
	s.downloadFunc(from, func(part []byte, offset int) {
		switch from.t {
		case kernels.F32:
			copy(bytesOf(values)[offset:], part)
		case kernels.FP8:
			for i, code := range part {
				values[kernels.FP8Element(offset+i)] = kernels.FP8Value(code) * scales[(offset+i)/from.Columns()]
			}
		default:
			quant.Tensor{Type: quant.F16, Shape: []int{len(part) / 2}, Data: part}.ReadFloat32(values[offset/2:][:len(part)/2], 0)
		}
	})
}

// DownloadInts reads an Int32 tensor. The values are there when Wait has returned.
func (s *Stream) DownloadInts(values []int32, from *Tensor) {
	if s.holds(from, len(values), kernels.Int32) {
		s.downloadFunc(from, func(part []byte, offset int) { copy(bytesOf(values)[offset:], part) })
	}
}

// DownloadBytes reads a Uint8 tensor. The data is there when Wait has returned.
func (s *Stream) DownloadBytes(data []byte, from *Tensor) {
	if s.holds(from, len(data), kernels.Uint8) {
		s.downloadFunc(from, func(part []byte, offset int) { copy(data[offset:], part) })
	}
}

// Zero sets every byte of a tensor, which has a multiple of four, to 0.
func (s *Stream) Zero(t *Tensor) {
	if s.require(t != nil && t.Bytes()%4 == 0, "cannot zero %v", t) {
		s.enqueue(task{run: func() error { return s.device.context.Fill(s.handle, t.data, 0, t.Bytes()/4) }})
	}
}

// DownloadColumns is Download for the leading columns of an F32 matrix.
func (s *Stream) DownloadColumns(values []float32, from *Tensor, columns int) {
	if !s.require(from.is(kernels.F32) && columns <= from.Columns() && len(values) == from.Rows()*columns,
		"cannot transfer %d columns of %v as %d values", columns, from, len(values)) {
		return
	}
	stride, kept := 4*from.Columns(), 4*columns
	s.downloadFunc(from, func(part []byte, offset int) {
		for len(part) > 0 {
			row, at := offset/stride, offset%stride
			n := min(stride-at, len(part))
			if at < kept {
				copy(bytesOf(values)[row*kept+at:(row+1)*kept], part[:n])
			}
			part, offset = part[n:], offset+n
		}
	})
}
