#version 450
// A layer norm, with a team of threads for each row.
#include "common.glsl"

layout(constant_id = 1) const uint QUADS = 16;
layout(constant_id = 2) const bool WIDE_RESULT = false;

layout(binding = 0) readonly buffer Stream { vec4 stream[]; };
layout(binding = 1) readonly buffer Norm { vec4 norm[]; };
layout(binding = 2) writeonly buffer NarrowResult { f16vec4 narrowResult[]; };
layout(binding = 3) writeonly buffer WideResult { vec4 wideResult[]; };

layout(push_constant) uniform Arguments { uint rows; };

#include "moments.glsl"

// AHEAD quads are read before the first is written, since a driver does not move a load ahead of a store.
const uint AHEAD = 5;

void main() {
	uint row = gl_WorkGroupID.x * TEAMS + TEAM_INDEX, start = min(row, rows - 1) * QUADS;
	addMoments(start, QUADS);
	barrier();
	if (row >= rows) return;
	vec2 scale = scaleOf(TEAM_INDEX, start, QUADS);
	for (uint first = MEMBER; first < QUADS; first += AHEAD * TEAM) {
		vec4 y[AHEAD];
		[[unroll]] for (uint i = 0; i < AHEAD; i++) {
			uint quad = min(first + i * TEAM, QUADS - 1);
			y[i] = normed(stream[start + quad], scale, affineOf(quad, QUADS));
		}
		[[unroll]] for (uint i = 0; i < AHEAD; i++) {
			uint quad = first + i * TEAM;
			if (quad < QUADS && WIDE_RESULT) wideResult[start + quad] = y[i];
			if (quad < QUADS && !WIDE_RESULT) narrowResult[start + quad] = f16vec4(y[i]);
		}
	}
}
