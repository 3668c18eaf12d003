#include "textflag.h"

// func fromInt16Vector(dst []float32, data []byte)
TEXT ·fromInt16Vector(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R2
	MOVD data_base+24(FP), R1

step:
	VLD1.P 16(R1), [V2.H8]

	// The assembler has no names for these instructions.
	WORD $0x0f10a440 // sxtl  v0.4s, v2.4h
	WORD $0x4f10a441 // sxtl2 v1.4s, v2.8h
	WORD $0x4f31e400 // scvtf v0.4s, v0.4s, #15
	WORD $0x4f31e421 // scvtf v1.4s, v1.4s, #15
	VST1.P [V0.S4, V1.S4], 32(R0)
	SUB $8, R2
	CBNZ R2, step
	RET

// func mixPairsVector(dst, pairs []float32, left, right float32)
TEXT ·mixPairsVector(SB), NOSPLIT, $0-56
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R2
	MOVD pairs_base+24(FP), R1
	FMOVS left+48(FP), F4
	FMOVS right+52(FP), F5
	VDUP V4.S[0], V4.S4
	VDUP V5.S[0], V5.S4

step:
	VLD2.P 32(R1), [V2.S4, V3.S4]
	VEOR V0.B16, V0.B16, V0.B16
	VFMLA V4.S4, V2.S4, V0.S4
	VFMLA V5.S4, V3.S4, V0.S4
	VST1.P [V0.S4], 16(R0)
	SUB $4, R2
	CBNZ R2, step
	RET
