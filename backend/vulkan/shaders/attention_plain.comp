#version 450
// The encoder's attention in f32, with a running softmax. 16 x 8 threads take 64 rows, and 32 keys at a
// time. Each has four rows, as the components of its vectors, with four of the keys and eight of the columns.
#include "common.glsl"
#include "attention.glsl"

layout(binding = 2) writeonly buffer Result { f16vec4 result[]; };

const uint ROWS = 64, KEYS = 32, ACROSS = 8, DOWN = ROWS / 4, QUADS = HEAD_SIZE / 4;
const uint PASSES = KEYS * HEAD_CHUNKS / (ACROSS * DOWN);

shared uvec4 queryStage[HEAD_CHUNKS][ROWS];
// stage has the keys as [quad][key], and then the values as [key][quad].
shared vec4 stage[KEYS * QUADS];
shared vec4 shares[KEYS][DOWN + 1], partials[ACROSS][DOWN + 1];

float addProducts(float sum, vec4 a, vec4 b) { return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum)))); }

void main() {
	uint across = THREAD % ACROSS, down = THREAD / ACROSS, firstRow = gl_WorkGroupID.x * ROWS;
	for (uint row = down; row < ROWS; row += DOWN) queryStage[across][row] = queryAt(firstRow + row, across);

	vec4 peak = vec4(NOTHING), total = vec4(0.0), mixed[8];
	[[unroll]] for (uint c = 0; c < 8; c++) mixed[c] = vec4(0.0);
	for (uint first = 0; first < rows; first += KEYS) {
		uvec4 values[PASSES];
		[[unroll]] for (uint pass = 0; pass < PASSES; pass++) {
			uint key = THREAD % KEYS, chunk = THREAD / KEYS * PASSES + pass;
			uvec4 halves = keyAt(first + key, chunk);
			stage[2 * chunk * KEYS + key] = widen(halves.xy);
			stage[(2 * chunk + 1) * KEYS + key] = widen(halves.zw);
			values[pass] = valueAt(first + pass * DOWN + down, across);
		}
		barrier();

		vec4 scores[4] = vec4[](vec4(0.0), vec4(0.0), vec4(0.0), vec4(0.0));
		for (uint chunk = 0; chunk < HEAD_CHUNKS; chunk++) {
			vec4 low[4], high[4];
			[[unroll]] for (uint j = 0; j < 4; j++) {
				low[j] = stage[2 * chunk * KEYS + j * ACROSS + across];
				high[j] = stage[(2 * chunk + 1) * KEYS + j * ACROSS + across];
			}
			[[unroll]] for (uint i = 0; i < 4; i++) {
				uvec4 query = queryStage[chunk][i * DOWN + down];
				[[unroll]] for (uint j = 0; j < 4; j++) scores[j][i] = addProducts(addProducts(scores[j][i], widen(query.xy), low[j]), widen(query.zw), high[j]);
			}
		}
		[[unroll]] for (uint j = 0; j < 4; j++) scores[j] = scores[j] * SCORE_SCALE + scoreBias(thin, first + j * ACROSS + across);
		partials[across][down] = max(max(scores[0], scores[1]), max(scores[2], scores[3]));
		barrier();

		vec4 before = peak;
		[[unroll]] for (uint other = 0; other < ACROSS; other++) peak = max(peak, partials[other][down]);
		vec4 shrink = exp(before - peak);
		total *= shrink;
		[[unroll]] for (uint c = 0; c < 8; c++) mixed[c] *= shrink;
		[[unroll]] for (uint j = 0; j < 4; j++) {
			vec4 share = exp(scores[j] - peak);
			shares[j * ACROSS + across][down] = share;
			total += share;
		}
		[[unroll]] for (uint pass = 0; pass < PASSES; pass++) {
			stage[(pass * DOWN + down) * QUADS + across] = widen(values[pass].xy);
			stage[(pass * DOWN + down) * QUADS + ACROSS + across] = widen(values[pass].zw);
		}
		barrier();

		for (uint key = 0; key < KEYS; key++) {
			vec4 share = shares[key][down], low = stage[key * QUADS + across], high = stage[key * QUADS + ACROSS + across];
			[[unroll]] for (uint c = 0; c < 4; c++) {
				mixed[c] = fma(share, vec4(low[c]), mixed[c]);
				mixed[4 + c] = fma(share, vec4(high[c]), mixed[4 + c]);
			}
		}
		barrier();
	}

	partials[across][down] = total;
	barrier();
	total = vec4(0.0);
	[[unroll]] for (uint other = 0; other < ACROSS; other++) total += partials[other][down];
	[[unroll]] for (uint i = 0; i < 4; i++) {
		uint row = firstRow + i * DOWN + down;
		if (row >= rows) return;
		result[2 * rowChunk(row, across)] = f16vec4(vec4(mixed[0][i], mixed[1][i], mixed[2][i], mixed[3][i]) / total[i]);
		result[2 * rowChunk(row, across) + 1] = f16vec4(vec4(mixed[4][i], mixed[5][i], mixed[6][i], mixed[7][i]) / total[i]);
	}
}
