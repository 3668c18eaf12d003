// A cache has, for each entry and head, keys as [chunk][time][8] and then values as [time][64], all f16.
// So neighbouring threads read neighbouring words, whether each takes a key or a part of a value.
layout(constant_id = 1) const uint HEADS = 1;
layout(constant_id = 2) const uint TIME = 1;

uint headStart(uint entry, uint head) { return (entry * HEADS + head) * 2 * TIME * HEAD_CHUNKS; }

uint keyChunk(uint entry, uint head, uint time, uint chunk) { return headStart(entry, head) + chunk * TIME + time; }

uint valueChunk(uint entry, uint head, uint time, uint chunk) { return headStart(entry, head) + (TIME + time) * HEAD_CHUNKS + chunk; }

// cacheElement returns where a column of the keys and then the values goes, in halves.
uint cacheElement(uint entry, uint time, uint column) {
	uint head = column / HEAD_SIZE, chunk = column % HEAD_SIZE / 8;
	return 8 * (head < HEADS ? keyChunk(entry, head, time, chunk) : valueChunk(entry, head - HEADS, time, chunk)) + column % 8;
}

// Thinning is backend.Thinning. A whole window is (TIME, 1).
struct Thinning {
	uint whole, stride;
};

uint rowsOf(Thinning thin) { return thin.whole + (TIME - thin.whole + thin.stride - 1) / thin.stride; }

uint firstOfRun(Thinning thin, uint row) { return thin.whole + (row - thin.whole) * thin.stride; }

uint countOf(Thinning thin, uint row) { return row < thin.whole ? 1 : min(thin.stride, TIME - firstOfRun(thin, row)); }

uint positionOf(Thinning thin, uint row) { return row < thin.whole ? row : firstOfRun(thin, row) + countOf(thin, row) / 2; }

// scoreBias makes the softmax count a row for all that it stands for, and a row past the end for nothing.
float scoreBias(Thinning thin, uint row) {
	if (row < thin.whole) return 0.0;
	return row < rowsOf(thin) ? log(float(countOf(thin, row))) : NOTHING;
}
