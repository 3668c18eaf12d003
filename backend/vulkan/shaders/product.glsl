// The operands and the result of an encoder's product, for one window. A convolution is the product
// whose input rows overlap: each is TAPS rows of the input, which lie side by side in memory.
#include "cache.glsl"

layout(constant_id = 3) const uint CHANNELS = 64;
layout(constant_id = 4) const uint TAPS = 1;
layout(constant_id = 5) const uint STRIDE = 1;
// DEPTH is the length of a row of weights: TAPS * CHANNELS, padded with zeros to a multiple of 64.
layout(constant_id = 6) const uint DEPTH = 64;
// Of the OUTPUTS, the first COLUMNS go to the result, and any others to the cache.
layout(constant_id = 7) const uint OUTPUTS = 64;
layout(constant_id = 8) const uint COLUMNS = 64;
layout(constant_id = 9) const bool GELU = false;
layout(constant_id = 10) const bool ACCUMULATE = false;
layout(constant_id = 11) const bool ADD_POSITIONS = false;
layout(constant_id = 12) const bool WIDE_RESULT = false;

layout(binding = 0) readonly buffer Inputs { uvec4 inputs[]; };
layout(binding = 1) readonly buffer Weights { uvec4 weights[]; };
layout(binding = 2) readonly buffer Biases { vec4 biases[]; };
layout(binding = 3) writeonly buffer NarrowResult { f16vec4 narrowResult[]; };
layout(binding = 4) buffer WideResult { vec4 wideResult[]; };
layout(binding = 5) writeonly buffer Cache { f16vec4 cache[]; };
layout(binding = 6) readonly buffer Positions { vec4 positions[]; };

layout(push_constant) uniform Arguments {
	uint rows, window, entry;
	Thinning thin;
};

uvec4 inputChunk(uint row, uint chunk) {
	const uint perRow = CHANNELS / 8;
	uint size = rows * STRIDE * perRow;
	if (TAPS == 1) return inputs[window * size + min(row, rows - 1) * perRow + chunk];
	uint at = (row * STRIDE - 1) * perRow + chunk; // wraps around before the first frame
	if (at >= size || chunk >= TAPS * perRow) return uvec4(0);
	return inputs[window * size + at];
}

uvec4 weightChunk(uint column, uint chunk) { return weights[min(column, OUTPUTS - 1) * (DEPTH / 8) + chunk]; }

vec4 biasAt(uint column) { return biases[min(column, OUTPUTS - 4) / 4]; }

// addendAt returns what is added to four columns in the end.
vec4 addendAt(uint row, uint column) {
	if (row >= rows || column >= COLUMNS) return vec4(0.0);
	if (ADD_POSITIONS) return positions[(positionOf(thin, row) * COLUMNS + column) / 4];
	return ACCUMULATE ? wideResult[((window * rows + row) * COLUMNS + column) / 4] : vec4(0.0);
}

// finish takes the sums of four columns, with their biases.
void finish(uint row, uint column, vec4 y, vec4 addend) {
	if (row >= rows || column >= OUTPUTS) return;
	if (GELU) y = vec4(gelu(y.x), gelu(y.y), gelu(y.z), gelu(y.w));
	if (ADD_POSITIONS || ACCUMULATE) y += addend;
	uint at = ((window * rows + row) * COLUMNS + column) / 4;
	if (OUTPUTS > COLUMNS && column >= COLUMNS) {
		cache[cacheElement(entry, row, column - COLUMNS) / 4] = f16vec4(y);
	} else if (WIDE_RESULT) {
		wideResult[at] = y;
	} else {
		narrowResult[at] = f16vec4(y);
	}
}
