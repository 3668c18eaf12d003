package whisper_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/internal/testenv"
	"github.com/whisper/whisper/models"
	"github.com/whisper/whisper/transcript"
)

// TestMain leaves out the examples if their model cannot be had, since an example cannot
// skip itself. The other tests then give the reason.
func TestMain(m *testing.M) {
	flag.Parse()
	if _, err := models.Pull(context.Background(), "tiny", models.Options{}); err != nil {
		_ = flag.Set("test.skip", "^Example(Samples|Model_.*)?$") // the flag exists
	}
	m.Run()
}

func loadTiny(t *testing.T) *whisper.Model {
	t.Helper()
	path := testenv.Model(t, "tiny")
	t.Setenv("WHISPER_HOME", t.TempDir())
	model, err := whisper.Load(t.Context(), path, whisper.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := model.Close(); err != nil {
			t.Error(err)
		}
	})
	return model
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func words(text string) []string {
	return regexp.MustCompile(`\w+`).FindAllString(strings.ToLower(text), -1)
}

// wordErrors is the edit distance between two lists of words.
func wordErrors(got, want []string) int {
	above := make([]int, len(want)+1)
	for j := range above {
		above[j] = j
	}
	for i := range got {
		row := []int{i + 1}
		for j := range want {
			replaced := above[j]
			if got[i] != want[j] {
				replaced++
			}
			row = append(row, min(replaced, above[j+1]+1, row[j]+1))
		}
		above = row
	}
	return above[len(want)]
}

func TestSamplesAloneAndTogether(t *testing.T) {
	model := loadTiny(t)
	texts, _ := filepath.Glob("samples/*.txt")
	if len(texts) == 0 {
		t.Fatal("samples/ holds no texts")
	}
	transcribe := func(text string) *transcript.Transcript {
		stem := strings.TrimSuffix(text, "txt")
		paths, _ := filepath.Glob(stem + "[^t]*")
		result, err := model.Transcribe(t.Context(), bytes.NewReader(readFile(t, paths[0])), whisper.Request{WordTimes: true})
		if err != nil {
			t.Error(err)
		}
		return result
	}
	together := make([]*transcript.Transcript, len(texts))
	var group sync.WaitGroup
	for i, text := range texts {
		group.Go(func() { together[i] = transcribe(text) })
	}
	group.Wait()
	for i, text := range texts {
		if got, want := words(together[i].Text()), words(string(readFile(t, text))); wordErrors(got, want) > len(want)/20 {
			t.Errorf("%s: more than 5%% of the words are wrong: heard %v, want %v", text, got, want)
		}
	}
	last := len(texts) - 1
	if alone := transcribe(texts[last]); !reflect.DeepEqual(alone, together[last]) {
		t.Errorf("alone: %+v\nwith the others: %+v", alone, together[last])
	}
}

func TestResumeGivesTheSameTranscript(t *testing.T) {
	model, recording := loadTiny(t), bytes.Repeat(readFile(t, testenv.Sample(t, "hello.wav")), 6)
	request := whisper.Request{WordTimes: true}
	want, err := model.Transcribe(t.Context(), bytes.NewReader(recording), request)
	if err != nil {
		t.Fatal(err)
	}
	request.Resume = &whisper.Resume{Dir: t.TempDir(), Recording: "hello"}
	for _, resumed := range []bool{false, true} {
		source, err := audio.Open(t.Context(), bytes.NewReader(recording), audio.Options{})
		if err != nil {
			t.Fatal(err)
		}
		_, err = model.Run(t.Context(), source, request, func(first whisper.Update) error {
			if first.Resumed != resumed || first.Position >= want.Duration {
				t.Errorf("the first update is resumed: %v, at %g of %g s", first.Resumed, first.Position, want.Duration)
			}
			return io.ErrClosedPipe
		})
		if !errors.Is(errors.Join(err, source.Close()), io.ErrClosedPipe) {
			t.Fatal(err)
		}
	}
	if got, err := model.Transcribe(t.Context(), bytes.NewReader(recording), request); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestCancellingEndsAStalledRead(t *testing.T) {
	model := loadTiny(t)
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	t.Cleanup(func() { _ = writer.Close() })
	start := readFile(t, testenv.Sample(t, "hello.wav"))[:20000]
	go func() {
		_, _ = writer.Write(start)
		cancel()
	}()
	if _, err := model.Transcribe(ctx, reader, whisper.Request{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWrongChoicesAreErrInvalid(t *testing.T) {
	model := loadTiny(t)
	_, unknownModel := whisper.Load(t.Context(), "tinny", whisper.Options{Device: "cpu"})
	_, unknownDevice := whisper.Load(t.Context(), "tiny", whisper.Options{Device: "tpu"})
	for _, err := range []error{
		unknownModel, unknownDevice,
		model.Check(whisper.Request{Languages: []string{"Klingon"}}),
		model.Check(whisper.Request{BeamSize: -1}),
	} {
		if !errors.Is(err, whisper.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	}
	_, err := model.Transcribe(t.Context(), strings.NewReader(""), whisper.Request{})
	if err == nil || errors.Is(err, whisper.ErrInvalid) {
		t.Errorf("an empty recording gave %v", err)
	}
}
