#version 450
// A decoder's attention to a cache, with a workgroup for each head of each row. A thread
// scores whole keys, and then mixes one chunk of some of the values.
#include "common.glsl"
#include "cache.glsl"
#include "record.glsl"

layout(constant_id = 3) const bool SELF = false;
layout(constant_id = 4) const uint KEPT_HEADS = 0;
// GROUPS is THREADS / HEAD_CHUNKS.
layout(constant_id = 5) const uint GROUPS = 32;

layout(binding = 0) readonly buffer Cursors { uvec2 cursors[]; };
layout(binding = 1) readonly buffer Records { uint records[]; };
layout(binding = 2) readonly buffer Queries { vec4 queries[]; };
layout(binding = 3) readonly buffer Cache { uvec4 cache[]; };
layout(binding = 4) readonly buffer Thinnings { Thinning thinnings[]; };
layout(binding = 5) writeonly buffer Result { vec4 result[]; };
layout(binding = 6) writeonly buffer Kept { float16_t kept[]; };

// keep has a bit for each head whose scores are kept.
layout(push_constant) uniform Arguments { uint fromRow, keep, firstKept; };

const uint QUADS = HEAD_SIZE / 4, AHEAD = 8, LINES = 8;

shared vec4 query[QUADS];
shared float scores[TIME], totals[GROUPS], linePeaks[32], lineTotals[LINES];
// partials has first each thread's peak, and then each group's mix.
shared vec4 partials[GROUPS * QUADS];

void main() {
	uint head = gl_WorkGroupID.x, row = fromRow + gl_WorkGroupID.y, slot = cursors[row].x, position = cursors[row].y;
	if (slot == RETIRED) return;
	uint window = FIELD(WINDOW), at = (row * HEADS + head) * QUADS;
	Thinning thin = Thinning(TIME, 1);
	if (!SELF) thin = thinnings[window];
	uint count = SELF ? position + 1 : rowsOf(thin);
	bool keeps = KEPT_HEADS > 0 && (keep >> head & 1) != 0 && FIELD(KEEP_SCORES) != 0;
	uint keptAt = ((slot * POSITIONS + position) * KEPT_HEADS + firstKept + bitCount(keep & ((1u << head) - 1))) * TIME;
	if (THREAD < QUADS) query[THREAD] = queries[at + THREAD] * SCORE_SCALE;
	barrier();

	float peak = NOTHING;
	for (uint time = THREAD; time < count; time += THREADS) {
		uint entry = SELF ? FIELD(ORIGINS + time) : window;
		vec4 sums = vec4(0.0);
		[[unroll]] for (uint chunk = 0; chunk < HEAD_CHUNKS; chunk++) {
			uvec4 key = cache[keyChunk(entry, head, time, chunk)];
			sums = fma(widen(key.zw), query[2 * chunk + 1], fma(widen(key.xy), query[2 * chunk], sums));
		}
		float score = sumOf(sums);
		if (keeps && time < thin.whole) kept[keptAt + time] = float16_t(score);
		score += scoreBias(thin, time);
		scores[time] = score;
		peak = max(peak, score);
	}
	partials[THREAD] = vec4(peak);
	barrier();
	if (THREAD < 32) {
		[[unroll]] for (uint first = 0; first < 8 * GROUPS; first += 32) peak = max(peak, partials[first + THREAD].x);
		linePeaks[THREAD] = peak;
	}
	barrier();
	[[unroll]] for (uint line = 0; line < 32; line++) peak = max(peak, linePeaks[line]);

	uint group = THREAD / HEAD_CHUNKS, chunk = THREAD % HEAD_CHUNKS;
	vec4 low = vec4(0.0), high = vec4(0.0);
	float total = 0.0;
	for (uint first = group; first < count; first += AHEAD * GROUPS) {
		uvec4 values[AHEAD];
		[[unroll]] for (uint i = 0; i < AHEAD; i++) {
			uint time = min(first + i * GROUPS, count - 1);
			values[i] = cache[valueChunk(SELF ? FIELD(ORIGINS + time) : window, head, time, chunk)];
		}
		[[unroll]] for (uint i = 0; i < AHEAD; i++) {
			uint time = first + i * GROUPS;
			float share = time < count ? exp(scores[min(time, count - 1)] - peak) : 0.0;
			low = fma(widen(values[i].xy), vec4(share), low);
			high = fma(widen(values[i].zw), vec4(share), high);
			total += share;
		}
	}
	partials[2 * THREAD] = low;
	partials[2 * THREAD + 1] = high;
	if (chunk == 0) totals[group] = total;
	barrier();

	// The groups are summed into LINES, and those into one.
	if (THREAD < LINES * QUADS) {
		vec4 mixed = vec4(0.0);
		total = 0.0;
		[[unroll]] for (uint first = 0; first < GROUPS; first += LINES) {
			mixed += partials[first * QUADS + THREAD];
			total += totals[first + THREAD / QUADS];
		}
		partials[THREAD] = mixed;
		if (THREAD % QUADS == 0) lineTotals[THREAD / QUADS] = total;
	}
	barrier();
	if (THREAD < QUADS) {
		vec4 mixed = vec4(0.0);
		total = 0.0;
		[[unroll]] for (uint line = 0; line < LINES; line++) {
			mixed += partials[line * QUADS + THREAD];
			total += lineTotals[line];
		}
		result[at + THREAD] = mixed / total;
	}
}
