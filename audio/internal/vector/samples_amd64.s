#include "textflag.h"

// func fromInt16Vector(dst []float32, data []byte)
TEXT ·fromInt16Vector(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ data_base+24(FP), SI
	MOVL $0x38000000, AX // 2 to the power of -15
	VMOVD AX, X1
	VBROADCASTSS X1, Y1

step:
	VPMOVSXWD (SI), Y0
	VCVTDQ2PS Y0, Y0
	VMULPS Y1, Y0, Y0
	VMOVUPS Y0, (DI)
	ADDQ $16, SI
	ADDQ $32, DI
	SUBQ $8, CX
	JNZ step
	VZEROUPPER
	RET

// func mixPairsVector(dst, pairs []float32, left, right float32)
TEXT ·mixPairsVector(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ pairs_base+24(FP), SI
	VBROADCASTSS left+48(FP), Y2
	VBROADCASTSS right+52(FP), Y3
	VUNPCKLPS Y3, Y2, Y2

step:
	VMULPS (SI), Y2, Y0
	VMULPS 32(SI), Y2, Y1
	VHADDPS Y1, Y0, Y0
	VPERMPD $0xd8, Y0, Y0
	VMOVUPS Y0, (DI)
	ADDQ $64, SI
	ADDQ $32, DI
	SUBQ $8, CX
	JNZ step
	VZEROUPPER
	RET
