package ptxsim

import (
	"cmp"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/whisper/whisper/gpu/internal/driver"
	"github.com/whisper/whisper/kernels/ptx"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// build makes a kernel of one block, whose parameters are its output and its input.
func build(threads int, body func(k *ptx.Kernel, out, in ptx.Pointer)) *ptx.Program {
	k := ptx.New("test", ptx.Options{Target: ptx.SM80, Threads: threads})
	body(k, k.Pointer(), k.Pointer())
	return must(k.Build())
}

func launchOf(c driver.Context, p *ptx.Program, out, in driver.Pointer) driver.Launch {
	return driver.Launch{
		Function: must(c.Compile(p.Text, p.Name, p.Shared)), Shared: p.Shared,
		Grid: [3]int{1, 1, 1}, Block: [3]int{p.Threads, 1, 1},
		Parameters: must(binary.Append(nil, binary.LittleEndian, []driver.Pointer{out, in})),
	}
}

// run returns the words that a kernel writes.
func run(d driver.Driver, p *ptx.Program, input []uint32, words int) ([]uint32, error) {
	c := must(d.Open(0))
	s, out, in := must(c.NewStream(false)), must(c.Alloc(4*words)), must(c.Alloc(4*len(input)))
	data, output := make([]byte, 4*words), make([]uint32, words)
	err := cmp.Or(
		c.Upload(s, in, must(binary.Append(nil, binary.LittleEndian, input))),
		c.Launch(s, launchOf(c, p, out, in)), c.Download(s, data, out), c.Close())
	must(binary.Decode(data, binary.LittleEndian, output))
	return output, err
}

const mirrorThreads = 64

// mirror reverses its input by way of shared memory, which it then uses again.
func mirror(k *ptx.Kernel, out, in ptx.Pointer) {
	thread, shared := k.Thread(), k.Shared(16*mirrorThreads)
	own, opposite := shared.At(thread, 16), shared.At(thread.Xor(mirrorThreads-1), 16)
	own.CopyAsync(in.At(thread, 16), 16)
	k.CommitCopies()
	k.AwaitCopies(0)
	k.Barrier()
	value := opposite.Load(ptx.U32)
	k.Barrier()
	own.Store(value)
	k.WarpBarrier()
	out.At(thread, 4).Store(shared.At(thread.Xor(1), 16).Load(ptx.U32))
}

func TestPlantedFaults(t *testing.T) {
	input := make([]uint32, 4*mirrorThreads)
	for i := range input {
		input[i] = uint32(i / 4)
	}
	sound := build(mirrorThreads, mirror)
	output, err := run(New(Options{}), sound, input, mirrorThreads)
	if err != nil {
		t.Fatal(err)
	}
	for i, v := range output {
		if want := uint32(i ^ 1 ^ (mirrorThreads - 1)); v != want {
			t.Fatalf("word %d is %d, not %d", i, v, want)
		}
	}

	const barrier, wait = "bar.sync 0;", "cp.async.wait_group 0;"
	below := func(limit, then string) string {
		return "mov.u32 %r0, %tid.x; setp.lt.u32 %p0, %r0, " + limit + "; @%p0 " + then
	}
	for _, c := range []struct{ name, old, planted, want string }{
		{"missing barrier before a read", wait + "\n\t" + barrier, wait, "unwritten shared memory"},
		{"missing barrier before a write", barrier + "\n\tst.shared", "st.shared", "shared-memory race"},
		{"missing warp barrier", "bar.warp.sync 0xffffffff;", "", "thread 0 reads what was written by thread 1"},
		{"missing wait", wait, "", "has not been waited for"},
		{"too short a wait", wait, "cp.async.wait_group 1;", "has not been waited for"},
		{"missing commit", "cp.async.commit_group;", "", "has not been waited for"},
		{"early exit of a warp", wait, wait + below("32", "ret;"), "warp 0 has exited"},
		{"early exit of some lanes", wait, wait + below("3", "ret;"), "lanes 0x00000007 are elsewhere"},
		{"branch around a barrier", barrier, below("32", "bra L0;") + barrier + "L0: " + barrier, "waits at instruction"},
		{"endless loop", "ret;", "L0: bra L0;", "does not end"},
		{"store past the end", "ret;", "st.global.b32 [%rd1+256], %r0;", "out of bounds: write of 4 bytes at offset 256"},
		{"store before the start", "ret;", "st.global.b32 [%rd1+-4], %r0;", "out of bounds: write of 4 bytes at offset -4"},
		{"store through an unset register", "ret;", "st.global.u8 [%rd0], %h0;", "not allocated"},
		{"store past shared memory", "ret;", "mov.u32 %r0, shared; st.shared.b32 [%r0+1024], %r0;", "out of bounds"},
		{"misaligned load", "ret;", "ld.global.b64 %rd0, [%rd2+4];", "misaligned"},
		{"load of unwritten memory", wait, wait + "ld.global.b32 %r0, [%rd1];", "unwritten global memory"},
	} {
		faulty := *sound
		faulty.Text = strings.Replace(sound.Text, c.old, c.planted, 1)
		if _, err := run(New(Options{}), &faulty, input, mirrorThreads); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestCompileRefusesWhatItDoesNotKnow(t *testing.T) {
	text := build(mirrorThreads, mirror).Text
	for _, unknown := range []string{
		"brev.b32 %r0, %r0;", "add.rz.f32 %f0, %f0, %f0;", "mov.u32 %r0, %clock;", "bra L9;", ".local .b8 x[4];",
		"add.f16x2 %r0, %r0, %r0;", "cvt.u32.u16 %r0, %h0;", "ld.global.L1::no_allocate.b32 %r0, [%rd1];", "cp.async.bulk.commit_group;",
	} {
		_, err := must(New(Options{}).Open(0)).Compile(strings.Replace(text, "ret;", unknown, 1), "test", 0)
		if err == nil || !strings.Contains(err.Error(), strings.TrimSuffix(unknown, ";")) {
			t.Errorf("%s: got %v", unknown, err)
		}
	}
	if _, err := must(New(Options{Capability: 70}).Open(0)).Compile(text, "test", 0); err == nil {
		t.Error("a card of capability 70 took a module for sm_80")
	}
}
