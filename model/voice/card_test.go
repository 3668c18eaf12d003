package voice

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/gpu"
	"github.com/whisper/whisper/gpu/gputest"
	"github.com/whisper/whisper/internal/testenv"
)

func openCard(t testing.TB, options gpu.Options) (sureSegmenter, surePrinter) {
	card, err := OnCard(options)
	if errors.Is(err, gpu.ErrNoDriver) || errors.Is(err, gpu.ErrNoCard) {
		t.Skip("needs an NVIDIA GPU")
	}
	check(t, err)
	t.Cleanup(func() { check(t, card.Close()) })
	return load(t, card)
}

// comparePrints makes prints of the reference's lengths at once, so that they share passes.
func comparePrints(t *testing.T, p surePrinter, lengths ...int) [][PrintSize]float32 {
	bands, prints := audio.Fbank(conversation(t))[50*fbankBands:], make([][PrintSize]float32, len(lengths))
	var all sync.WaitGroup
	for i, frames := range lengths {
		all.Go(func() { prints[i] = p.Print(bands[:frames*fbankBands]) })
	}
	all.Wait()
	for i, frames := range lengths {
		compareWithOnnxruntime(t, fmt.Sprint("print.", frames), prints[i][:], 3e-3)
	}
	return prints
}

func TestSimulatedCardMatchesOnnxruntime(t *testing.T) {
	s, p := openCard(t, gpu.Options{Driver: gputest.New(gputest.Card{Capability: 70})})
	bands := audio.Fbank(conversation(t))[50*fbankBands:]
	clips := [][]float32{bands[:12*fbankBands], bands[:31*fbankBands]}
	for i, embedding := range must(p.network.device.Run(p.network.short, clips)) {
		voice := unit([PrintSize]float32(embedding))
		compareWithOnnxruntime(t, fmt.Sprint("print.", len(clips[i])/fbankBands), voice[:], 3e-3)
	}
	compareWithOnnxruntime(t, "classes", flat(s.Classes([][]float32{conversation(t)})[0]), 5e-3)
}

func TestCardMatchesOnnxruntime(t *testing.T) {
	s, p := openCard(t, gpu.Options{})
	lengths := []int{12, 201, 31, 948, 200, 333}
	together := comparePrints(t, p, slices.Repeat(lengths, 5)...)
	for i, frames := range lengths {
		if alone := comparePrints(t, p, frames)[0]; alone != together[i] || alone != together[len(together)-len(lengths)+i] {
			t.Errorf("the print of %d frames differs when it is alone", frames)
		}
	}
	window, silence := conversation(t), make([]float32, WindowSamples)
	all := s.Classes(slices.Repeat([][]float32{silence, window}, 15))
	compareWithOnnxruntime(t, "classes", flat(all[29]), 5e-3)
	if !slices.Equal(s.Classes([][]float32{window})[0], all[1]) || best(all[0][0]) != 0 {
		t.Error("a window depends on the others")
	}
}

func TestKernelsAssembleWithoutSpills(t *testing.T) {
	ptxas := testenv.Ptxas(t)
	s, p := openCard(t, gpu.Options{Driver: gputest.New(gputest.Card{Capability: 70, Idle: true, Compiled: func(ptx string) { testenv.Assemble(t, ptxas, ptx) }})})
	s.Classes([][]float32{make([]float32, WindowSamples)})
	p.Print(make([]float32, 100*fbankBands))
}

func BenchmarkCard(b *testing.B) {
	s, p := openCard(b, gpu.Options{})
	window := conversation(b)
	b.Run("windows=20", func(b *testing.B) {
		for b.Loop() {
			s.Classes(slices.Repeat([][]float32{window}, 20))
		}
	})
	b.Run("prints=40/frames=300", func(b *testing.B) {
		clips := slices.Repeat([][]float32{audio.Fbank(window)[:300*fbankBands]}, 40)
		for b.Loop() {
			must(p.network.device.Run(p.network.long, clips))
		}
	})
}
