package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/whisper/whisper"
	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/wavfile"
	"github.com/whisper/whisper/internal/live"
	"github.com/whisper/whisper/transcript"
)

// streamFiles say where a stream's results go.
type streamFiles struct {
	// shown is the format of standard output, and kept that of the transcript's file.
	shown, kept        transcript.Format
	transcript, record string
}

func streamFilesFromFlags(c *cli.Context) (files streamFiles, err error) {
	files = streamFiles{shown: transcript.TXT, transcript: c.Path("output"), record: c.Path("record")}
	if files.transcript == job.Standard {
		files.transcript = ""
	}
	if c.IsSet("format") {
		if files.shown, err = live.ParseFormat(c.String("format")); err != nil {
			return files, usageError{err}
		}
	}
	files.kept = files.shown
	if named, err := live.ParseFormat(filepath.Ext(files.transcript)); err == nil {
		files.kept = named
	}
	if files.shown == transcript.RTTM || files.kept == transcript.RTTM {
		return files, usagef("rttm needs speakers, which a stream does not tell apart: use whisper transcribe")
	}
	if files.shown == transcript.DOCX || files.kept == transcript.DOCX {
		return files, usagef("docx cannot be read until it is whole: save json, and use whisper convert")
	}
	if files.record == "" {
		return files, nil
	}
	if files.record == job.Standard || job.SamePlace(files.record, files.transcript) {
		return files, usagef("--record needs a file of its own")
	}
	if _, err := os.Stat(files.record); err == nil && !c.Bool("overwrite") {
		return files, usagef("the recording %s exists: name another, or use --overwrite", files.record)
	}
	return files, nil
}

// check refuses to write over an input or a file of another kind, and under another format's extension.
func (f streamFiles) check(inputs job.Inputs) error {
	for _, path := range []string{f.transcript, f.record} {
		if inputs.Has(path) {
			return fmt.Errorf("%s is the input, and would be written over", path)
		}
	}
	return cmp.Or(
		job.CheckReplaceable(f.transcript), job.CheckExtension(f.transcript, f.kept),
		job.CheckRecordable(f.record), job.CheckExtension(f.record, "wav"),
	)
}

// streamOutputs are standard output, the transcript's file and the recording. hear and
// add may run at the same time.
type streamOutputs struct {
	terminal *live.Terminal // nil unless it shows the text
	writers  []*live.Writer
	recorder *wavfile.Writer
	files    []*os.File

	samples  int64
	language string
}

func (f streamFiles) create(screen *display, layout transcript.Options) (_ *streamOutputs, err error) {
	out := new(streamOutputs)
	defer func() {
		if err != nil {
			_ = out.closeFiles() // the first error is the cause
		}
	}()
	if f.record != "" {
		file, err := out.create(f.record, screen)
		if err != nil {
			return nil, err
		}
		if out.recorder, err = wavfile.NewWriter(file, audio.SampleRate); err != nil {
			return nil, err
		}
	}
	if f.transcript != "" {
		file, err := out.create(f.transcript, screen)
		if err != nil {
			return nil, err
		}
		if err := out.write(file, f.kept, layout); err != nil {
			return nil, err
		}
	}
	if stdout, ok := screen.stdout.(*os.File); ok && live.IsPlain(f.shown, layout) && isTerminal(stdout) && drawsEscapes(stdout) {
		out.terminal = screen.follow(stdout)
		return out, nil
	}
	return out, out.write(screen, f.shown, layout)
}

func (o *streamOutputs) create(path string, screen *display) (*os.File, error) {
	file, err := job.Create(path, screen.Notice)
	if err == nil {
		o.files = append(o.files, file)
	}
	return file, err
}

func (o *streamOutputs) write(to io.Writer, format transcript.Format, layout transcript.Options) error {
	writer, err := live.NewWriter(to, format, layout)
	if err == nil {
		o.writers = append(o.writers, writer)
	}
	return err
}

func (o *streamOutputs) hear(samples []float32) error {
	o.samples += int64(len(samples))
	if o.terminal != nil {
		o.terminal.Hear(samples)
	}
	if o.recorder == nil {
		return nil
	}
	return o.recorder.WriteSamples(samples)
}

// add gives an event to every output that still works, and reports whether all do.
func (o *streamOutputs) add(event whisper.Event) (ok bool) {
	o.language = event.Language
	if o.terminal != nil {
		o.terminal.Add(event)
	}
	ok = true
	for _, writer := range o.writers {
		if err := writer.Add(event); err != nil {
			ok = false
		}
	}
	return ok
}

// close ends the outputs. A reader of standard output that has had enough is no failure.
func (o *streamOutputs) close(model string) (err error) {
	if o.terminal != nil {
		o.terminal.Close()
	}
	info := transcript.Info{Language: o.language, Model: model, Duration: float64(o.samples) / audio.SampleRate}
	for _, writer := range o.writers {
		if failure := writer.Close(info); !isClosedPipe(failure) {
			err = cmp.Or(err, failure)
		}
	}
	return cmp.Or(err, o.closeFiles())
}

func (o *streamOutputs) closeFiles() (err error) {
	for _, file := range o.files {
		err = cmp.Or(err, file.Close())
	}
	return err
}

func isClosedPipe(err error) bool {
	const windowsBrokenPipe, windowsNoData = 109, 232
	code, _ := errors.AsType[syscall.Errno](err)
	return code == syscall.EPIPE || runtime.GOOS == "windows" && (code == windowsBrokenPipe || code == windowsNoData)
}
