package voice

import (
	"fmt"
	"slices"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/internal/testenv/weights"
)

func BenchmarkNetworks(b *testing.B) {
	window := conversation(b)
	bands := audio.Fbank(window)
	for _, level := range cpu.Levels() {
		b.Run(level, func(b *testing.B) {
			segmenter, printer := load(b, must(OnCPU(level, false)))
			for _, count := range []int{1, batch} {
				b.Run(fmt.Sprint("windows=", count), func(b *testing.B) {
					windows := slices.Repeat([][]float32{window}, count)
					for b.Loop() {
						segmenter.Classes(windows)
					}
					b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*count), "ms/window")
				})
			}
			for _, frames := range []int{30, 200, 400} {
				b.Run(fmt.Sprint("frames=", frames), func(b *testing.B) {
					for b.Loop() {
						printer.Print(bands[:frames*fbankBands])
					}
				})
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	speakers := weights.Speakers(b)
	for b.Loop() {
		_, err := NewSegmenter(must(OnCPU("", false)), speakers.Segmentation)
		check(b, err)
		_, err = NewPrinter(must(OnCPU("", false)), speakers.Voices)
		check(b, err)
	}
}
