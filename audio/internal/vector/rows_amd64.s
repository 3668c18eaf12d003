#include "textflag.h"

#define LOAD(at, a, b, c, d) \
	VMOVUPS (at+0)(DI), a; VMOVUPS (at+32)(DI), b; VMOVUPS (at+64)(DI), c; VMOVUPS (at+96)(DI), d

#define STORE(at, a, b, c, d) \
	VMOVUPS a, (at+0)(DI); VMOVUPS b, (at+32)(DI); VMOVUPS c, (at+64)(DI); VMOVUPS d, (at+96)(DI)

// COLUMNS adds eight values of a row of src to three sums, whose weights are Y12 to Y14.
#define COLUMNS(at, a, b, c) \
	VMOVUPS at(SI), Y15; VFMADD231PS Y15, Y12, a; VFMADD231PS Y15, Y13, b; VFMADD231PS Y15, Y14, c

// func addProductVector(dst, weights, src []Row)
TEXT ·addProductVector(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ weights_base+24(FP), BX
	MOVQ src_len+56(FP), DX

rows:
	LOAD(0, Y0, Y1, Y2, Y3)
	LOAD(128, Y4, Y5, Y6, Y7)
	LOAD(256, Y8, Y9, Y10, Y11)
	MOVQ src_base+48(FP), SI
	XORQ AX, AX

term:
	VBROADCASTSS 0(BX)(AX*4), Y12
	VBROADCASTSS 128(BX)(AX*4), Y13
	VBROADCASTSS 256(BX)(AX*4), Y14
	COLUMNS(0, Y0, Y4, Y8)
	COLUMNS(32, Y1, Y5, Y9)
	COLUMNS(64, Y2, Y6, Y10)
	COLUMNS(96, Y3, Y7, Y11)
	ADDQ $128, SI
	INCQ AX
	CMPQ AX, DX
	JNE term

	STORE(0, Y0, Y1, Y2, Y3)
	STORE(128, Y4, Y5, Y6, Y7)
	STORE(256, Y8, Y9, Y10, Y11)
	ADDQ $384, DI
	ADDQ $384, BX
	SUBQ $3, CX
	JNZ rows
	VZEROUPPER
	RET

#define TAP(at, sum) \
	VMOVUPS at(BX)(AX*1), Y4; VFMADD231PS at(R8), Y4, sum

// func addFilteredVector(dst, taps, src []Row)
TEXT ·addFilteredVector(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ taps_base+24(FP), BX
	MOVQ taps_len+32(FP), DX
	MOVQ src_base+48(FP), SI
	SHLQ $7, DX

row:
	LOAD(0, Y0, Y1, Y2, Y3)
	MOVQ SI, R8
	XORQ AX, AX

tap:
	TAP(0, Y0)
	TAP(32, Y1)
	TAP(64, Y2)
	TAP(96, Y3)
	ADDQ $128, R8
	ADDQ $128, AX
	CMPQ AX, DX
	JNE tap

	STORE(0, Y0, Y1, Y2, Y3)
	ADDQ $128, DI
	ADDQ $128, SI
	DECQ CX
	JNZ row
	VZEROUPPER
	RET
