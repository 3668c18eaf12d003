package audio

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/whisper/whisper/internal/testenv"
)

func ffmpeg(t testing.TB, stdin []byte, arguments ...string) []byte {
	t.Helper()
	command := exec.Command(testenv.Program(t, "ffmpeg"), append([]string{"-v", "error"}, arguments...)...)
	command.Stdin = bytes.NewReader(stdin)
	output, err := command.Output()
	if err != nil {
		t.Fatalf("ffmpeg %v: %v", arguments, err)
	}
	return output
}

// ffmpegSamples is ffmpeg's own decoding of a file, interleaved and at its own rate.
func ffmpegSamples(t testing.TB, path string) []float32 {
	return floatsOf(ffmpeg(t, nil, "-i", path, "-f", "f32le", "-"))
}

func floatsOf(data []byte) []float32 {
	samples := make([]float32, len(data)/4)
	decodeFloats(samples, data, 4)
	return samples
}

// decodeUnconverted returns a file's samples before mixing and resampling.
func decodeUnconverted(t testing.TB, path string) (samples []float32, shape layout, err error) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	reader, err := Open(t.Context(), file, Options{})
	if err != nil {
		return nil, shape, err
	}
	for err == nil {
		var block []float32
		block, err = reader.decoder.next()
		samples = append(samples, block...)
	}
	if errors.Is(err, io.EOF) {
		err = reader.Close()
	}
	return samples, reader.first, err
}

func TestPublicFormatFiles(t *testing.T) {
	folder := testenv.Shared(t, "data", "formats")
	table := csv.NewReader(bytes.NewReader(readFile(t, filepath.Join(folder, "expected.tsv"))))
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		t.Run(row[0], func(t *testing.T) {
			path, codec, note := filepath.Join(folder, row[0]), row[4], row[6]
			got, shape, err := decodeUnconverted(t, path)
			if row[1] == "invalid" {
				if refused := err != nil; refused != strings.HasPrefix(note, "damaged") || !refused && len(got) == 0 {
					t.Errorf("%s, but got %d samples and the error %v", note, len(got), err)
				}
				return
			}
			if err != nil || !Recognize(peekInto(readFile(t, path))(4096)) {
				t.Fatalf("not recognised, or %v", err)
			}
			frames, _ := strconv.Atoi(row[5])
			if strconv.Itoa(shape.rate) != row[1] || strconv.Itoa(shape.channels) != row[2] || len(got) != frames*shape.channels {
				t.Fatalf("got %d frames of %+v, want %v", len(got)/shape.channels, shape, row[1:6])
			}
			if !strings.Contains(note, "do not trust") {
				compareWithFFmpeg(t, got, ffmpegSamples(t, path), codec)
			}
		})
	}
}

func compareWithFFmpeg(t *testing.T, got, want []float32, codec string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d samples, want %d", len(got), len(want))
	}
	switch tolerance := map[string]float64{"mp3": 0.002, "opus": 0.001, "pcm_s64le": 1e-6}[codec]; {
	case tolerance == 0 && !slices.Equal(got, want):
		t.Errorf("the samples are not ffmpeg's: relative error %.2g", relativeError(got, want))
	case tolerance > 0:
		difference := relativeError(got, want)
		if t.Logf("relative error %.2g", difference); difference > tolerance || math.IsNaN(difference) {
			t.Fail()
		}
	}
}
