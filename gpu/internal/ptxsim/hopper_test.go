package ptxsim

import (
	"math"
	"strings"
	"testing"

	"github.com/whisper/whisper/kernels/ptx"
)

// Each case runs in a warpgroup, with a and b in %r2 and %r3 and their address in %rd1, and
// leaves its result in %r4. All of shared memory's first 8192 bytes start as a.
func TestHopperInstructions(t *testing.T) {
	const (
		start = `ld.param.u64 %rd0, [p0]; ld.param.u64 %rd1, [p1]; ld.global.v2.b32 {%r2, %r3}, [%rd1]; setp.eq.u32 %p0, %r0, 0;
			mad.lo.u32 %r5, %r0, 64, %r1; st.shared.v4.b32 [%r5], {%r2, %r2, %r2, %r2}; st.shared.v4.b32 [%r5+16], {%r2, %r2, %r2, %r2};
			st.shared.v4.b32 [%r5+32], {%r2, %r2, %r2, %r2}; st.shared.v4.b32 [%r5+48], {%r2, %r2, %r2, %r2};
			fence.proxy.async; bar.sync 0;`
		end = "@%p0 st.global.b32 [%rd0], %r4;"
	)
	bits := math.Float32bits
	for name, c := range map[string]struct {
		a, b, want uint32
		body       string
	}{
		"e4m3 ties":       {bits(17), bits(-19), 0x58da, "cvt.rn.satfinite.e4m3x2.f32 %h0, %r2, %r3; cvt.u32.u16 %r4, %h0;"},
		"e4m3 extremes":   {bits(1e9), bits(0x3p-10), 0x7e02, "cvt.rn.satfinite.e4m3x2.f32 %h0, %r2, %r3; cvt.u32.u16 %r4, %h0;"},
		"e4m3 zero, NaN":  {0, 0x7fc00000, 0x007f, "cvt.rn.satfinite.e4m3x2.f32 %h0, %r2, %r3; cvt.u32.u16 %r4, %h0;"},
		"from e4m3":       {0xfe01, 0, 0xdf001800, "cvt.u16.u32 %h0, %r2; cvt.rn.f16x2.e4m3x2 %r4, %h0;"},
		"pairs":           {0xc2003c00, 0x3c004000, 0xc200c000, "abs.f16x2 %r4, %r2; max.f16x2 %r4, %r4, %r3; neg.f16x2 %r4, %r4;"},
		"sums of pairs":   {0x42003c00, 0x3c004000, 0x44004600, "add.f16x2 %r4, %r2, %r3; mul.rn.f16x2 %r4, %r4, %r3;"},
		"powers of pairs": {0xfc000000, 0, 0x00003c00, "ex2.approx.f16x2 %r4, %r2;"},
		"tanh":            {bits(-100), 0, bits(-1), "tanh.approx.f32 %r4, %r2;"},
		"dot of bytes":    {0xff010203, 0xff010101, 1<<32 - 239, "dp4a.u32.s32 %r4, %r2, %r3, 10;"},
		"bit table":       {0xf0, 0xcc, 0x1e, "lop3.b32 %r4, %r2, %r3, 0xaa, 0x1e;"},
		"vote":            {31, 0, 1, "setp.eq.u32 %p1, %r0, %r2; vote.sync.any.pred %p2, %p1, 0xffffffff; selp.u32 %r4, 1, 0, %p2;"},
		"signed redux":    {5, 0, 26, "sub.u32 %r4, %r0, %r2; redux.sync.max.s32 %r4, %r4, 0xffffffff;"},
		"unsigned redux":  {5, 0, 1<<32 - 1, "sub.u32 %r4, %r0, %r2; redux.sync.max.u32 %r4, %r4, 0xffffffff;"},
		"reduced pairs": {0x3c004000, 0, 0x58085c08,
			"red.global.add.noftz.f16x2 [%rd1], %r2; bar.sync 0; ld.global.cg.b32 %r4, [%rd1];"},
		"cache hints": {7, 0, 7,
			"createpolicy.fractional.L2::evict_first.b64 %rd2, 1.0; ld.global.L1::no_allocate.L2::cache_hint.b32 %r4, [%rd1], %rd2;"},
		"bulk copy": {1, 2, 2, `cp.async.bulk.prefetch.L2.global [%rd1], 16;
			@%p0 mbarrier.init.shared.b64 [%r1+8192], 1; fence.proxy.async; bar.sync 0;
			@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [%r1+8192], 16;
			@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r1+144], [%rd1], 16, [%r1+8192];
			Wait: mbarrier.try_wait.parity.shared.b64 %p1, [%r1+8192], 0; @!%p1 bra Wait; ld.shared.b32 %r4, [%r1+148];`},
		"mma into f16": {0x40003c00, 0x42003c00, 0x53605320,
			"mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r4, %r5}, {%r2, %r2, %r2, %r2}, {%r3, %r3}, {%r3, %r2};"},
		"mma of u8": {0xff, 0xfe, 1<<32 - 8*2*255 + 255,
			"mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%r4, %r5, %r6, %r7}, {%r2, %r2, %r2, %r2}, {%r3, %r3}, {%r2, %r2, %r2, %r2};"},
		"wgmma of e4m3": {0x38404448, 0xb8000030, bits(8), `shr.u32 %r6, %r1, 4; mov.u32 %r7, 0x40000040; mov.b64 %rd2, {%r6, %r7};
			wgmma.fence.sync.aligned;
			wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3 {%f0, %f1, %f2, %f3}, {%r3, %r3, %r3, %r3}, %rd2, 0, 1, 1;
			wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mov.b32 %r4, %f0;`},
	} {
		t.Run(name, func(t *testing.T) {
			p := &ptx.Program{Name: "test", Threads: groupSize, Shared: 8208}
			p.Text = hopperModule(".param .u64 p0, .param .u64 p1", ".maxntid 128, 1, 1", start+c.body+end)
			for name, d := range hoppers() {
				if got, err := run(d, p, []uint32{c.a, c.b, 0, 0}, 1); err != nil || got[0] != c.want {
					t.Errorf("%s: got %#x, %v, want %#x", name, got, err, c.want)
				}
			}
			assemble(t, p.Text)
		})
	}
}

// Each case runs in two warps, after thread 0 has set up an mbarrier of one arrival. %p0
// holds in that thread, and %p1 in its warp.
func TestFaultsInWaiting(t *testing.T) {
	const (
		start = `ld.param.u64 %rd1, [p1]; setp.eq.u32 %p0, %r0, 0; setp.lt.u32 %p1, %r0, 32;
			@%p0 mbarrier.init.shared.b64 [%r1+16], 1; bar.sync 0;`
		arrive = "@%p0 mbarrier.arrive.shared.b64 _, [%r1+16];"
		await  = "Wait: mbarrier.try_wait.parity.shared.b64 %p2, [%r1+16], 0; @!%p2 bra Wait;"
		load   = `@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [%r1+16], 16;
			@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%rd1], 16, [%r1+16];`
		read = "ld.shared.b32 %r2, [%r1];"
	)
	for name, c := range map[string]struct{ body, want string }{
		"barrier for a wait":       {load + "bar.sync 0;" + read, "thread 0 reads what was written by a TMA load"},
		"two loads to one place":   {load + load, "writes what was written by a TMA load"},
		"refill under a read":      {load + await + "bar.sync 0; @!%p1 " + read + load, "writes what was read by warp 1"},
		"exit under a load":        {load, "the block exits while a TMA load"},
		"waiter left behind":       {arrive + arrive + arrive + "@%p1 ret;" + await, "the parity is ambiguous"},
		"barrier shared by chance": {"bar.sync 1, 32;", "has arrived for its last use"},
		"counts that differ":       {"@%p1 bar.sync 1, 64; @!%p1 bar.sync 1, 96;", "a count of 64 threads"},
		"registers never yielded":  {"setmaxnreg.inc.sync.aligned.u32 240;", "for registers; so too up to warp 1"},
		"waits for each other": {"@%p1 bar.sync 1, 64;" + arrive + await + "@!%p1 bar.arrive 1, 64;",
			"barrier 1, which has 32 of 64 threads\n\twarp 1 waits at instruction 9 (mbarrier.try_wait"},
	} {
		p := &ptx.Program{Name: "test", Threads: 2 * warpSize, Shared: 32}
		p.Text = hopperModule(".param .u64 p0, .param .u64 p1", ".maxntid 512, 1, 1", start+c.body)
		if _, err := run(New(Options{Capability: 90}), p, make([]uint32, 4), 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
