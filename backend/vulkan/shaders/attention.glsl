// The operands of the encoder's attention. A workgroup takes some rows of one head.
#include "cache.glsl"

layout(binding = 0) readonly buffer Queries { uvec4 queries[]; };
layout(binding = 1) readonly buffer Cache { uvec4 cache[]; };

layout(push_constant) uniform Arguments {
	uint rows, window;
	Thinning thin;
};

#define HEAD gl_WorkGroupID.y

// rowChunk is a chunk's place among the queries, and among the results.
uint rowChunk(uint row, uint chunk) { return ((window * rows + row) * HEADS + HEAD) * HEAD_CHUNKS + chunk; }

// Past the last row these repeat it, and scoreBias leaves it out.
uvec4 queryAt(uint row, uint chunk) { return queries[rowChunk(min(row, rows - 1), chunk)]; }

uvec4 keyAt(uint row, uint chunk) { return cache[keyChunk(window, HEAD, min(row, rows - 1), chunk)]; }

uvec4 valueAt(uint row, uint chunk) { return cache[valueChunk(window, HEAD, min(row, rows - 1), chunk)]; }
