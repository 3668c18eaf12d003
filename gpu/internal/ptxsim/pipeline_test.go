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
	storeSums    = "st.global.v4.b32 [%rd0], {%f0, %f1, %f2, %f3};"
)

// pipeline runs as a cluster of two. In each of three rounds, each block's thread 128 brings
// both blocks half of a tile: 64 rows of p1, from column 16*round on. Warpgroup 0 multiplies its
// first 16 columns by those of its first 16 rows. It then stores the sums as a second tile,
// multiplies that likewise, and leaves each thread's 8 results in p0.
// Shared memory has the tiles at 0 and 8192, and the mbarriers full and empty at 16384.
var pipeline = hopperModule(tensorParameters,
	".explicitcluster\n.reqnctapercluster 2, 1, 1\n.maxntid 160, 1, 1", `
	ld.param.u64 %rd0, [p0]; mov.b64 %rd1, p1; cvta.param.u64 %rd1, %rd1;
	mov.u32 %r2, %ctaid.x; mov.u32 %r3, 0; and.b32 %r4, %r0, 31; setp.eq.u32 %p0, %r0, 0;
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
	mov.b32 %f0, 0; mov.b32 %f1, 0; mov.b32 %f2, 0; mov.b32 %f3, 0; mov.b32 %f4, 0; mov.b32 %f5, 0; mov.b32 %f6, 0; mov.b32 %f7, 0;
Consume: and.b32 %r5, %r3, 1;
	`+awaitFull+fenceSums+`
	wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7}, %rd2, %rd2, 1, 1, 1, 0, 0;
	`+commitSums+awaitSums+releaseStage+`
	add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 3; @%p1 bra Consume;
	cvt.rn.f16x2.f32 %r10, %f1, %f0; cvt.rn.f16x2.f32 %r11, %f3, %f2; cvt.rn.f16x2.f32 %r12, %f5, %f4; cvt.rn.f16x2.f32 %r13, %f7, %f6;
	shr.u32 %r14, %r0, 5; mad.lo.u32 %r14, %r14, 2048, %r1; shr.u32 %r15, %r4, 2; mad.lo.u32 %r14, %r15, 128, %r14;
	mad.lo.u32 %r14, %r4, 4, %r14; xor.b32 %r15, %r14, 16; mov.u32 %r9, 1;
	st.shared.b32 [%r14+8192], %r10; st.shared.b32 [%r14+9216], %r11; st.shared.b32 [%r15+8192], %r12; st.shared.b32 [%r15+9216], %r13;
	`+fenceProxy+meetGroup+`
	add.u64 %rd2, %rd2, 512;`+fenceSums+`
	wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%f0, %f1, %f2, %f3, %f4, %f5, %f6, %f7}, %rd2, %rd2, 0, 1, 1, 0, 0;
	`+commitSums+awaitSums+`
	mad.lo.u32 %r6, %r2, 128, %r0; mad.wide.u32 %rd0, %r6, 32, %rd0;
	`+storeSums+`st.global.v4.b32 [%rd0+16], {%f4, %f5, %f6, %f7};`)

// tensorParameters are an output and a map of the input.
const tensorParameters = ".param .u64 p0, .param .align 64 .b8 p1[128]"

// The input ends within its boxes, which have 32 rows.
const inRows, inColumns = 61, 40

func pipelineInput(row, column int) float32 {
	if row >= inRows || column >= inColumns {
		return 0
	}
	return float32((row*row+3*column)%7 - 3)
}

// runOnTensor returns what a kernel of tensorParameters writes.
func runOnTensor(d driver.Driver, module string, blocks, threads int) ([]byte, error) {
	const shared = 16400
	c := must(d.Open(0))
	// The row past the tensor's end shows a box that reads it.
	var data []byte
	for i := range (inRows + 1) * inColumns {
		data = binary.LittleEndian.AppendUint16(data, quant.ToHalf(pipelineInput(i/inColumns%inRows, i%inColumns)))
	}
	result := make([]byte, blocks*groupSize*32)
	s, out, in := must(c.NewStream(false)), must(c.Alloc(len(result))), must(c.Alloc(len(data)))
	encoded := must(c.EncodeTensorMap(driver.TensorMap{
		Base: in, ElementSize: 2, Sizes: []int{inColumns, inRows}, Strides: []int{2 * inColumns}, Box: []int{64, 32},
	}))
	parameters := append(make([]byte, 64), encoded[:]...)
	binary.LittleEndian.PutUint64(parameters, uint64(out))
	l := driver.Launch{
		Function: must(c.Compile(module, "test", shared)), Grid: [3]int{blocks, 1, 1}, Block: [3]int{threads, 1, 1}, Shared: shared, Parameters: parameters,
	}
	return result, cmp.Or(c.Upload(s, in, data), c.Launch(s, l), c.Download(s, result, out), c.Close())
}

// plant simulates pipeline with the first of a text replaced.
func plant(old, planted string) error {
	if !strings.Contains(pipeline, old) {
		return fmt.Errorf("the pipeline has no %q", old)
	}
	_, err := runOnTensor(New(Options{Capability: 90}), strings.Replace(pipeline, old, planted, 1), 2, 160)
	return err
}

// hoppers returns the simulator, and a card of capability 90 if there is one.
func hoppers() map[string]driver.Driver {
	drivers := map[string]driver.Driver{"simulator": New(Options{Capability: 90})}
	if d, err := driver.Load(); err == nil && must(d.Cards())[0].Capability == 90 {
		drivers["card"] = d
	}
	return drivers
}

// gram returns the products of a matrix's rows with each other.
func gram(matrix func(row, column int) float32, columns int) func(row, column int) float32 {
	return func(row, column int) (sum float32) {
		for k := range columns {
			sum += matrix(row, k) * matrix(column, k)
		}
		return sum
	}
}

func TestPipeline(t *testing.T) {
	assemble(t, pipeline)
	want := gram(gram(pipelineInput, inColumns), 16)
	for name, d := range hoppers() {
		result := must(runOnTensor(d, pipeline, 2, 160))
		for i := range len(result) / 4 {
			thread, sum := i/8%groupSize, i%8
			row, column := thread/32*16+thread%32/4+sum/2%2*8, sum/4*8+thread%4*2+sum%2
			if got := single(element(result, i, 4)); got != want(row, column) {
				t.Fatalf("%s: [%d][%d] is %g, not %g", name, row, column, got, want(row, column))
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
		{"write of A before the wait", ", %rd2, %rd2, 1, 1, 1, 0, 0;", ", {%r20, %r21, %r22, %r23}, %rd2, 1, 1, 1, 0;" + nothing,
			"%r20 belongs to a wgmma"},
		{"no fence before a product", fenceSums, "", "no wgmma.fence"},
		{"write of sums after the fence", fenceSums, fenceSums + "mov.b32 %f3, 0;", "last use of %f3"},
		{"product by part of a warpgroup", fenceSums, "setp.lt.u32 %p5, %r0, 32; @%p5 ret;" + fenceSums, "for its warpgroup"},
		{"no proxy fence", fenceProxy, "", "with no fence.proxy.async between"},
		{"proxy fence of one thread", fenceProxy, "@%p0 " + fenceProxy, "with no fence.proxy.async between"},
		{"product of an ordinary store", fenceSums, "@%p0 st.shared.b32 [%r1], %r0; bar.sync 2, 128;" + fenceSums, "with no fence.proxy.async between"},
		{"no barrier before a product", meetGroup, "", "shared-memory race"},
		{"arrival for a wait", meetGroup, "bar.arrive %r9, 128;", "shared-memory race"},
		{"barrier of too many", meetGroup, "bar.sync %r9, 160;", "barrier 1, which has 128 of 160 threads"},
		{"two arrivals", meetGroup, "bar.arrive %r9, 128;" + meetGroup, "arrives twice"},
		{"misaligned box", "%r2, 4096", "%r2, 4112", "not a multiple of 128"},
		{"misaligned coordinate", "%r3, 16;", "%r3, 4;", "not a multiple of 16"},
	} {
		err := plant(c.old, c.planted)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestSoundVariantsOfAPipeline(t *testing.T) {
	for _, c := range []struct{ name, old, planted string }{
		{"proxy fence after the barrier", fenceProxy + meetGroup, meetGroup + fenceProxy},
		{"one proxy fence between barriers", fenceProxy, "bar.sync 2, 128; @%p0 " + fenceProxy},
		{"the warp that stores B only arrives", meetGroup, "setp.lt.u32 %p5, %r0, 32; @!%p5 " + meetGroup + "@%p5 bar.arrive 1, 128;"},
		{"warp barrier before the release", releaseStage, "ld.shared.b32 %r20, [%r1]; bar.warp.sync -1;" + releaseStage},
		{"overwrite after the product", storeSums, storeSums + "st.shared.b32 [%r14+8192], %r0;"},
	} {
		if err := plant(c.old, c.planted); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}
