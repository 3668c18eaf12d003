// What all kernels share. None uses a subgroup's size or operations, but for the cooperative matrices.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require

layout(local_size_x_id = 0) in;
#define THREADS gl_WorkGroupSize.x
#define THREAD gl_LocalInvocationID.x

const uint HEAD_SIZE = 64;
// A chunk is the eight halves of a uvec4.
const uint HEAD_CHUNKS = HEAD_SIZE / 8;
const float SCORE_SCALE = 0.125;
const float NORM_EPSILON = 1e-5;
// NOTHING stands for minus infinity, which a driver need not compute with.
const float NOTHING = -1e30;
// RETIRED is the slot of a cursor, (slot, position), whose row is to be ignored.
const uint RETIRED = 0xffffffffu;

vec4 widen(uvec2 halves) { return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y)); }

float sumOf(vec4 v) { return (v.x + v.y) + (v.z + v.w); }

float maxOf(vec4 v) { return max(max(v.x, v.y), max(v.z, v.w)); }

// gelu takes erf from Abramowitz and Stegun's 7.1.26, which is within 1.5e-7.
float gelu(float x) {
	float z = abs(x) * 0.70710678, t = 1.0 / (1.0 + 0.3275911 * z);
	float series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
	float tail = 0.5 * series * exp(-z * z);
	return x * (x < 0.0 ? tail : 1.0 - tail);
}
