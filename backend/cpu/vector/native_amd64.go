package vector

import "golang.org/x/sys/cpu"

func native() (all []*Kernels) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VNNI {
		if cpu.X86.HasAMXTile && cpu.X86.HasAMXInt8 && mayUseTiles() {
			all = append(all, &Kernels{
				Name: "amx-int8", elementwise: elementwiseAVX512,
				Floats: floatsAVX512, Bytes: bytesAMX, CoarseBytes: bytesAMX, RectifiedBytes: bytesAMX,
			})
		}
		all = append(all, &Kernels{
			Name: "avx512-vnni", elementwise: elementwiseAVX512,
			Floats: floatsAVX512, Bytes: bytesAVX512, CoarseBytes: bytesAVX512, RectifiedBytes: bytesAVX512,
		})
	}
	if cpu.X86.HasAVXVNNI {
		all = append(all, &Kernels{
			Name: "avx-vnni", elementwise: elementwiseAVX2,
			Floats: floatsAVX2, Bytes: bytesAVXVNNI, CoarseBytes: bytesAVXVNNI, RectifiedBytes: bytesAVXVNNI,
		})
	}
	return append(all, &Kernels{
		Name: "avx2", elementwise: elementwiseAVX2,
		Floats: floatsAVX2, Bytes: bytesAVX2, CoarseBytes: coarseBytesAVX2, RectifiedBytes: rectifiedBytesAVX2,
	})
}

// Ceiling does that many 8-bit multiplications and additions as fast as AVX2's
// VPMADDUBSW and VPMADDWD can, on registers alone. Benchmarks compare products with it.
func Ceiling(operations int) { ceilingAVX2(operations / 64) }
