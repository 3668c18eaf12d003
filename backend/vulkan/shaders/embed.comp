#version 450
// Each row's token embedding plus that of its position, with a workgroup for each row.
#include "common.glsl"
#include "record.glsl"

layout(constant_id = 1) const uint QUADS = 16;

layout(binding = 0) readonly buffer Cursors { uvec2 cursors[]; };
layout(binding = 1) readonly buffer Records { uint records[]; };
layout(binding = 2) readonly buffer Tokens { uvec2 tokens[]; };
layout(binding = 3) readonly buffer Positions { vec4 positions[]; };
layout(binding = 4) writeonly buffer Result { vec4 result[]; };

void main() {
	uint row = gl_WorkGroupID.x, slot = cursors[row].x, position = cursors[row].y;
	if (slot == RETIRED) return;
	uint token = FIELD(TOKENS + position);
	for (uint quad = THREAD; quad < QUADS; quad += THREADS) {
		result[row * QUADS + quad] = widen(tokens[token * QUADS + quad]) + positions[position * QUADS + quad];
	}
}
