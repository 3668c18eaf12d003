package vector

// leastTileRows is how many rows make AMX pay. Fewer wait for the weights, which VNNI reads faster.
const leastTileRows = 8

// bytesAMX gives a row the same result in both of its kernels.
var bytesAMX = &Format{
	Width: narrowBytesAVX512.Width, Rows: 32, Span: 1, group: 4, narrow: narrowBytesAVX512,
	quantizeRow: quantizeRowAVX512, rectifyRow: rectifyRowAVX512, quantizePanel: narrowBytesAVX512Quantize,
	multiply: func(out []float32, in, matrix []byte, rows, depth, outStride, inStride int, accumulate bool) {
		kernel := multiplyAMX
		if rows < leastTileRows {
			kernel = narrowBytesAVX512Multiply
		}
		kernel(out, in, matrix, rows, depth, outStride, inStride, accumulate)
	},
}
