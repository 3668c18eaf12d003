package vulkan

import "github.com/whisper/whisper/backend/vulkan/internal/vk"

// tiled is a kernel of the encoder, with the rows and columns that one workgroup takes.
type tiled struct {
	kernel
	rows, columns int
}

// The ids of matrix.glsl's constants, and of the first that a kernel adds to them.
const matrixConstants, tilingConstants = 20, 25

// The subgroups of a workgroup in the matrix tier.
const productSubgroups, attentionSubgroups = 8, 4

// narrowLanes is the most that get the smallest tiles. They are mostly software's, which takes minutes to compile large ones.
const narrowLanes = 8

// runsMatrices reports whether the tilings below divide evenly on an adapter's subgroups.
func runsMatrices(a *vk.Adapter) bool {
	m := a.Matrix
	return m.Lanes >= 4 && m.Lanes <= 64 && m.MaxSubgroups >= productSubgroups && m.Lanes*productSubgroups <= a.Threads
}

func (d *Device) matrixKernel(shader string, c constants, subgroups int, tiling ...int) kernel {
	m := d.device.Matrix
	c[0] = subgroups * m.Lanes
	copy(c[matrixConstants:], []int{m.M, m.N, m.K, m.Lanes, subgroups})
	copy(c[tilingConstants:], tiling)
	return kernel{shader: shader, constants: c, lanes: m.Lanes}
}

// productKernel completes the constants of product.glsl.
func (d *Device) productKernel(c constants) tiled {
	if d.tier == Plain {
		c[0] = 256
		return tiled{kernel{shader: "product_plain", constants: c}, 128, 128}
	}
	rows, columns, patchColumns, chunks := 128, 128, 32, 4
	if d.device.SharedBytes >= 48<<10 {
		chunks = 8
	}
	switch lanes := d.device.Matrix.Lanes; { // A thread holds no more sums than in a wide subgroup.
	case lanes <= narrowLanes:
		rows, columns, patchColumns, chunks = 32, 64, 16, 2
	case lanes < 32:
		rows = 64
	}
	return tiled{d.matrixKernel("product_matrix", c, productSubgroups, rows, columns, patchColumns, chunks), rows, columns}
}

// attentionKernel completes the constants of attention.glsl.
func (d *Device) attentionKernel(c constants) tiled {
	if d.tier == Plain {
		c[0] = 128
		return tiled{kernel: kernel{shader: "attention_plain", constants: c}, rows: 64}
	}
	m := d.device.Matrix
	subgroups, patchRows, keys := attentionSubgroups, 2*m.M, 32
	if m.Lanes <= narrowLanes {
		subgroups, patchRows, keys = productSubgroups, m.M, max(m.N, m.K)
	}
	return tiled{kernel: d.matrixKernel("attention_matrix", c, subgroups, patchRows, keys), rows: subgroups * patchRows}
}
