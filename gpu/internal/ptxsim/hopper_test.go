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
			fence.proxy.async.shared::cta; bar.sync 0;`
		toE4M3 = "cvt.rn.satfinite.e4m3x2.f32 %h0, %r2, %r3; mov.b16 %h1, 0; mov.b32 %r4, {%h0, %h1};"
		end    = "@%p0 st.global.b32 [%rd0], %r4;"
	)
	bits := math.Float32bits
	for name, c := range map[string]struct {
		a, b, want uint32
		body       string
	}{
		"e4m3 ties":      {bits(17), bits(-19), 0x58da, toE4M3},
		"e4m3 extremes":  {bits(1e9), bits(0x3p-10), 0x7e02, toE4M3},
		"e4m3 zero, NaN": {0, 0x7fc00000, 0x007f, toE4M3},
		"vote":           {31, 0, 1, "setp.eq.u32 %p1, %r0, %r2; vote.sync.any.pred %p2, %p1, 0xffffffff; selp.u32 %r4, 1, 0, %p2;"},
		"reduced pairs": {0, 0x40003c00, 0x5c005800, `red.global.add.noftz.v4.f16x2 [%rd1], {%r2, %r2, %r2, %r3};
			bar.sync 0; ld.global.cg.b32 %r4, [%rd1+12];`},
		"mma into f16": {0x40003c00, 0x42003c00, 0x53605320,
			"mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r4, %r5}, {%r2, %r2, %r2, %r2}, {%r3, %r3}, {%r3, %r2};"},
		"mma of s8": {0xfd, 0x02, 0xfd - 8*3*2,
			"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%r4, %r5, %r6, %r7}, {%r2, %r2, %r2, %r2}, {%r3, %r3}, {%r2, %r2, %r2, %r2};"},
		"wgmma of e4m3": {0x38404448, 0xb8000030, bits(8), `shr.u32 %r6, %r1, 4; mov.u32 %r7, 0x40000040; mov.b64 %rd2, {%r6, %r7};
			wgmma.fence.sync.aligned;
			wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3 {%f0, %f1, %f2, %f3}, {%r3, %r3, %r3, %r3}, %rd2, 0, 1, 1;
			wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mov.b32 %r4, %f0;`},
	} {
		t.Run(name, func(t *testing.T) {
			p := &ptx.Program{Name: "test", Threads: groupSize, Shared: 8192}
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
		start = `mov.b64 %rd1, p1; cvta.param.u64 %rd1, %rd1; mov.u32 %r3, 0; setp.eq.u32 %p0, %r0, 0; setp.lt.u32 %p1, %r0, 32;
			@%p0 mbarrier.init.shared.b64 [%r1+4096], 1; bar.sync 0;`
		arrive = "@%p0 mbarrier.arrive.shared.b64 _, [%r1+4096];"
		await  = "Wait: mbarrier.try_wait.parity.shared.b64 %p2, [%r1+4096], 0; @!%p2 bra Wait;"
		load   = `@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [%r1+4096], 4096;
			@%p0 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%rd1, {%r3, %r3}], [%r1+4096];`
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
			"barrier 1, which has 32 of 64 threads\n\twarp 1 waits at instruction 11 (mbarrier.try_wait"},
	} {
		module := hopperModule(tensorParameters, ".maxntid 512, 1, 1", start+c.body)
		if _, err := runOnTensor(New(Options{Capability: 90}), module, 1, 2*warpSize); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}
