#include "textflag.h"

// LOAD and STORE move a row of dst, which is at R0, to and from V0 to V7. STORE steps past it.
#define LOAD \
	ADD $64, R0, R7; VLD1 (R0), [V0.S4, V1.S4, V2.S4, V3.S4]; VLD1 (R7), [V4.S4, V5.S4, V6.S4, V7.S4]

#define STORE \
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0); VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)

// HALF adds the next 16 values at R6, times four registers of weights, to four sums.
#define HALF(w0, w1, w2, w3, a, b, c, d) \
	VLD1.P 64(R6), [V20.S4, V21.S4, V22.S4, V23.S4]; \
	VFMLA w0.S4, V20.S4, a.S4; VFMLA w1.S4, V21.S4, b.S4; VFMLA w2.S4, V22.S4, c.S4; VFMLA w3.S4, V23.S4, d.S4

// func addProductVector(dst, weights, src []Row)
TEXT ·addProductVector(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD weights_base+24(FP), R2

row:
	LOAD
	MOVD R2, R5
	MOVD src_base+48(FP), R6
	MOVD src_len+56(FP), R4

term:
	VLD1R.P 4(R5), [V16.S4]
	HALF(V16, V16, V16, V16, V0, V1, V2, V3)
	HALF(V16, V16, V16, V16, V4, V5, V6, V7)
	SUB $1, R4
	CBNZ R4, term

	STORE
	ADD $128, R2
	SUB $1, R1
	CBNZ R1, row
	RET

// func addFilteredVector(dst, taps, src []Row)
TEXT ·addFilteredVector(SB), NOSPLIT, $0-72
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R1
	MOVD src_base+48(FP), R2

row:
	LOAD
	MOVD R2, R6
	MOVD taps_base+24(FP), R5
	MOVD taps_len+32(FP), R4

tap:
	VLD1.P 64(R5), [V16.S4, V17.S4, V18.S4, V19.S4]
	HALF(V16, V17, V18, V19, V0, V1, V2, V3)
	VLD1.P 64(R5), [V16.S4, V17.S4, V18.S4, V19.S4]
	HALF(V16, V17, V18, V19, V4, V5, V6, V7)
	SUB $1, R4
	CBNZ R4, tap

	STORE
	ADD $128, R2
	SUB $1, R1
	CBNZ R1, row
	RET
