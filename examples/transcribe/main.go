// Transcribe is a small program that uses the library: transcribe MODEL FILE.
package main

import (
	"context"
	"log"
	"os"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/transcript"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: transcribe MODEL FILE")
	}
	if err := transcribe(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func transcribe(ctx context.Context, name, path string) error {
	recording, err := os.Open(path)
	if err != nil {
		return err
	}
	defer recording.Close()
	model, err := whisper.Load(ctx, name, whisper.Options{})
	if err != nil {
		return err
	}
	defer model.Close()
	result, err := model.Transcribe(ctx, recording, whisper.Request{})
	if err != nil {
		return err
	}
	return result.Write(os.Stdout, transcript.TXT, transcript.Options{})
}
