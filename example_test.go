package whisper_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/transcript"
)

// The first run downloads the model.
func Example() {
	ctx := context.Background()
	model, err := whisper.Load(ctx, "tiny", whisper.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer model.Close()

	recording, err := os.Open("samples/hello.wav")
	if err != nil {
		log.Panic(err)
	}
	defer recording.Close()

	result, err := model.Transcribe(ctx, recording, whisper.Request{WordTimes: true})
	if err != nil {
		log.Panic(err)
	}
	first := result.Segments[0].Words[0]
	fmt.Printf("%s: %.6q starts at %.0f s\n", result.Language, first.Text, first.Start)
	// Output: en: " Hello" starts at 0 s
}

// tinyAndHello is what the examples below start with.
func tinyAndHello() (*whisper.Model, io.Reader) {
	model, err := whisper.Load(context.Background(), "tiny", whisper.Options{})
	if err != nil {
		log.Panic(err)
	}
	data, err := os.ReadFile("samples/hello.wav")
	if err != nil {
		log.Panic(err)
	}
	return model, bytes.NewReader(data)
}

func ExampleSamples() {
	model, _ := tinyAndHello()
	defer model.Close()

	silence := make([]int16, 3*48000*2) // 3 s in stereo
	result, err := model.Transcribe(context.Background(), whisper.Samples(silence, 48000, 2), whisper.Request{})
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%q in %g s\n", result.Text(), result.Duration)
	// Output: "" in 3 s
}

func ExampleModel_TranscribeTo() {
	model, recording := tinyAndHello()
	defer model.Close()

	var subtitles strings.Builder
	_, err := model.TranscribeTo(context.Background(), recording, whisper.Request{},
		whisper.Output{Writer: &subtitles, Format: transcript.VTT},
		whisper.Output{Writer: io.Discard, Format: transcript.JSON})
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%.6s\n", subtitles.String())
	// Output: WEBVTT
}

func ExampleModel_DetectLanguage() {
	model, recording := tinyAndHello()
	defer model.Close()

	languages, err := model.DetectLanguage(context.Background(), recording)
	switch {
	case errors.Is(err, whisper.ErrAudio):
		fmt.Println("try another file:", err)
	case err != nil:
		log.Panic(err)
	case len(languages) == 0:
		fmt.Println("nobody speaks")
	default:
		fmt.Println(languages[0].Code, languages[0].Probability > 0.9)
	}
	// Output: en true
}

func ExampleModel_Abilities() {
	model, _ := tinyAndHello()
	defer model.Close()

	can := model.Abilities()
	fmt.Println(len(can.Languages), can.Translates, can.PromptTokens)
	// Output: 99 true 223
}

func ExampleStream() {
	ctx := context.Background()
	model, err := whisper.Load(ctx, "tiny", whisper.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer model.Close()
	stream, err := model.NewStream(ctx, whisper.StreamOptions{})
	if err != nil {
		log.Panic(err)
	}

	go func() {
		defer stream.Close()
		source, err := audio.Open(ctx, os.Stdin, audio.Options{})
		if err != nil {
			log.Panic(err)
		}
		defer source.Close()
		if err := stream.Feed(source); err != nil {
			log.Print(err)
		}
	}()

	for {
		event, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Panic(err)
		}
		if event.Final {
			fmt.Print(event.Text)
		}
	}
}

func ExampleDevices() {
	devices, _ := whisper.Devices() // the error only says why there is no GPU
	fmt.Println(devices[len(devices)-1].ID)
	// Output: cpu
}
