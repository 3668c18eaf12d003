package whisper_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/transcript"
)

func decoded(t *testing.T, recording io.Reader) (samples []float32) {
	t.Helper()
	source, err := audio.Open(t.Context(), recording, audio.Options{Warn: func(message string) { t.Error(message) }})
	for block := make([]float32, 4096); err == nil; {
		var n int
		n, err = source.Read(block)
		samples = append(samples, block[:n]...)
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return samples
}

func TestSamplesAreReadAsTheirFileIs(t *testing.T) {
	file := readFile(t, "samples/hello.wav")
	want, integers := decoded(t, bytes.NewReader(file)), make([]int16, (len(file)-44)/2)
	if _, err := binary.Decode(file[44:], binary.LittleEndian, integers); err != nil {
		t.Fatal(err)
	}
	var stereo []float32
	for _, sample := range want {
		stereo = append(stereo, sample, sample)
	}
	for i, recording := range []io.Reader{whisper.Samples(integers, 16000, 1), whisper.Samples(want, 16000, 1), whisper.Samples(stereo, 16000, 2)} {
		if !slices.Equal(decoded(t, recording), want) {
			t.Errorf("recording %d differs from the file", i)
		}
	}
	if got := len(decoded(t, whisper.Samples(make([]float32, 44100), 44100, 1))); got != audio.SampleRate {
		t.Errorf("a second gives %d samples", got)
	}
}

func TestBadAudioIsErrAudio(t *testing.T) {
	model, start := loadTiny(t), readFile(t, "samples/hello.wav")[:2000]
	cutOff := func(err error) io.Reader { return io.MultiReader(bytes.NewReader(start), iotest.ErrReader(err)) }
	for cause, recording := range map[string]func() io.Reader{
		"not audio":     func() io.Reader { return strings.NewReader("These are words, and no sound at all.") },
		"empty":         func() io.Reader { return strings.NewReader("") },
		"closed pipe":   func() io.Reader { return cutOff(io.ErrClosedPipe) },
		"sample 1 is 3": func() io.Reader { return whisper.Samples([]float32{0, 3000}, 16000, 1) },
		"NaN":           func() io.Reader { return whisper.Samples([]float32{float32(math.NaN())}, 16000, 1) },
		"need a rate":   func() io.Reader { return whisper.Samples([]int16{1}, 0, 1) },
		"rate of 16 Hz": func() io.Reader { return whisper.Samples([]int16{1}, 16, 1) },
		"2 channels":    func() io.Reader { return whisper.Samples([]int16{1}, 16000, 2) },
	} {
		_, whole := model.Transcribe(t.Context(), recording(), whisper.Request{})
		_, written := model.TranscribeTo(t.Context(), recording(), whisper.Request{}, whisper.Output{Writer: io.Discard, Format: transcript.TXT})
		_, detected := model.DetectLanguage(t.Context(), recording())
		for _, err := range []error{whole, written, detected} {
			if !errors.Is(err, whisper.ErrAudio) || errors.Is(err, whisper.ErrInvalid) || !strings.Contains(err.Error(), cause) {
				t.Errorf("got %v, want %s", err, cause)
			}
		}
	}
	_, err := model.Transcribe(t.Context(), cutOff(&fs.PathError{Op: "read", Err: fs.ErrPermission}), whisper.Request{})
	if !errors.Is(err, fs.ErrPermission) || errors.Is(err, whisper.ErrAudio) {
		t.Errorf("a failing disk gives %v", err)
	}
}

func TestDetectLanguage(t *testing.T) {
	model := loadTiny(t)
	silence := make([]float32, 65*audio.SampleRate)
	if got, err := model.DetectLanguage(t.Context(), whisper.Samples(silence, audio.SampleRate, 1)); got != nil || err != nil {
		t.Errorf("silence gives %v and %v", got, err)
	}

	late := slices.Concat(silence, decoded(t, bytes.NewReader(readFile(t, "samples/languages/ru.opus"))))
	got, err := model.DetectLanguage(t.Context(), whisper.Samples(late, audio.SampleRate, 1))
	if err != nil || len(got) < 2 || got[0].Code != "ru" || got[0].Probability < 2*got[1].Probability {
		t.Errorf("got %v and %v", got, err)
	}
	got, err = model.DetectLanguage(t.Context(), whisper.Samples(late, audio.SampleRate, 1), "French", "ru")
	if err != nil || len(got) != 2 || got[1].Code != "fr" || math.Abs(got[0].Probability+got[1].Probability-1) > 1e-9 {
		t.Errorf("among two: got %v and %v", got, err)
	}
}

func TestTranscribeToWritesWhatATranscriptDoes(t *testing.T) {
	model, recording := loadTiny(t), readFile(t, "samples/hello.wav")
	whole, err := model.Transcribe(t.Context(), bytes.NewReader(recording), whisper.Request{WordTimes: true})
	var outputs []whisper.Output
	for _, format := range slices.DeleteFunc(transcript.Formats(), func(f transcript.Format) bool { return f == transcript.RTTM }) {
		outputs = append(outputs, whisper.Output{Writer: new(bytes.Buffer), Format: format})
	}
	info, written := model.TranscribeTo(t.Context(), bytes.NewReader(recording), whisper.Request{}, outputs...)
	if err != nil || written != nil || info != whole.Info {
		t.Fatal(err, written, info)
	}
	for _, output := range outputs {
		want := new(bytes.Buffer)
		if err := whole.Write(want, output.Format, transcript.Options{}); err != nil || !reflect.DeepEqual(output.Writer, want) {
			t.Errorf("%s: got %s and %v, want %s", output.Format, output.Writer, err, want)
		}
	}

	var partial bytes.Buffer
	broken := io.MultiReader(bytes.NewReader(recording[:len(recording)-2]), iotest.ErrReader(io.ErrClosedPipe))
	_, err = model.TranscribeTo(t.Context(), broken, whisper.Request{}, whisper.Output{Writer: &partial, Format: transcript.JSON})
	if !errors.Is(err, io.ErrClosedPipe) || !json.Valid(partial.Bytes()) || !strings.Contains(partial.String(), "welcome") {
		t.Errorf("after a failure: got %v and %s", err, &partial)
	}
	for _, wrong := range [][]whisper.Output{nil, {{Format: "txt"}}, {{Writer: &partial, Format: "pdf"}}, {{Writer: &partial, Format: "rttm"}}} {
		if _, err := model.TranscribeTo(t.Context(), bytes.NewReader(recording), whisper.Request{}, wrong...); !errors.Is(err, whisper.ErrInvalid) {
			t.Errorf("%v gives %v", wrong, err)
		}
	}
}
