package model

import (
	"math"
	"slices"
	"testing"

	"github.com/whisper/whisper/backend"
	"github.com/whisper/whisper/backend/cpu"
)

func TestThinningKeepsTheSoundAndTheMargin(t *testing.T) {
	for _, c := range []struct {
		frames  int
		padding Padding
		want    backend.Thinning
	}{
		{21, Padding{Margin: 5, Stride: 4}, backend.Thinning{Whole: 15, Stride: 4}},
		{21, Padding{Stride: 4}, backend.Thinning{Whole: 12, Stride: 4}},
		{21, Padding{}, backend.Thinning{}},
		{90, Padding{Margin: 5, Stride: 4}, backend.Thinning{}},
	} {
		if got := oddShape.Thinning(c.frames, c.padding); got != c.want {
			t.Errorf("%d frames with %+v: got %+v, want %+v", c.frames, c.padding, got, c.want)
		}
	}
}

// wholeWindows is a device that says that it cannot thin.
type wholeWindows struct{ backend.Device }

func (d wholeWindows) Info() backend.Info {
	info := d.Device.Info()
	info.Thins = false
	return info
}

func TestThinnedRowsEnterTheEncoderAsThoseOfTheWholeWindow(t *testing.T) {
	device, err := cpu.New(cpu.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close() //nolint:errcheck // Download reports any failure
	clip := backend.Clip{Samples: make([]float32, 4000), Frames: 21, Peak: backend.OwnPeak}
	for i := range clip.Samples {
		clip.Samples[i] = float32(math.Sin(float64(i * i)))
	}
	clip.Thin = oddShape.Thinning(clip.Frames, Padding{Stride: 7})
	entering := func(d backend.Device) [][]float32 {
		network, err := New(d, oddShape.Random(1))
		if err != nil {
			t.Fatal(err)
		}
		batch, err := network.NewBatch(BatchOptions{Windows: 1, Slots: 1})
		if err != nil {
			t.Fatal(err)
		}
		values := make([]float32, oddShape.AudioPositions*oddShape.Width)
		batch.Observe(func(name string, _ int, result backend.Buffer) {
			if name == "encoder.in" {
				err = d.Download(values, result)
			}
		})
		if batch.Encode([]backend.Clip{clip}, []int{0}); err != nil {
			t.Fatal(err)
		}
		return slices.Collect(slices.Chunk(values, oddShape.Width))
	}
	thinned, whole := entering(device), entering(wholeWindows{device})
	for row := range clip.Thin.Rows(oddShape.AudioPositions) {
		if position, _ := clip.Thin.Place(row, oddShape.AudioPositions); !slices.Equal(thinned[row], whole[position]) {
			t.Errorf("row %d is not position %d of the whole window", row, position)
		}
	}
}
