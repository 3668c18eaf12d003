package speakers

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/internal/testenv/weights"
)

// BenchmarkRecordings decodes, hears and labels the Opus files in WHISPER_BENCH_FOLDER on one thread, as if all of each had words.
func BenchmarkRecordings(b *testing.B) {
	check := func(err error) {
		if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF is the end
			b.Fatal(err)
		}
	}
	paths, err := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("WHISPER_BENCH_FOLDER"), testenv.Sample(b, "timed")), "*.opus"))
	check(err)
	tensors := weights.Speakers(b)
	n, err := Load(tensors.Segmentation, tensors.Voices, Placement{Level: os.Getenv("WHISPER_CPU_LEVEL")})
	check(err)
	var seconds float64
	for block := make([]float32, audio.SampleRate); b.Loop(); {
		for _, path := range paths {
			file, err := os.Open(path)
			check(err)
			source, err := audio.Open(b.Context(), file, audio.Options{})
			check(err)
			l := n.Listen(b.Context())
			for err == nil {
				var count int
				count, err = source.Read(block)
				check(cmp.Or(l.Write(block[:count]), err))
			}
			heard, err := l.Finish()
			check(cmp.Or(err, source.Close(), file.Close()))
			length := float64(l.end()) / audio.SampleRate
			heard.Label(wordsOf(line{0, length, 1}), Options{})
			seconds += length
		}
	}
	b.ReportMetric(seconds/b.Elapsed().Seconds(), "x-real-time")
}
