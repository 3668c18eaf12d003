package audio

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/nlpodyssey/safetensors"

	"github.com/whisper/whisper/internal/testenv"
)

func TestFbankMatchesKaldi(t *testing.T) {
	reference, err := safetensors.Deserialize(readFile(t, testenv.Reference(t, "hello-voice.safetensors")))
	if err != nil {
		t.Fatal(err)
	}
	samples, _ := mustDecode(t, readFile(t, testenv.Sample(t, "hello.wav")), Options{})
	offset := slices.Clone(samples[:SampleRate])
	for i := range offset {
		offset[i] += 0.25
	}
	for name, samples := range map[string][]float32{"fbank": samples, "fbank.offset": offset} {
		var got []float32
		for five := range slices.Chunk(Fbank(samples), 5*FbankBands) { // the reference keeps every fifth frame
			got = append(got, five[:FbankBands]...)
		}
		tensor, _ := reference.Tensor(name)
		want := make([]float32, len(tensor.Data())/4)
		if _, err := binary.Decode(tensor.Data(), binary.LittleEndian, want); err != nil || len(got) != len(want) {
			t.Fatalf("%s: %d values, want %d: %v", name, len(got), len(want), err)
		}
		var worst float64
		for i := range want {
			worst = max(worst, math.Abs(float64(got[i]-want[i])))
		}
		if t.Logf("%s: greatest difference %.2g", name, worst); !(worst < 5e-3 && relativeError(got, want) < 2e-5) { // both round the weakest bands
			t.Fail()
		}
	}
}

func TestFbankMakesWholeFramesWhereverTheyLie(t *testing.T) {
	samples := noise(140 * frameHop)
	all := Fbank(samples)
	for length, frames := range map[int]int{0: 0, 399: 0, 400: 1, 559: 1, 560: 2, batchSpan: 64, batchSpan + 160: 65} {
		const first = 7
		if got := Fbank(samples[first*frameHop:][:length]); !slices.Equal(got, all[first*FbankBands:][:frames*FbankBands]) {
			t.Errorf("%d samples give %d frames, which are not the %d of the whole", length, len(got)/FbankBands, frames)
		}
	}
	for _, v := range Fbank(make([]float32, 1000)) {
		if !(math.Abs(float64(v)-math.Log(leastPower)) < 1e-5) {
			t.Fatalf("silence gives %v", v)
		}
	}
}

func BenchmarkFbank(b *testing.B) {
	samples := noise(10 * SampleRate)
	for b.Loop() {
		Fbank(samples)
	}
}
