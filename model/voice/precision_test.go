package voice

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/sound"
)

// speechWindows cuts the samples into windows, or the Opus files in the folder that WHISPER_TEST_SPEECH names.
func speechWindows(t *testing.T) (windows [][]float32) {
	paths := []string{testenv.Sample(t, "garden.mp3"), testenv.Sample(t, "timed/ferry.opus")}
	if folder := os.Getenv("WHISPER_TEST_SPEECH"); folder != "" {
		if paths, _ = filepath.Glob(filepath.Join(folder, "*.opus")); paths == nil {
			t.Fatalf("%s has no Opus files", folder)
		}
	}
	windows = append(windows, conversation(t))
	for _, path := range paths {
		for samples := sound.Read(t, path); len(samples) >= WindowSamples; samples = samples[WindowSamples/2:] {
			windows = append(windows, samples[:WindowSamples])
		}
	}
	return windows
}

func best(frame [classes]float32) int { return slices.Index(frame[:], slices.Max(frame[:])) }

// agreeing counts the frames with the same best class. The speakers' numbers mean nothing, and a near tie can swap them.
func agreeing(got, want [][classes]float32) (most int) {
	for _, renamed := range [][classes]int{
		{0, 1, 2, 3, 4, 5, 6}, {0, 2, 1, 3, 4, 6, 5}, {0, 3, 2, 1, 6, 5, 4}, {0, 1, 3, 2, 5, 4, 6}, {0, 2, 3, 1, 6, 4, 5}, {0, 3, 1, 2, 5, 6, 4},
	} {
		same := 0
		for i := range want {
			if renamed[best(got[i])] == best(want[i]) {
				same++
			}
		}
		most = max(most, same)
	}
	return most
}

// speechPieces returns the bands of pieces that are nearly all speech, by how they were changed and their length.
func speechPieces(windows [][]float32, found [][][classes]float32) map[string][][]float32 {
	pieces, random := map[string][][]float32{}, rand.New(rand.NewPCG(1, 2))
	for i, window := range windows {
		for _, frames := range []int{30, shortFrames, 200} {
			length := frames*160 + 240
			start, silent := random.IntN(WindowSamples-length-FrameField), 0
			for _, frame := range found[i][start/FrameHop:][:length/FrameHop] {
				if best(frame) == 0 {
					silent++
				}
			}
			if silent > length/FrameHop/5 {
				continue
			}
			var power float64
			for _, v := range window[start:][:length] {
				power += float64(v*v) / float64(length)
			}
			for _, change := range []struct {
				name        string
				gain, noise float64
			}{{"as it is", 1, 0}, {"34 dB quieter", 0.02, 0}, {"noise 10 dB below", 1, math.Sqrt(power / 10)}} {
				piece, name := slices.Clone(window[start:][:length]), fmt.Sprintf("%s, %d frames", change.name, frames)
				for j, v := range piece {
					piece[j] = float32(float64(v)*change.gain + random.NormFloat64()*change.noise)
				}
				pieces[name] = append(pieces[name], audio.Fbank(piece))
			}
		}
	}
	return pieces
}

func TestEightBitsStayCloseToExact(t *testing.T) {
	windows := speechWindows(t)
	segmenter, printer := load(t, must(OnCPU("", true)))
	wantClasses := segmenter.Classes(windows)
	pieces, wantPrints := speechPieces(windows, wantClasses), map[string][][PrintSize]float32{}
	for name := range pieces {
		for _, bands := range pieces[name] {
			wantPrints[name] = append(wantPrints[name], printer.Print(bands))
		}
	}
	if len(pieces) != 9 {
		t.Fatalf("the speech gave %d kinds of piece", len(pieces))
	}

	eachVectorLevel(t, func(t *testing.T, segmenter sureSegmenter, printer surePrinter) {
		same := 0
		for i, got := range segmenter.Classes(windows) {
			same += agreeing(got, wantClasses[i])
		}
		share := float64(same) / float64(len(windows)*WindowFrames)
		if t.Logf("%d windows: the best class agrees in %.2f%% of frames", len(windows), 100*share); share < 0.995 {
			t.Fail()
		}
		var overall float64
		for _, name := range slices.Sorted(maps.Keys(pieces)) {
			want, mean, least := wantPrints[name], 0.0, 1.0
			for i, bands := range pieces[name] {
				like := cosine(printer.Print(bands), want[i])
				mean, least = mean+like/float64(len(want)), min(least, like)
			}
			if t.Logf("%s: %d cosines, mean %.4f, least %.4f", name, len(want), mean, least); !(mean >= 0.996 && least >= 0.95) {
				t.Fail()
			}
			overall += mean / float64(len(pieces))
		}
		if t.Logf("the mean of all kinds is %.4f", overall); !(overall >= 0.998) {
			t.Fail()
		}
	})
}
