package live

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/whisper/whisper/backend/cpu"
	"github.com/whisper/whisper/internal/decode"
	"github.com/whisper/whisper/internal/join"
	"github.com/whisper/whisper/internal/pipeline"
	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/schedule"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/model"
	"github.com/whisper/whisper/model/parakeet"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func loadDecoder(t testing.TB, name string, threads int) *decode.Decoder {
	checkpoint := must(models.Open(t.Context(), name, models.Options{}))(t)
	device := must(cpu.New(cpu.Options{Threads: threads, Precision: cpu.Int8}))(t)
	spec := request.Model{
		Shape: checkpoint.Shape, Tokenizer: checkpoint.Tokenizer, AlignmentHeads: len(checkpoint.AlignmentHeads),
		Padding: checkpoint.Padding, Transducer: checkpoint.IsParakeet(),
	}
	var batches schedule.Device
	if spec.Transducer {
		batches = schedule.NewTransducer(must(parakeet.New(device, parakeet.Tensors(checkpoint.Tensors)))(t), 0)
	} else {
		batches = schedule.NewDevice(must(model.New(device, checkpoint.Tensors))(t), checkpoint.Tokenizer.Special(), checkpoint.AlignmentHeads, 0)
	}
	queue := schedule.New(batches, schedule.Options{})
	t.Cleanup(func() {
		queue.Close()
		_, _ = device.Close(), checkpoint.Close()
	})
	return decode.New(queue, must(spec.Check(request.Request{}))(t))
}

// simulation plays recordings to a real model on a simulated clock. A pass takes what it
// really takes, or WHISPER_BENCH_PASS seconds, which makes the results repeatable.
type simulation struct {
	decoder *decode.Decoder
	latency time.Duration
	pass    float64
}

func newSimulation(b *testing.B) simulation {
	return simulation{
		decoder: loadDecoder(b, Setting("MODEL", "base"), must(strconv.Atoi(Setting("THREADS", "0")))(b)),
		latency: must(time.ParseDuration(Setting("LATENCY", DefaultLatency.String())))(b),
		pass:    must(strconv.ParseFloat(Setting("PASS", "0"), 64))(b),
	}
}

func (s simulation) play(b *testing.B, samples Samples, change func(*policy)) (log Log) {
	var took float64
	f := newFollower(func(ctx context.Context, window Pass) (Heard, error) {
		defer func(began time.Time) { took = time.Since(began).Seconds() }(time.Now())
		return Passes(s.decoder)(ctx, window)
	}, Options{Latency: s.latency})
	change(&f.policy)
	simulate(b, f, samples.take, func() float64 { return cmp.Or(s.pass, took) }, log.Add)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(f.passes), "passes")
	b.Log(log.Text())
	return log
}

// BenchmarkRules compares the rules for making a word final.
func BenchmarkRules(b *testing.B) {
	samples, reference := LongSpeech(b)
	s := newSimulation(b)
	var whole []transcript.Word
	must(pipeline.Run(b.Context(), s.decoder, nil, new(Samples(samples)), join.Place{}, func(update join.Stretch) error {
		for _, segment := range update.Segments {
			if segment.Discarded == "" {
				whole = append(whole, segment.Words...)
			}
		}
		return nil
	}))(b)

	for _, rule := range []struct {
		name   string
		change func(*policy)
	}{
		{"agreement", func(*policy) {}},
		{"attention", func(p *policy) { p.agreement, p.edge = false, p.step }},
		{"both", func(p *policy) { p.edge = p.step }},
	} {
		b.Run(rule.name, func(b *testing.B) {
			log := s.play(b, samples, rule.change)
			log.Report(b, whole)
			b.ReportMetric(WordErrors(reference, log.Text()), "%WER")
			b.ReportMetric(WordErrors(reference, textOf(whole)), "%WER-of-transcribe")
		})
	}
}

// BenchmarkNoise counts the words that become final in the first 20 s of recordings without
// speech: those in the folder WHISPER_BENCH_NOISE, or else generated ones.
func BenchmarkNoise(b *testing.B) {
	var paths []string
	if folder := Setting("NOISE", ""); folder == "" {
		paths = testenv.Noises(b)
	} else {
		for _, file := range must(os.ReadDir(folder))(b) {
			paths = append(paths, filepath.Join(folder, file.Name()))
		}
	}
	s := newSimulation(b)
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) {
			samples := Samples(ReadAudio(b, path))
			log := s.play(b, samples.take(samplesIn(20)), func(*policy) {})
			b.ReportMetric(float64(len(log.Words)), "words")
		})
	}
}
