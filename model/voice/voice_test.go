package voice

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv/weights"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/quant"
)

func TestAWindowDoesNotDependOnItsBatch(t *testing.T) {
	samples := slices.Repeat(conversation(t), 2)
	var windows [][]float32
	for i := range batch + 2 {
		windows = append(windows, samples[i*12345:][:WindowSamples])
	}
	eachVectorLevel(t, func(t *testing.T, segmenter sureSegmenter, _ surePrinter) {
		together := segmenter.Classes(windows)
		for _, i := range []int{0, batch - 1, batch + 1} {
			if alone := segmenter.Classes(windows[i : i+1]); len(alone[0]) != WindowFrames || !slices.Equal(alone[0], together[i]) {
				t.Errorf("window %d differs when it is alone", i)
			}
		}
	})
}

// Scratch memory passes between calls of all lengths, and one leaves it full of NaN.
func TestCallsDoNotDependOnEachOther(t *testing.T) {
	window := conversation(t)
	bands, lengths := audio.Fbank(window), []int{leastFrames, 12, shortFrames, 77, 230}
	before, broken := slices.Clone(bands), slices.Repeat([]float32{float32(math.NaN())}, WindowSamples)
	eachVectorLevel(t, func(t *testing.T, segmenter sureSegmenter, printer surePrinter) {
		var want [][PrintSize]float32
		for _, frames := range lengths {
			want = append(want, printer.Print(bands[:frames*fbankBands]))
		}
		wantClasses := segmenter.Classes([][]float32{window})[0]
		var all sync.WaitGroup
		for range 3 {
			all.Go(func() {
				printer.Print(broken[:250*fbankBands])
				for i, frames := range slices.Backward(lengths) {
					if printer.Print(bands[:frames*fbankBands]) != want[i] {
						t.Errorf("the print of %d frames changed", frames)
					}
				}
				segmenter.Classes([][]float32{broken})
				if !slices.Equal(segmenter.Classes([][]float32{window})[0], wantClasses) {
					t.Error("the classes changed")
				}
			})
		}
		all.Wait()
	})
	if !slices.Equal(bands, before) {
		t.Error("Print changed its input")
	}
}

func TestSilenceAndClipping(t *testing.T) {
	clipped := conversation(t)
	for i, v := range clipped {
		clipped[i] = max(-1, min(1, 1000*v))
	}
	windows := [][]float32{make([]float32, WindowSamples), slices.Repeat([]float32{1}, WindowSamples), clipped}
	eachVectorLevel(t, func(t *testing.T, segmenter sureSegmenter, printer surePrinter) {
		for i, frames := range segmenter.Classes(windows) {
			for _, frame := range frames {
				if slices.ContainsFunc(frame[:], notFinite) || i < 2 && best(frame) != 0 {
					t.Fatalf("window %d has the classes %v", i, frame)
				}
			}
			for _, frames := range []int{12, 101} {
				voice := printer.Print(audio.Fbank(windows[i])[:frames*fbankBands])
				if length := cosine(voice, voice); !(math.Abs(length-1) < 1e-5) {
					t.Errorf("the print of window %d has the squared length %v", i, length)
				}
			}
		}
	})
}

func TestWrongWeightsAreRefused(t *testing.T) {
	const filters = "/sincnet/conv1d.0/Concat_2_output_0"
	speakers := weights.Speakers(t)
	with := func(tensors model.Tensors, name string, first float32) model.Tensors {
		tensors, values := maps.Clone(tensors), tensors[name].Float32s()
		values[0] = first
		tensors[name] = quant.FromFloat32(values, tensors[name].Shape...)
		return tensors
	}
	segmenter := func(tensors model.Tensors) error { _, err := NewSegmenter(must(OnCPU("", false)), tensors); return err }
	printer := func(tensors model.Tensors) error { _, err := NewPrinter(must(OnCPU("", false)), tensors); return err }
	_, level := OnCPU("mmx", false)
	for want, err := range map[string]error{
		`cannot run the kernels "mmx"`:                       level,
		"segmentation 3.0: tensor sincnet.wav_norm1d.weight": segmenter(speakers.Voices),
		"CAM++: tensor head.conv1.weight is missing":         printer(speakers.Segmentation),
		"has the shape [2], not [32 1 3 3]":                  printer(model.Tensors{"head.conv1.weight": quant.FromFloat32([]float32{1, 2}, 2)}),
		"has 0 bytes":                                        segmenter(model.Tensors{"sincnet.wav_norm1d.weight": {Type: quant.F32, Shape: []int{1}}}),
		"onnx::LSTM_870 is damaged":                          segmenter(with(speakers.Segmentation, "onnx::LSTM_870", float32(math.Inf(1)))),
		"not symmetric":                                      segmenter(with(speakers.Segmentation, filters, 0.5)),
		"head.bn2.running_var is damaged":                    printer(with(speakers.Voices, "head.bn2.running_var", -1)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}
