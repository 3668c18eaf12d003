// The statistics of a layer norm, for a row of `stream` that TEAM neighbouring threads share.
const uint TEAM = 32, TEAMS = 8;
#define MEMBER (THREAD % TEAM)
#define TEAM_INDEX (THREAD / TEAM)

shared vec2 moments[TEAMS][TEAM + 1];

// addMoments leaves a thread's part of the sums for scaleOf, after a barrier. They are taken
// about the row's first element, so that one pass is exact enough for a row that is far off centre.
void addMoments(uint start, uint quads) {
	float origin = stream[start].x;
	precise vec4 sums = vec4(0.0), squares = vec4(0.0);
	[[unroll]] for (uint first = 0; first < quads; first += TEAM) {
		if (first + MEMBER < quads) {
			precise vec4 x = stream[start + first + MEMBER] - origin;
			sums += x;
			squares = fma(x, x, squares);
		}
	}
	precise vec2 both = vec2((sums.x + sums.y) + (sums.z + sums.w), (squares.x + squares.y) + (squares.z + squares.w));
	moments[TEAM_INDEX][MEMBER] = both;
}

// scaleOf returns the mean of a team's row, and the inverse of its deviation.
vec2 scaleOf(uint team, uint start, uint quads) {
	precise vec2 means = vec2(0.0);
	[[unroll]] for (uint member = 0; member < TEAM; member++) means += moments[team][member];
	means /= float(4 * quads);
	precise vec2 scale = vec2(stream[start].x + means.x, inversesqrt(abs(means.y - means.x * means.x) + NORM_EPSILON));
	return scale;
}

// Affine is a quad's gains and shifts. `norm` has all the gains and then all the shifts.
struct Affine {
	vec4 gain, shift;
};

Affine affineOf(uint quad, uint quads) { return Affine(norm[quad], norm[quads + quad]); }

vec4 normed(vec4 x, vec2 scale, Affine affine) {
	precise vec4 y = fma((x - scale.x) * scale.y, affine.gain, affine.shift);
	return y;
}
