#version 450
// What backend.Sequence describes, with a workgroup for each row. THREADS is a power of four.
#include "common.glsl"
#include "record.glsl"

layout(constant_id = 1) const uint SIZE = 4;
layout(constant_id = 2) const uint BLANK = 0;
layout(constant_id = 3) const uint END = 0;
layout(constant_id = 4) const uint FIRST_LANGUAGE = 0;
layout(constant_id = 5) const uint NO_SPEECH = 0;
layout(constant_id = 6) const uint NO_TIMES = 0;
layout(constant_id = 7) const uint FIRST_TIME = 0;

layout(binding = 0) buffer Cursors { uvec2 cursors[]; };
layout(binding = 1) buffer Records { uint records[]; };
layout(binding = 2) readonly buffer Logits { uvec4 logits[]; };
layout(binding = 3) readonly buffer Suppressed { uint suppressed[]; };

const uint QUADS = (SIZE + 3) / 4, MASK_WORDS = (SIZE + 31) / 32, NO_TOKEN = 0xffffffffu, MINUS_INFINITY = 0xff800000u;
#define ROW gl_WorkGroupID.x
#define LEADER (THREAD == 0)

uint slot, position;

#include "scan.glsl"

float logit(uint id) { return uintBitsToFloat(logits[ROW * QUADS + id / 4][id % 4]); }

void probe() {
	float all = logSum(scan(between(0, SIZE, false), 0.0));
	if (LEADER) FIELD(NO_SPEECH_SHARE) = floatBitsToUint(exp(logit(NO_SPEECH) - all));
	for (uint i = THREAD; i < LANGUAGES; i += THREADS) FIELD(LANGUAGE_LOGITS + i) = floatBitsToUint(logit(FIRST_LANGUAGE + i));
}

// follow records how likely the next given token is.
void follow() {
	uint next = FIELD(TOKENS + position + 1);
	if (next >= END) return;
	float text = logSum(scan(between(0, END, false), 0.0));
	if (LEADER) FIELD(LOG_PROBS + position + 1) = floatBitsToUint(logit(next) - text);
}

// applyRules is backend.ApplyRules, but for the rule that needs the logits. It returns the limit of the ids.
uint applyRules() {
	uint count = position + 1, begin = FIELD(BEGIN);
	if (count == begin) banned.xy = uvec2(BLANK, END);
	if (FIELD(TIMES) == 0) return SIZE;
	banned.z = NO_TIMES;
	if (count <= begin) {
		textFrom = FIRST_TIME;
		return min(FIRST_TIME + FIELD(MAX_FIRST_TIME) + 1, SIZE);
	}
	Summary latest = EMPTY;
	for (uint i = begin + THREAD; i < count; i += THREADS) {
		if (FIELD(TOKENS + i) >= FIRST_TIME) latest = Summary(float(i), FIELD(TOKENS + i), 1.0);
	}
	latest = joinThreads(latest);
	bool ended = FIELD(TOKENS + position) >= FIRST_TIME;
	bool closing = ended && count > begin + 1 && FIELD(TOKENS + position - 1) < FIRST_TIME;
	if (closing) textFrom = END;
	gapFrom = FIRST_TIME;
	gapTo = closing ? latest.id : latest.id + 1;
	return ended && !closing ? FIRST_TIME : SIZE;
}

// report records the likeliest tokens.
void report(Filter allowed, Summary best) {
	uint count = FIELD(CANDIDATES);
	float all = logSum(best);
	for (uint i = 0; i < count; i++) {
		if (i > 0) {
			allowed.ceiling = best;
			best = scan(allowed, 0.0);
		}
		if (LEADER) {
			FIELD(CANDIDATE_PAIRS + 2 * i) = best.id;
			FIELD(CANDIDATE_PAIRS + 2 * i + 1) = best.total > 0.0 ? floatBitsToUint(best.peak - all) : MINUS_INFINITY;
		}
	}
	if (LEADER) FIELD(REPORTED) = count;
}

// extend appends the best token or a sampled one, if there is room, and reports whether the row goes on.
bool extend(Filter allowed, Summary best) {
	float temperature = uintBitsToFloat(FIELD(TEMPERATURE));
	uint token = best.id, count = position + 1, limit = FIELD(LIMIT);
	if (temperature > 0.0) token = scan(allowed, temperature).id;
	token = min(token, SIZE - 1); // whatever damaged logits have made of it
	bool goesOn = count + 1 < limit && token != END;
	if (LEADER && count < limit) {
		FIELD(TOKENS + count) = token;
		FIELD(LOG_PROBS + count) = floatBitsToUint(logit(token) - logSum(best));
		FIELD(LENGTH) = count + 1;
	}
	if (LEADER && !goesOn) FIELD(DONE) = 1;
	return goesOn;
}

// choose acts on the row at a sequence's last token, and reports whether it goes on.
bool choose() {
	Filter allowed = between(0, applyRules(), true);
	Summary best = scan(allowed, 0.0);
	if (FIELD(TIMES) != 0) {
		Summary times = scan(between(FIRST_TIME, allowed.to, true), 0.0);
		if (best.id >= FIRST_TIME || logSum(times) > best.peak) {
			best = times;
			allowed.from = FIRST_TIME;
		}
	}
	if (FIELD(CANDIDATES) == 0) return extend(allowed, best);
	report(allowed, best);
	return false;
}

void main() {
	slot = cursors[ROW].x;
	position = cursors[ROW].y;
	if (slot == RETIRED) return;
	banned = uvec3(NO_TOKEN);
	textFrom = gapFrom = gapTo = 0;
	if (position == FIELD(PROBE)) probe();
	bool goesOn = true;
	if (position + 1 < FIELD(LENGTH)) {
		follow();
	} else {
		goesOn = choose();
	}
	barrier(); // every thread has read the cursor
	if (LEADER) cursors[ROW] = goesOn && position + 1 < POSITIONS ? uvec2(slot, position + 1) : uvec2(RETIRED, 0);
}
