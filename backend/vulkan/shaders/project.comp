#version 450
// A decoder's product, with its norm. A team of threads takes EACH outputs for ROWS rows, and shares out
// their depth. Neither number changes the order of a sum, so a row's result is the same in any batch.
#include "common.glsl"
#include "cache.glsl"

layout(constant_id = 3) const uint DEPTH = 64;
// Of the OUTPUTS, the first COLUMNS go to the result, whose rows are PITCH apart, and any others to the cache.
layout(constant_id = 4) const uint OUTPUTS = 64;
layout(constant_id = 5) const uint COLUMNS = 64;
layout(constant_id = 6) const uint PITCH = 64;
layout(constant_id = 7) const bool NORM = false;
layout(constant_id = 8) const bool GELU = false;
layout(constant_id = 9) const bool ACCUMULATE = false;
layout(constant_id = 10) const uint ROWS = 1;
layout(constant_id = 11) const uint EACH = 1;
// AHEAD is how many chunks of each output's weights a thread asks for before it uses the first.
layout(constant_id = 12) const uint AHEAD = 1;

layout(binding = 0) readonly buffer Stream { vec4 stream[]; };
layout(binding = 1) readonly buffer Weights { uvec4 weights[]; };
layout(binding = 2) readonly buffer Biases { float biases[]; };
layout(binding = 3) readonly buffer Norm { vec4 norm[]; };
layout(binding = 4) buffer Result { float result[]; };
layout(binding = 5) writeonly buffer Cache { float16_t cache[]; };
layout(binding = 6) readonly buffer Cursors { uvec2 cursors[]; };

layout(push_constant) uniform Arguments { uint fromRow, toRow; };

#include "moments.glsl"

const uint CHUNKS = DEPTH / 8, QUADS = DEPTH / 4, GROUP_OUTPUTS = TEAMS * EACH;

shared float partials[ROWS * GROUP_OUTPUTS][TEAM + 1];
shared vec2 scales[ROWS];
// A single row is normed once for the workgroup, onto the stage. Several would not fit.
const bool STAGED = NORM && ROWS == 1;
const uint STAGE_PASSES = STAGED ? (QUADS + TEAMS * TEAM - 1) / (TEAMS * TEAM) : 1;
shared vec4 stage[STAGED ? QUADS : 1];

#define FIRST_ROW (fromRow + gl_WorkGroupID.x * ROWS)
#define FIRST_OUTPUT (gl_WorkGroupID.y * GROUP_OUTPUTS)

uvec4 fetched[AHEAD * EACH];

uint startOf(uint row) { return min(FIRST_ROW + row, toRow - 1) * QUADS; }

void fetch(uint first) {
	[[unroll]] for (uint i = 0; i < AHEAD * EACH; i++) {
		uint column = min(FIRST_OUTPUT + TEAM_INDEX * EACH + i % EACH, OUTPUTS - 1);
		fetched[i] = weights[column * CHUNKS + min(first + i / EACH * TEAM + MEMBER, CHUNKS - 1)];
	}
}

// stagePlace puts the first quads of all chunks before the second ones, so that neighbours read neighbouring words.
uint stagePlace(uint quad) { return quad % 2 * CHUNKS + quad / 2; }

vec4 inputAt(uint row, uint quad) {
	if (STAGED) return stage[stagePlace(quad)];
	vec4 x = stream[startOf(row) + quad];
	return NORM ? normed(x, scales[row], affineOf(quad, QUADS)) : x;
}

void prepareNorm() {
	vec4 x[STAGE_PASSES];
	Affine affines[STAGE_PASSES];
	[[unroll]] for (uint pass = 0; STAGED && pass < STAGE_PASSES; pass++) {
		uint quad = min(pass * THREADS + THREAD, QUADS - 1);
		x[pass] = stream[startOf(0) + quad];
		affines[pass] = affineOf(quad, QUADS);
	}
	if (TEAM_INDEX < ROWS) addMoments(startOf(TEAM_INDEX), QUADS);
	barrier();
	if (THREAD < ROWS) scales[THREAD] = scaleOf(THREAD, startOf(THREAD), QUADS);
	barrier();
	if (!STAGED) return;
	[[unroll]] for (uint pass = 0; pass < STAGE_PASSES; pass++) {
		uint quad = pass * THREADS + THREAD;
		if (quad < QUADS) stage[stagePlace(quad)] = normed(x[pass], scales[0], affines[pass]);
	}
	barrier();
}

float addProducts(float sum, vec4 a, vec4 b) {
	precise float total = fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
	return total;
}

void finish(uint row, uint column, float biased, float residual) {
	precise float y = biased;
	if (GELU) y = gelu(y);
	if (OUTPUTS > COLUMNS && column >= COLUMNS) {
		uvec2 cursor = cursors[row];
		if (cursor.x != RETIRED) cache[cacheElement(cursor.x, cursor.y, column - COLUMNS)] = float16_t(y);
		return;
	}
	if (ACCUMULATE) y += residual;
	result[row * PITCH + column] = y;
}

void main() {
	fetch(0);
	// The thread that ends a sum asks now for what is added to it.
	uint ownRow = FIRST_ROW + THREAD / GROUP_OUTPUTS, ownColumn = FIRST_OUTPUT + THREAD % GROUP_OUTPUTS;
	bool owns = THREAD < ROWS * GROUP_OUTPUTS && ownRow < toRow && ownColumn < OUTPUTS;
	float bias = 0.0, residual = 0.0;
	if (owns) bias = biases[ownColumn];
	if (owns && ACCUMULATE) residual = result[ownRow * PITCH + ownColumn];
	if (NORM) prepareNorm();

	float sums[ROWS * EACH];
	[[unroll]] for (uint i = 0; i < ROWS * EACH; i++) sums[i] = 0.0;
	for (uint first = 0; first < CHUNKS; first += AHEAD * TEAM) {
		uvec4 w[AHEAD * EACH];
		[[unroll]] for (uint i = 0; i < AHEAD * EACH; i++) w[i] = fetched[i];
		if (first + AHEAD * TEAM < CHUNKS) fetch(first + AHEAD * TEAM);
		[[unroll]] for (uint ahead = 0; ahead < AHEAD; ahead++) {
			uint chunk = first + ahead * TEAM + MEMBER;
			if (CHUNKS % (AHEAD * TEAM) != 0 && chunk >= CHUNKS) continue;
			[[unroll]] for (uint row = 0; row < ROWS; row++) {
				vec4 low = inputAt(row, 2 * chunk), high = inputAt(row, 2 * chunk + 1);
				[[unroll]] for (uint i = 0; i < EACH; i++) {
					uvec4 halves = w[ahead * EACH + i];
					sums[row * EACH + i] = addProducts(addProducts(sums[row * EACH + i], low, widen(halves.xy)), high, widen(halves.zw));
				}
			}
		}
	}

	[[unroll]] for (uint i = 0; i < ROWS * EACH; i++) partials[i / EACH * GROUP_OUTPUTS + TEAM_INDEX * EACH + i % EACH][MEMBER] = sums[i];
	barrier();
	if (owns) {
		precise float sum = bias;
		[[unroll]] for (uint member = 0; member < TEAM; member++) sum += partials[THREAD][member];
		finish(ownRow, ownColumn, sum, residual);
	}
}
