#version 450
// The encoder's attention in cooperative matrices. A matrix does not tell which row an element is in, so
// a running softmax would send every score through shared memory. Instead a first sweep over the keys finds
// each row's peak, and a second mixes the values. Both work element by element, and join a row only at their end.
#include "common.glsl"
#include "matrix.glsl"
#include "attention.glsl"

layout(binding = 2) writeonly buffer Result { uvec4 result[]; };

// A subgroup takes PATCH_ROWS rows, and KEYS keys at a time.
layout(constant_id = 25) const uint PATCH_ROWS = 32;
layout(constant_id = 26) const uint KEYS = 32;

const uint DOWN = PATCH_ROWS / M, DEEP = HEAD_SIZE / K, ACROSS = HEAD_SIZE / N;
const uint PASSES = KEYS * HEAD_CHUNKS / (SUBGROUPS * LANES);
const uint PITCH = HEAD_CHUNKS + 1, SHARE_PITCH = KEYS / 8 + 1, BIAS_PITCH = KEYS / 4, SUM_PITCH = N / 4;
const uint OWN_SIZE = PATCH_ROWS * SHARE_PITCH > M * PITCH ? PATCH_ROWS * SHARE_PITCH : M * PITCH;
const float TO_EXPONENT = SCORE_SCALE * 1.44269504;

shared uvec4 keyStage[KEYS * PITCH], valueStage[KEYS * PITCH];
// biasStage has M equal rows.
shared vec4 biasStage[M * BIAS_PITCH];
// scratch has a part for each subgroup, where a matrix changes its use or meets plain code.
shared uvec4 scratch[SUBGROUPS * OWN_SIZE];

#define LANE gl_SubgroupInvocationID
#define OWN (gl_SubgroupID * OWN_SIZE)

Left query[DOWN * DEEP];
uvec4 nextKeys[PASSES], nextValues[PASSES];

void fetch(uint first, bool withValues) {
	[[unroll]] for (uint pass = 0; pass < PASSES; pass++) {
		uint i = pass * THREADS + THREAD;
		nextKeys[pass] = keyAt(first + i % KEYS, i / KEYS);
		if (withValues) nextValues[pass] = valueAt(first + i / HEAD_CHUNKS, i % HEAD_CHUNKS);
	}
}

bool biased(uint first) { return first + KEYS > thin.whole; }

// advance puts what was fetched on the stage, and fetches what follows.
void advance(uint first, bool withValues) {
	barrier();
	[[unroll]] for (uint pass = 0; pass < PASSES; pass++) {
		uint i = pass * THREADS + THREAD;
		keyStage[i % KEYS * PITCH + i / KEYS] = nextKeys[pass];
		if (withValues) valueStage[i / HEAD_CHUNKS * PITCH + i % HEAD_CHUNKS] = nextValues[pass];
	}
	if (biased(first)) {
		for (uint i = THREAD; i < M * BIAS_PITCH; i += THREADS) {
			uint key = first + i % BIAS_PITCH * 4;
			biasStage[i] = vec4(scoreBias(thin, key), scoreBias(thin, key + 1), scoreBias(thin, key + 2), scoreBias(thin, key + 3)) / SCORE_SCALE;
		}
	}
	barrier();
	fetch(first + KEYS, withValues);
}

// score gives the unscaled scores of N keys of the stage.
void score(uint first, uint key, out Sums scores[DOWN]) {
	Sums bias = Sums(0.0);
	if (biased(first)) coopMatLoad(bias, biasStage, key / 4, BIAS_PITCH, BY_ROW);
	[[unroll]] for (uint i = 0; i < DOWN; i++) scores[i] = bias;
	[[unroll]] for (uint d = 0; d < DEEP; d++) {
		Right keys;
		coopMatLoad(keys, keyStage, key * PITCH + d * K / 8, PITCH, BY_COLUMN);
		[[unroll]] for (uint i = 0; i < DOWN; i++) scores[i] = coopMatMulAdd(query[i * DEEP + d], keys, scores[i]);
	}
}

// joinRows sets each element to the sum or the greatest of its row.
void joinRows(inout Sums matrix, bool add) {
	coopMatStore(matrix, scratch, OWN, SUM_PITCH, BY_ROW);
	meet();
	for (uint row = LANE; row < M; row += LANES) {
		float joined = add ? 0.0 : NOTHING;
		[[unroll]] for (uint quad = 0; quad < SUM_PITCH; quad++) {
			vec4 four = uintBitsToFloat(scratch[OWN + row * SUM_PITCH + quad]);
			joined = add ? joined + sumOf(four) : max(joined, maxOf(four));
		}
		[[unroll]] for (uint quad = 0; quad < SUM_PITCH; quad++) scratch[OWN + row * SUM_PITCH + quad] = uvec4(floatBitsToUint(joined));
	}
	meet();
	coopMatLoad(matrix, scratch, OWN, SUM_PITCH, BY_ROW);
	meet();
}

void main() {
	uint firstRow = (gl_WorkGroupID.x * SUBGROUPS + gl_SubgroupID) * PATCH_ROWS;
	Sums peaks[DOWN], totals[DOWN], scores[DOWN], mixed[DOWN * ACROSS];
	fetch(0, false);
	[[unroll]] for (uint i = 0; i < DOWN; i++) {
		for (uint at = LANE; at < M * HEAD_CHUNKS; at += LANES) {
			scratch[OWN + at / HEAD_CHUNKS * PITCH + at % HEAD_CHUNKS] = queryAt(firstRow + i * M + at / HEAD_CHUNKS, at % HEAD_CHUNKS);
		}
		meet();
		[[unroll]] for (uint d = 0; d < DEEP; d++) coopMatLoad(query[i * DEEP + d], scratch, OWN + d * K / 8, PITCH, BY_ROW);
		meet();
		peaks[i] = Sums(NOTHING);
	}

	for (uint first = 0; first < rows; first += KEYS) {
		advance(first, false);
		[[unroll]] for (uint key = 0; key < KEYS; key += N) {
			score(first, key, scores);
			[[unroll]] for (uint i = 0; i < DOWN; i++) {
				[[unroll]] for (int e = 0; e < peaks[i].length(); e++) peaks[i][e] = max(peaks[i][e], scores[i][e]);
			}
		}
	}
	fetch(0, true);
	[[unroll]] for (uint i = 0; i < DOWN; i++) {
		joinRows(peaks[i], false);
		peaks[i] = peaks[i] * -TO_EXPONENT;
		totals[i] = Sums(0.0);
		[[unroll]] for (uint j = 0; j < ACROSS; j++) mixed[i * ACROSS + j] = Sums(0.0);
	}

	for (uint first = 0; first < rows; first += KEYS) {
		advance(first, true);
		[[unroll]] for (uint key = 0; key < KEYS; key += N) {
			score(first, key, scores);
			[[unroll]] for (uint i = 0; i < DOWN; i++) {
				[[unroll]] for (int e = 0; e < peaks[i].length(); e++) scores[i][e] = exp2(fma(scores[i][e], TO_EXPONENT, peaks[i][e]));
				totals[i] = totals[i] + scores[i];
				coopMatStore(NarrowSums(scores[i]), scratch, OWN + i * M * SHARE_PITCH + key / 8, SHARE_PITCH, BY_ROW);
			}
		}
		meet();
		[[unroll]] for (uint key = 0; key < KEYS; key += K) {
			Left shares[DOWN];
			[[unroll]] for (uint i = 0; i < DOWN; i++) coopMatLoad(shares[i], scratch, OWN + i * M * SHARE_PITCH + key / 8, SHARE_PITCH, BY_ROW);
			[[unroll]] for (uint j = 0; j < ACROSS; j++) {
				Right values;
				coopMatLoad(values, valueStage, key * PITCH + j * N / 8, PITCH, BY_ROW);
				[[unroll]] for (uint i = 0; i < DOWN; i++) mixed[i * ACROSS + j] = coopMatMulAdd(shares[i], values, mixed[i * ACROSS + j]);
			}
		}
	}

	meet();
	[[unroll]] for (uint i = 0; i < DOWN; i++) {
		joinRows(totals[i], true);
		[[unroll]] for (uint j = 0; j < ACROSS; j++) coopMatStore(NarrowSums(mixed[i * ACROSS + j] / totals[i]), scratch, OWN + j * N / 8, PITCH, BY_ROW);
		meet();
		for (uint at = LANE; at < M * HEAD_CHUNKS; at += LANES) {
			uint row = at / HEAD_CHUNKS, chunk = at % HEAD_CHUNKS;
			if (firstRow + i * M + row < rows) result[rowChunk(firstRow + i * M + row, chunk)] = scratch[OWN + row * PITCH + chunk];
		}
		meet();
	}
}
