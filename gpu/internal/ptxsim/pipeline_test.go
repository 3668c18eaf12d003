package ptxsim

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/quant"
)

// hopperModule wraps a body for sm_90a. It starts with the thread's index in %r0 and the
// address of shared memory in %r1.
func hopperModule(parameters, directives, body string) string {
	return fmt.Sprintf(`.version 8.1
.target sm_90a
.address_size 64
.extern .shared .align 1024 .b8 shared[];
.visible .entry test(%s)
%s
{
	.reg .pred %%p<8>; .reg .b16 %%h<4>; .reg .b32 %%r<32>; .reg .f32 %%f<8>; .reg .b64 %%rd<8>;
	mov.u32 %%r0, %%tid.x; mov.u32 %%r1, shared;
	%s
	ret;
}`, parameters, directives, body)
}

func assemble(t *testing.T, module string) {
	t.Run("ptxas", func(t *testing.T) { testenv.Assemble(t, testenv.Ptxas(t), module) })
}

// The lines of pipeline that faults are planted in.
const (
	initEmpty    = "@%p0 mbarrier.init.shared.b64 [%r1+16392], 8;"
	meetCluster  = "barrier.cluster.arrive; barrier.cluster.wait;"
	awaitEmpty   = "Empty: mbarrier.try_wait.parity.shared.b64 %p2, [%r1+16392], %r5; @!%p2 bra Empty;"
	awaitPartner = "Last: mbarrier.try_wait.parity.shared.b64 %p2, [%r1+16392], 0; @!%p2 bra Last;"
	awaitFull    = "Full: mbarrier.try_wait.parity.shared.b64 %p2, [%r1+16384], %r5; @!%p2 bra Full;"
	fenceSums    = "wgmma.fence.sync.aligned;"
	commitSums   = "wgmma.commit_group.sync.aligned;"
	awaitSums    = "wgmma.wait_group.sync.aligned 0;"
	releaseStage = "@%p3 mbarrier.arrive.shared::cluster.b64 _, [%r8];"
	fenceProxy   = "fence.proxy.async.shared::cta;"
	meetGroup    = "bar.sync %r9, 128;"
	storeTile    = "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group"
	commitStore  = "cp.async.bulk.commit_group;"
	awaitStore   = "cp.async.bulk.wait_group.read 0;"
)

// pipeline runs as a cluster of two. In each of three rounds, each block's thread 128 brings
// both blocks half of a tile: 64 rows of p1, from column 16*round on. Warpgroup 0 multiplies its
// first 16 columns by those of its first 16 rows, and at last stores the sums in p0.
// Shared memory has the tile, the result at 8192, and the mbarriers full and empty at 16384.
var pipeline = hopperModule(".param .align 64 .b8 p0[128], .param .align 64 .b8 p1[128]",
	".explicitcluster\n.reqnctapercluster 2, 1, 1\n.maxntid 160, 1, 1", `
	mov.b64 %rd0, p0; cvta.param.u64 %rd0, %rd0; mov.b64 %rd1, p1; cvta.param.u64 %rd1, %rd1;
	mov.u32 %r2, %cluster_ctarank; mov.u32 %r3, 0; and.b32 %r4, %r0, 31; setp.eq.u32 %p0, %r0, 0;
	@%p0 mbarrier.init.shared.b64 [%r1+16384], 1;`+initEmpty+`
	fence.mbarrier_init.release.cluster;`+meetCluster+`
	setp.lt.u32 %p1, %r0, 128; @%p1 bra Consumer;
	setp.ne.u32 %p1, %r0, 128; @%p1 ret;
	mad.lo.u32 %r6, %r2, 4096, %r1; mul.lo.u32 %r7, %r2, 32;
Produce: and.b32 %r5, %r3, 1; xor.b32 %r5, %r5, 1; mul.lo.u32 %r8, %r3, 16;
	`+awaitEmpty+`
	mbarrier.arrive.expect_tx.shared.b64 _, [%r1+16384], 8192;
	cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%r6], [%rd1, {%r8, %r7}], [%r1+16384], 3;
	add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 3; @%p1 bra Produce;
	`+awaitPartner+`
	ret;
Consumer: shr.u32 %r6, %r1, 4; mov.u32 %r7, 0x40000040; mov.b64 %rd2, {%r6, %r7};
	setp.lt.u32 %p3, %r4, 2; add.u32 %r8, %r1, 16392; @%p3 mapa.shared::cluster.u32 %r8, %r8, %r4;
Consume: and.b32 %r5, %r3, 1; setp.ne.u32 %p4, %r3, 0;
	`+awaitFull+fenceSums+`
	wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7}, %rd2, %rd2, %p4, 1, 1, 0, 0;
	`+commitSums+awaitSums+releaseStage+`
	add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 3; @%p1 bra Consume;
	cvt.rn.f16x2.f32 %r10, %f1, %f0; cvt.rn.f16x2.f32 %r11, %f3, %f2; cvt.rn.f16x2.f32 %r12, %f5, %f4; cvt.rn.f16x2.f32 %r13, %f7, %f6;
	shr.u32 %r14, %r0, 5; and.b32 %r15, %r0, 15; mad.lo.u32 %r14, %r14, 16, %r15; mad.lo.u32 %r14, %r14, 128, %r1;
	shr.u32 %r15, %r4, 4; lop3.b32 %r15, %r0, 7, %r15, 0x6a; mad.lo.u32 %r14, %r15, 16, %r14; mov.u32 %r9, 1;
	stmatrix.sync.aligned.m8n8.x4.shared.b16 [%r14+8192], {%r10, %r11, %r12, %r13};
	`+fenceProxy+meetGroup+`
	@!%p0 ret;
	mov.u32 %r6, 0; mul.lo.u32 %r7, %r2, 64;
	`+storeTile+` [%rd0, {%r6, %r7}], [%r1+8192];
	`+commitStore+awaitStore)

// The tensors of pipeline end within its boxes. The result starts as ones, and has a row to spare.
const inRows, inColumns, outRows, outColumns = 61, 40, 100, 16

func pipelineInput(row, column int) float32 {
	if row >= inRows || column >= inColumns {
		return 0
	}
	return float32((row*row+3*column)%7 - 3)
}

func runPipeline(d driver.Driver, module string) ([]byte, error) {
	c := must(d.Open(0))
	s := must(c.NewStream(false))
	var parameters []byte
	tensor := func(rows, columns, boxRows int, value func(row, column int) float32) (driver.Pointer, []byte) {
		var data []byte
		for i := range (rows + 1) * columns {
			data = binary.LittleEndian.AppendUint16(data, quant.ToHalf(value(i/columns, i%columns)))
		}
		p := must(c.Alloc(len(data)))
		encoded := must(c.EncodeTensorMap(driver.TensorMap{
			Base: p, ElementSize: 2, Sizes: []int{columns, rows}, Strides: []int{2 * columns}, Box: []int{64, boxRows},
		}))
		parameters = append(parameters, encoded[:]...)
		return p, must(data, c.Upload(s, p, data))
	}
	out, result := tensor(outRows, outColumns, 64, func(int, int) float32 { return 1 })
	tensor(inRows, inColumns, 32, func(row, column int) float32 { return pipelineInput(row%inRows, column) })
	const shared = 16400
	l := driver.Launch{
		Function: must(c.Compile(module, "test", shared)), Grid: [3]int{2, 1, 1}, Block: [3]int{160, 1, 1}, Shared: shared, Parameters: parameters,
	}
	return result, cmp.Or(c.Launch(s, l), c.Download(s, result, out), c.Close())
}

// hoppers returns the simulator, and a card of capability 90 if there is one.
func hoppers() map[string]driver.Driver {
	drivers := map[string]driver.Driver{"simulator": New(Options{Capability: 90})}
	if d, err := driver.Load(); err == nil && must(d.Cards())[0].Capability == 90 {
		drivers["card"] = d
	}
	return drivers
}

func TestPipeline(t *testing.T) {
	for kept, store := range []string{storeTile, "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group"} {
		module := strings.Replace(pipeline, storeTile, store, 1)
		assemble(t, module)
		for name, d := range hoppers() {
			result := must(runPipeline(d, module))
			for i := range len(result) / 2 {
				row, column, want := i/outColumns, i%outColumns, float32(kept)
				for k := range inColumns {
					want += pipelineInput(row%64, k) * pipelineInput(column, k)
				}
				if row == outRows {
					want = 1
				}
				if got := halves()[element(result, i, 2)]; got != want {
					t.Fatalf("%s, %s: [%d][%d] is %g, not %g", name, store, row, column, got, want)
				}
			}
		}
	}
}

func TestFaultsPlantedInAPipeline(t *testing.T) {
	const read, nothing = "ld.shared.b32 %r20, [%r1];", "mov.u32 %r20, 0;"
	for _, c := range []struct{ name, old, planted, want string }{
		{"product before the load", awaitFull, "", "unwritten shared memory"},
		{"wait for the wrong phase", awaitFull, strings.Replace(awaitFull, "%r5", "0", 1), "shared-memory race"},
		{"one lane's wait", awaitFull, "setp.eq.u32 %p5, %r4, 0; @!%p5 bra On;" + awaitFull + "On: ", "reads what was written by a TMA load"},
		{"refill with no wait", awaitEmpty, "", "too many arrivals"},
		{"release before the product ends", awaitSums + releaseStage, releaseStage + awaitSums, "writes what was read by a wgmma of warpgroup 0"},
		{"read after the release", releaseStage, releaseStage + read, "writes what was read by warp 0"},
		{"read by lanes that do not release", releaseStage, read + releaseStage, "writes what was read by warp 0"},
		{"store under a product", commitSums, commitSums + "@%p0 st.shared.b32 [%r1], %r0;", "writes what was read by a wgmma"},
		{"too few arrivals expected", initEmpty, strings.Replace(initEmpty, " 8;", " 4;", 1), "too many arrivals"},
		{"too many arrivals expected", initEmpty, strings.Replace(initEmpty, " 8;", " 9;", 1), "offset 16392, whose phase 0 lacks 1 of 9 arrivals"},
		{"too many bytes expected", "], 8192;", "], 8208;", "deadlock:\n\twarp 0 of rank 0 waits at instruction"},
		{"mbarrier not set up", initEmpty, "", "may not have been set up"},
		{"partner's mbarrier not set up", meetCluster, "bar.sync 0;", "of rank 1 may not have been set up"},
		{"store over an mbarrier", fenceProxy, "st.shared.b32 [%r1+16384], %r0;", "written by mbarrier.init"},
		{"exit before the partner's arrivals", awaitPartner, "", "the block exits while thread 0 of rank 1"},
		{"read of sums before the wait", commitSums, commitSums + "mov.b32 %r20, %f3;", "%f3 belongs to a wgmma"},
		{"write of sums before the wait", commitSums, commitSums + "mov.b32 %f3, 0;", "%f3 belongs to a wgmma"},
		{"sums not committed", commitSums, "", "read by a wgmma"},
		{"sums of another shape", commitSums, "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %rd2, %rd2, 1, 1, 1, 0, 0;",
			"%f0 belongs to a wgmma"},
		{"write of A before the wait", ", %rd2, %rd2, %p4, 1, 1, 0, 0;", ", {%r20, %r21, %r22, %r23}, %rd2, %p4, 1, 1, 0;" + nothing,
			"%r20 belongs to a wgmma"},
		{"no fence before a product", fenceSums, "", "no wgmma.fence"},
		{"write of sums after the fence", fenceSums, fenceSums + "mov.b32 %f3, 0;", "last use of %f3"},
		{"product by part of a warpgroup", fenceSums, "setp.lt.u32 %p5, %r0, 32; @%p5 ret;" + fenceSums, "for its warpgroup"},
		{"no proxy fence", fenceProxy, "", "with no fence.proxy.async between"},
		{"proxy fence of one thread", fenceProxy, "@%p0 " + fenceProxy, "with no fence.proxy.async between"},
		{"product of an ordinary store", fenceSums, "@%p0 st.shared.b32 [%r1], %r0; bar.sync 2, 128;" + fenceSums, "with no fence.proxy.async between"},
		{"no barrier before a store", meetGroup, "", "shared-memory race"},
		{"arrival for a wait", meetGroup, "bar.arrive %r9, 128;", "unwritten shared memory"},
		{"barrier of too many", meetGroup, "bar.sync %r9, 160;", "barrier 1, which has 128 of 160 threads"},
		{"two arrivals", meetGroup, "bar.arrive %r9, 128;" + meetGroup, "arrives twice"},
		{"overwrite under a store", commitStore, commitStore + "st.shared.b32 [%r1+8192], %r0;", "writes what was read by a TMA store"},
		{"exit under a store", awaitStore, "", "the block exits while a TMA store"},
		{"too short a wait for a store", awaitStore, "cp.async.bulk.wait_group.read 1;", "the block exits while a TMA store"},
		{"store not committed", commitStore, "", "the block exits while a TMA store"},
		{"misaligned box", "%r2, 4096", "%r2, 4112", "not a multiple of 128"},
		{"misaligned coordinate", "%r3, 16;", "%r3, 4;", "not a multiple of 16"},
	} {
		_, err := runPipeline(New(Options{Capability: 90}), strings.Replace(pipeline, c.old, c.planted, 1))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestSoundVariantsOfAPipeline(t *testing.T) {
	for _, c := range []struct{ name, old, planted string }{
		{"proxy fence after the barrier", fenceProxy + meetGroup, meetGroup + "@%p0 " + fenceProxy},
		{"only the storing warp waits", meetGroup, "setp.lt.u32 %p5, %r0, 32; @%p5 " + meetGroup + "@!%p5 bar.arrive 1, 128;"},
		{"warp barrier before the release", releaseStage, "ld.shared.b32 %r20, [%r1]; bar.warp.sync -1;" + releaseStage},
		{"overwrite after the store", awaitStore, awaitStore + "st.shared.b32 [%r1+8192], %r0;"},
	} {
		if _, err := runPipeline(New(Options{Capability: 90}), strings.Replace(pipeline, c.old, c.planted, 1)); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}

func TestTensorMapsThatADriverRefuses(t *testing.T) {
	for name, d := range hoppers() {
		c := must(d.Open(0))
		base := must(c.Alloc(1 << 16))
		for fault, spoil := range map[string]func(*driver.TensorMap){
			"misaligned base":   func(m *driver.TensorMap) { m.Base += 8 },
			"misaligned stride": func(m *driver.TensorMap) { m.Strides[0] += 8 },
			"empty tensor":      func(m *driver.TensorMap) { m.Sizes[1] = 0 },
			"tall box":          func(m *driver.TensorMap) { m.Box[1] = 257 },
			"wide box":          func(m *driver.TensorMap) { m.Box[0] = 72 },
			"ragged box":        func(m *driver.TensorMap) { m.Box[0] = 60 },
		} {
			m := driver.TensorMap{Base: base, ElementSize: 2, Sizes: []int{80, 300}, Strides: []int{160}, Box: []int{64, 8}}
			must(c.EncodeTensorMap(m))
			spoil(&m)
			if _, err := c.EncodeTensorMap(m); err == nil {
				t.Errorf("%s takes a map with a %s", name, fault)
			}
		}
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	}
}
