package vector

import "golang.org/x/sys/cpu"

func native() (all []*Kernels) {
	if cpu.ARM64.HasI8MM {
		all = append(all, &Kernels{
			Name: "neon-i8mm", elementwise: elementwiseNEON,
			Floats: floatsNEON, Bytes: bytesNEONI8MM, CoarseBytes: bytesNEONI8MM, RectifiedBytes: bytesNEONI8MM,
		})
	}
	if cpu.ARM64.HasASIMDDP {
		all = append(all, &Kernels{
			Name: "neon-dot", elementwise: elementwiseNEON,
			Floats: floatsNEON, Bytes: bytesNEONDot, CoarseBytes: bytesNEONDot, RectifiedBytes: bytesNEONDot,
		})
	}
	return append(all, &Kernels{
		Name: "neon", elementwise: elementwiseNEON,
		Floats: floatsNEON, Bytes: bytesNEON, CoarseBytes: bytesNEON, RectifiedBytes: bytesNEON,
	})
}
