#version 450
// An encoder's product in cooperative matrices. Each subgroup takes a patch of the workgroup's tile.
#include "common.glsl"
#include "matrix.glsl"
#include "product.glsl"

layout(constant_id = 25) const uint TILE_ROWS = 128;
layout(constant_id = 26) const uint TILE_COLUMNS = 128;
layout(constant_id = 27) const uint PATCH_COLUMNS = 32;
// CHUNKS is the depth of a stage.
layout(constant_id = 28) const uint CHUNKS = 4;

const uint PATCHES_ACROSS = TILE_COLUMNS / PATCH_COLUMNS, PATCH_ROWS = TILE_ROWS / (SUBGROUPS / PATCHES_ACROSS);
const uint DOWN = PATCH_ROWS / M, ACROSS = PATCH_COLUMNS / N;
// A pass of all threads brings so many lines of an operand.
const uint LINES = SUBGROUPS * LANES / CHUNKS, INPUT_PASSES = TILE_ROWS / LINES, WEIGHT_PASSES = TILE_COLUMNS / LINES;
// Lines are a chunk longer than their content, to spread them over the banks.
const uint PITCH = CHUNKS + 1, WEIGHTS_AT = TILE_ROWS * PITCH, STAGE_SIZE = WEIGHTS_AT + TILE_COLUMNS * PITCH;
// At the end the same memory holds a strip of M rows of sums for each subgroup.
const uint STRIP_QUADS = PATCH_COLUMNS / 4, STRIP_PITCH = STRIP_QUADS + 1, STRIPS_SIZE = SUBGROUPS * M * STRIP_PITCH;
const uint STRIP_LINES = LANES / STRIP_QUADS, STRIP_PASSES = M / STRIP_LINES;

shared uvec4 stage[STAGE_SIZE > STRIPS_SIZE ? STAGE_SIZE : STRIPS_SIZE];

uvec4 nextInputs[INPUT_PASSES], nextWeights[WEIGHT_PASSES];

void fetch(uint firstChunk) {
	uint line = THREAD / CHUNKS, chunk = firstChunk + THREAD % CHUNKS;
	[[unroll]] for (uint i = 0; i < INPUT_PASSES; i++) nextInputs[i] = inputChunk(gl_WorkGroupID.y * TILE_ROWS + i * LINES + line, chunk);
	[[unroll]] for (uint i = 0; i < WEIGHT_PASSES; i++) nextWeights[i] = weightChunk(gl_WorkGroupID.x * TILE_COLUMNS + i * LINES + line, chunk);
}

void setStage() {
	uint at = THREAD / CHUNKS * PITCH + THREAD % CHUNKS;
	[[unroll]] for (uint i = 0; i < INPUT_PASSES; i++) stage[at + i * LINES * PITCH] = nextInputs[i];
	[[unroll]] for (uint i = 0; i < WEIGHT_PASSES; i++) stage[WEIGHTS_AT + at + i * LINES * PITCH] = nextWeights[i];
}

void main() {
	uint patchRow = gl_SubgroupID / PATCHES_ACROSS * PATCH_ROWS, patchColumn = gl_SubgroupID % PATCHES_ACROSS * PATCH_COLUMNS;
	Sums sums[DOWN * ACROSS];
	[[unroll]] for (uint i = 0; i < DOWN * ACROSS; i++) sums[i] = Sums(0.0);

	fetch(0);
	for (uint next = CHUNKS; next <= DEPTH / 8; next += CHUNKS) {
		setStage();
		barrier();
		if (next < DEPTH / 8) fetch(next);
		[[unroll]] for (uint chunk = 0; chunk < CHUNKS; chunk += K / 8) {
			Right w[ACROSS];
			[[unroll]] for (uint j = 0; j < ACROSS; j++) coopMatLoad(w[j], stage, WEIGHTS_AT + (patchColumn + j * N) * PITCH + chunk, PITCH, BY_COLUMN);
			[[unroll]] for (uint i = 0; i < DOWN; i++) {
				Left x;
				coopMatLoad(x, stage, (patchRow + i * M) * PITCH + chunk, PITCH, BY_ROW);
				[[unroll]] for (uint j = 0; j < ACROSS; j++) sums[i * ACROSS + j] = coopMatMulAdd(x, w[j], sums[i * ACROSS + j]);
			}
		}
		barrier();
	}

	// A thread keeps to one quad of columns, and reads all its addends of a strip before it writes.
	uint strip = gl_SubgroupID * M * STRIP_PITCH, line = gl_SubgroupInvocationID / STRIP_QUADS, quad = gl_SubgroupInvocationID % STRIP_QUADS;
	uint firstRow = gl_WorkGroupID.y * TILE_ROWS + patchRow + line, column = gl_WorkGroupID.x * TILE_COLUMNS + patchColumn + 4 * quad;
	vec4 bias = biasAt(column), addends[STRIP_PASSES];
	[[unroll]] for (uint i = 0; i < DOWN; i++) {
		[[unroll]] for (uint pass = 0; pass < STRIP_PASSES; pass++) addends[pass] = addendAt(firstRow + i * M + pass * STRIP_LINES, column);
		[[unroll]] for (uint j = 0; j < ACROSS; j++) coopMatStore(sums[i * ACROSS + j], stage, strip + j * N / 4, STRIP_PITCH, BY_ROW);
		meet();
		[[unroll]] for (uint pass = 0; pass < STRIP_PASSES; pass++) {
			vec4 four = uintBitsToFloat(stage[strip + (line + pass * STRIP_LINES) * STRIP_PITCH + quad]);
			finish(firstRow + i * M + pass * STRIP_LINES, column, four + bias, addends[pass]);
		}
		meet();
	}
}
