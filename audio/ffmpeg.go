package audio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// ffmpegFormats are the containers that ffmpeg may open. Playlists and scripts are left
// out, since they make it open other files.
const ffmpegFormats = "aac,ac3,act,aiff,amr,amrnb,amrwb,ape,asf,au,avi,caf,codec2,dsf,dss,dts,dtshd,dv,eac3,flac,flv," +
	"g723_1,gxf,iff,ilbc,ircam,loas,matroska,mlp,mmf,mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nsv,nut,ogg,oma," +
	"qcp,rm,shn,sox,swf,tak,truehd,tta,voc,w64,wav,wtv,wv,xwma"

// ffmpegDecoder reads the WAV stream that ffmpeg makes of an input.
type ffmpegDecoder struct {
	decoder
	warn        *warner
	log         ffmpegLog
	trackChosen bool
	stop        context.CancelFunc
	output      *os.File
	spool       *os.File // nil unless a copy of the input was needed
	// feedErr gets a failure to read the input, before ffmpeg sees the end of it.
	feedErr chan error
	exited  chan struct{}
	exitErr error
}

// openFFmpeg decodes an input that is described as what, or as "" if it is unknown.
func openFFmpeg(ctx context.Context, in *input, what string, track int, warn *warner) (decoder, error) {
	program, err := exec.LookPath("ffmpeg")
	if err != nil && what == "" {
		return nil, fmt.Errorf("%s; for rare formats, %s", unknownFormat, installFFmpeg())
	} else if err != nil {
		return nil, fmt.Errorf("this is %s, which needs ffmpeg: %s", what, installFFmpeg())
	}
	d := &ffmpegDecoder{warn: warn, trackChosen: track > 0, feedErr: make(chan error, 1), exited: make(chan struct{})}
	ctx, d.stop = context.WithCancel(ctx)
	if err := d.start(ctx, program, in, track); err != nil {
		close(d.exited)
		d.release()
		return nil, err
	}
	if err := d.readHeader(ctx, what, track); err != nil {
		d.release()
		return nil, err
	}
	return d, nil
}

func installFFmpeg() string {
	command := map[string]string{"darwin": "brew install ffmpeg", "windows": "winget install ffmpeg"}[runtime.GOOS]
	if command == "" {
		return "install the ffmpeg package (on Debian or Ubuntu: sudo apt install ffmpeg)"
	}
	return "install ffmpeg with: " + command
}

func ffmpegArguments(protocol, location string, format signature, track int) []string {
	arguments := []string{
		"-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info",
		"-protocol_whitelist", protocol, "-format_whitelist", ffmpegFormats, "-i", protocol + ":" + location,
	}
	if format.name == mpegVideo {
		// In these, ffmpeg counts time from the first stream that it uses, so it must use the picture.
		arguments = append(arguments, "-map", "0:v:0?", "-map", "0:a:0?", "-c", "copy", "-f", "null", "-")
	}
	if track > 0 {
		arguments = append(arguments, "-map", fmt.Sprint("0:a:", track-1))
	}
	// The filter keeps the container's timeline: it pads a late start and fills gaps.
	return append(arguments, "-vn", "-sn", "-dn", "-map_metadata", "-1", "-af", "aresample=async=1:first_pts=0",
		"-c:a", "pcm_f32le", "-f", "wav", "pipe:1")
}

func (d *ffmpegDecoder) start(ctx context.Context, program string, in *input, track int) (err error) {
	format, _ := foreignFormat(in.peek(sniffBytes))
	file, source, err := d.prepare(in, format)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, program)
	command.Env = append(os.Environ(), "AV_LOG_FORCE_NOCOLOR=1")
	command.Stderr, command.WaitDelay = &d.log, time.Second
	// A file is passed as standard input, so that its name can mean nothing to ffmpeg.
	protocol, location := "file", "/dev/stdin"
	var feed io.WriteCloser
	switch {
	case file == nil:
		protocol, location = "pipe", "0"
		if feed, err = command.StdinPipe(); err != nil {
			return err
		}
	case runtime.GOOS == "windows":
		location = file.Name()
	default:
		command.Stdin = file
	}
	command.Args = append(command.Args, ffmpegArguments(protocol, location, format, track)...)

	var output *os.File
	if d.output, output, err = os.Pipe(); err != nil {
		return err
	}
	command.Stdout = output
	err = command.Start()
	_ = output.Close() // ffmpeg has its own copy
	if err != nil {
		return fmt.Errorf("starting ffmpeg: %w", err)
	}
	if feed != nil {
		go d.feed(feed, source)
	}
	go func() {
		d.exitErr = command.Wait()
		close(d.exited)
	}()
	return nil
}

// prepare returns the input as a file that ffmpeg can seek in, or else as a stream.
func (d *ffmpegDecoder) prepare(in *input, format signature) (file *os.File, source io.Reader, err error) {
	// An MP4 file that is made of fragments says so near its start, and can be streamed.
	seeks := format.seeks && !bytes.Contains(in.peek(4096), []byte("mvex"))
	source = in.restart()
	if in.file != nil && in.origin == 0 && (runtime.GOOS != "windows" || in.file != os.Stdin) {
		return in.file, nil, nil
	}
	if !seeks {
		return nil, source, nil
	}
	if d.spool, err = os.CreateTemp("", "whisper-input-"); err != nil {
		return nil, nil, err
	}
	if runtime.GOOS != "windows" {
		_ = os.Remove(d.spool.Name()) // so that a kill leaves nothing; release tries again
	}
	if _, err := io.Copy(d.spool, source); err != nil {
		return nil, nil, fmt.Errorf("copying the input, which ffmpeg must seek in: %w", err)
	}
	_, err = d.spool.Seek(0, io.SeekStart)
	return d.spool, nil, err
}

func (d *ffmpegDecoder) feed(pipe io.WriteCloser, source io.Reader) {
	// Writing fails only if ffmpeg has stopped, and its exit status tells why.
	_, _ = io.Copy(pipe, readerFunc(func(p []byte) (int, error) {
		n, err := source.Read(p)
		if err != nil && !errors.Is(err, io.EOF) {
			d.feedErr <- err
		}
		return n, err
	}))
	_ = pipe.Close()
}

func (d *ffmpegDecoder) readHeader(ctx context.Context, what string, track int) (err error) {
	output := newInput(ctx, d.output)
	if len(output.peek(1)) > 0 {
		d.decoder, err = openWAV(output, d.warn)
		return err
	}
	err = d.wait()
	switch report := d.log.report(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case what == "" && report.tracks == 0:
		return errors.New(unknownFormat)
	case report.opened && report.tracks == 0:
		return errors.New("there is no audio track")
	case report.opened && track > report.tracks:
		return noSuchTrack(track, report.tracks)
	case err == nil:
		return errors.New("ffmpeg decoded no audio")
	}
	return err
}

// wait returns why ffmpeg failed, if it did.
func (d *ffmpegDecoder) wait() error {
	<-d.exited
	select {
	case err := <-d.feedErr:
		return err
	default:
	}
	if d.exitErr == nil {
		return nil
	}
	if fault := d.log.report().firstFault; fault != "" {
		return fmt.Errorf("ffmpeg cannot read it: %s", fault)
	}
	return fmt.Errorf("ffmpeg: %w", d.exitErr)
}

func (d *ffmpegDecoder) next() ([]float32, error) {
	samples, err := d.decoder.next()
	if !errors.Is(err, io.EOF) {
		return samples, err
	}
	if err := d.wait(); err != nil {
		return nil, err
	}
	report := d.log.report()
	if report.guessed {
		return nil, errors.New(unknownFormat)
	}
	if report.firstFault != "" {
		d.warn.warnf("ffmpeg read past damage: %s", report.firstFault)
	}
	if report.tracks > 1 && !d.trackChosen {
		d.warn.warnf("there are %d audio tracks, and only the default one was read", report.tracks)
	}
	return nil, io.EOF
}

func (d *ffmpegDecoder) duration() (time.Duration, bool) {
	duration := d.log.report().duration
	return duration, duration > 0
}

// release stops ffmpeg, and drops the pipe and the copy, with which nothing is lost.
func (d *ffmpegDecoder) release() {
	d.stop()
	<-d.exited
	if d.output != nil {
		_ = d.output.Close()
	}
	if d.spool != nil {
		_ = d.spool.Close()
		_ = os.Remove(d.spool.Name())
	}
}
