#version 450
// An encoder's product in f32. A workgroup of 16 x 16 threads takes 128 x 128 results, 8 x 8 each.
#include "common.glsl"
#include "product.glsl"

const uint TILE = 128, SIDE = 16, EACH = TILE / SIDE;
// A stage is two chunks deep, so each thread brings one chunk of each operand.
const uint QUADS = 4;

shared vec4 inputStage[QUADS][TILE + 2], weightStage[QUADS][TILE + 2];

void main() {
	uint firstRow = gl_WorkGroupID.y * TILE, firstColumn = gl_WorkGroupID.x * TILE;
	uint across = THREAD % SIDE, down = THREAD / SIDE;
	uint line = THREAD / 2, part = THREAD % 2;
	// Columns are dealt out so that a thread reads every 16th place, and ends with two runs of four.
	uint column = firstColumn + line % 32 * 4 + line / 32;

	float sums[EACH][EACH];
	[[unroll]] for (uint i = 0; i < EACH; i++) {
		[[unroll]] for (uint j = 0; j < EACH; j++) sums[i][j] = 0.0;
	}
	uvec4 nextInput = inputChunk(firstRow + line, part), nextWeight = weightChunk(column, part);
	for (uint chunk = 2; chunk <= DEPTH / 8; chunk += 2) {
		inputStage[2 * part][line] = widen(nextInput.xy);
		inputStage[2 * part + 1][line] = widen(nextInput.zw);
		weightStage[2 * part][line] = widen(nextWeight.xy);
		weightStage[2 * part + 1][line] = widen(nextWeight.zw);
		barrier();
		if (chunk < DEPTH / 8) {
			nextInput = inputChunk(firstRow + line, chunk + part);
			nextWeight = weightChunk(column, chunk + part);
		}
		[[unroll]] for (uint quad = 0; quad < QUADS; quad++) {
			vec4 w[EACH];
			[[unroll]] for (uint j = 0; j < EACH; j++) w[j] = weightStage[quad][j * SIDE + across];
			[[unroll]] for (uint i = 0; i < EACH; i++) {
				vec4 x = inputStage[quad][i * SIDE + down];
				[[unroll]] for (uint j = 0; j < EACH; j++) {
					sums[i][j] = fma(x.w, w[j].w, fma(x.z, w[j].z, fma(x.y, w[j].y, fma(x.x, w[j].x, sums[i][j]))));
				}
			}
		}
		barrier();
	}
	[[unroll]] for (uint i = 0; i < EACH; i++) {
		[[unroll]] for (uint run = 0; run < 2; run++) {
			vec4 four = vec4(sums[i][run], sums[i][2 + run], sums[i][4 + run], sums[i][6 + run]);
			uint row = firstRow + i * SIDE + down, first = firstColumn + 4 * (run * SIDE + across);
			finish(row, first, four + biasAt(first), addendAt(row, first));
		}
	}
}
