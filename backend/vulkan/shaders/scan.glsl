// A workgroup's passes over one row of logits.

// Summary is the greatest of some values, the lowest id that has it, and their sum of exp(value - peak).
struct Summary {
	float peak;
	uint id;
	float total;
};

const Summary EMPTY = Summary(NOTHING, 0, 0.0);

// Filter says which tokens a scan takes: those of a range that rank below the ceiling and, if it is ruled, that the rules allow.
struct Filter {
	uint from, to;
	bool ruled;
	Summary ceiling;
};

Filter between(uint from, uint to, bool ruled) { return Filter(from, to, ruled, Summary(-NOTHING, 0, 0.0)); }

// The rules ban the slot's suppressed tokens, up to three others, and all before textFrom or in the gap.
uvec3 banned;
uint textFrom, gapFrom, gapTo;

bool ranksBelow(float value, uint id, Summary other) { return value < other.peak || (value == other.peak && id > other.id); }

Summary join(Summary a, Summary b) {
	if (ranksBelow(a.peak, a.id, b)) return Summary(b.peak, b.id, b.total + a.total * exp(a.peak - b.peak));
	return Summary(a.peak, a.id, a.total + b.total * exp(b.peak - a.peak));
}

float logSum(Summary s) { return s.total > 0.0 ? s.peak + log(s.total) : NOTHING; }

shared Summary summaries[THREADS];

Summary joinThreads(Summary own) {
	barrier();
	summaries[THREAD] = own;
	[[unroll]] for (uint apart = 256; apart > 0; apart /= 4) {
		if (apart >= THREADS) continue;
		barrier();
		if (THREAD < apart) {
			[[unroll]] for (uint i = 1; i < 4; i++) own = join(own, summaries[THREAD + i * apart]);
			summaries[THREAD] = own;
		}
	}
	barrier();
	return summaries[0];
}

uint scramble(uint x) {
	x = (x ^ x >> 16) * 0x85ebca6bu;
	x = (x ^ x >> 13) * 0xc2b2ae35u;
	return x ^ x >> 16;
}

// gumbel is backend.Gumbel. The winners lie near 1, where a GPU's logarithm is coarse and a series is not.
float gumbel(uint id) {
	float draw = (float(scramble(scramble(FIELD(SEED) + position * 0x9e3779b9u) + id) >> 9) + 0.5) / 8388608.0, gap = 1.0 - draw;
	return -log(gap < 1.0 / 32.0 ? gap * (1.0 + gap * (0.5 + gap * (1.0 / 3.0 + gap * 0.25))) : -log(draw));
}

// scan sums up the logits that pass a filter, with noise if the temperature is above 0.
// It marks the record if it meets one that is not finite.
Summary scan(Filter wanted, float temperature) {
	const uint AHEAD = 4;
	Summary own = EMPTY;
	bool damaged = false;
	for (uint first = wanted.from / 4 + THREAD; 4 * first < wanted.to; first += AHEAD * THREADS) {
		uvec4 quads[AHEAD];
		uint masks[AHEAD];
		[[unroll]] for (uint i = 0; i < AHEAD; i++) {
			uint quad = min(first + i * THREADS, QUADS - 1);
			quads[i] = logits[ROW * QUADS + quad];
			masks[i] = suppressed[slot * MASK_WORDS + quad / 8] >> quad % 8 * 4;
		}
		[[unroll]] for (uint i = 0; i < AHEAD; i++) {
			vec4 values = vec4(NOTHING);
			uint firstID = 4 * (first + i * THREADS);
			[[unroll]] for (uint c = 0; c < 4; c++) {
				uint id = firstID + c;
				float value = uintBitsToFloat(quads[i][c]);
				bool inside = id >= wanted.from && id < wanted.to;
				bool ban = (masks[i] >> c & 1) != 0 || any(equal(banned, uvec3(id))) || id < textFrom || (id >= gapFrom && id < gapTo);
				damaged = damaged || (inside && (quads[i][c] & 0x7f800000u) == 0x7f800000u);
				if (inside && !(wanted.ruled && ban) && ranksBelow(value, id, wanted.ceiling)) {
					values[c] = temperature > 0.0 ? value / temperature + gumbel(id) : value;
				}
			}
			float peak = maxOf(values);
			if (peak > own.peak) {
				own = Summary(peak, firstID + (values.x == peak ? 0 : values.y == peak ? 1 : values.z == peak ? 2 : 3), own.total * exp(own.peak - peak));
			}
			if (peak > NOTHING) own.total += sumOf(exp(values - own.peak));
		}
	}
	if (damaged) FIELD(DAMAGED) = 1;
	return joinThreads(own);
}
