package audio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// ffmpegDecoder reads what ffmpeg decodes of one file.
type ffmpegDecoder struct {
	frames frameSource
	tracks *timelines
	codec  string // of the first track
	// picked says that the caller has named the track.
	picked bool
	warn   *warner
	source *ffmpegSource
	run    *ffmpegRun
}

// openFFmpeg decodes an input that is described as what, or as "" if it is unknown.
func openFFmpeg(ctx context.Context, in *input, what string, options Options, warn *warner) (decoder, error) {
	program, err := FindFFmpeg()
	if err != nil && what == "" {
		return nil, fmt.Errorf("%s; for rare formats, %s", unknownFormat, installFFmpeg())
	} else if err != nil {
		return nil, fmt.Errorf("this is %s, which needs ffmpeg: %s", what, installFFmpeg())
	}
	d := &ffmpegDecoder{warn: warn, picked: options.Track > 0}
	if d.source, err = newFFmpegSource(ctx, in); err != nil {
		return nil, err
	}
	chosen, err := d.start(ctx, program, options)
	if err != nil {
		d.release()
		return nil, err
	}
	if d.frames, d.tracks, err = openTracks(d.run.output, chosen, d.run.log.report().timed()); err == nil {
		d.codec = chosen.tracks[0].codec
		if chosen.notice != "" {
			warn.noticeOnce(chosen.notice)
		}
		return d, nil
	}
	defer d.release()
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return d.withoutOutput(what, options.Track)
}

// start runs ffmpeg on the likeliest track, and once more if the file calls for something else.
func (d *ffmpegDecoder) start(ctx context.Context, program string, options Options) (chosen selection, err error) {
	guess := selection{numbers: []int{max(options.Track, 1)}}.arguments()
	if d.run, err = startFFmpeg(ctx, program, d.source, guess); err != nil {
		return chosen, err
	}
	defer d.source.settled.Store(true)
	report := d.run.describe()
	if chosen = selectTracks(report.tracks, report.container, options); len(chosen.numbers) == 0 || slices.Equal(chosen.arguments(), guess) {
		return chosen, nil
	}
	if len(chosen.numbers) > maxChannels {
		return chosen, tooManyTracks(len(chosen.numbers))
	}
	if d.run.release(); d.source.keptBytes > maxHeaderBytes {
		return chosen, errHeaderTooLarge
	}
	if d.run, err = startFFmpeg(ctx, program, d.source, chosen.arguments()); err == nil {
		d.run.describe()
	}
	return chosen, err
}

// withoutOutput returns why ffmpeg wrote nothing, unless the file is a recording of no length.
func (d *ffmpegDecoder) withoutOutput(what string, track int) (decoder, error) {
	err := d.run.wait()
	switch report := d.run.log.report(); {
	case what == "" && len(report.tracks) == 0:
		return nil, errors.New(unknownFormat)
	case report.opened() && len(report.tracks) == 0:
		return nil, errNoAudio
	case report.opened() && track > len(report.tracks):
		return nil, noSuchTrack(track, len(report.tracks))
	case isMatroskaHeaderAlone(d.source.head):
		if size, known := matroskaSize(d.source.head); known && size > int64(len(d.source.head)) {
			d.warn.finalf("at 0s, %s", cutOff)
		}
		d.source.finish()
		return emptyDecoder{}, nil
	case err == nil:
		return nil, errors.New("ffmpeg decoded no audio")
	}
	return nil, err
}

func (d *ffmpegDecoder) layout() layout { return d.frames.layout() }

func (d *ffmpegDecoder) next() ([]float32, error) {
	samples, err := d.frames.next()
	if !errors.Is(err, io.EOF) {
		return samples, err
	}
	if err := d.run.wait(); err != nil {
		return nil, &unreadError{err}
	}
	report := d.run.log.report()
	if report.guessed {
		return nil, errors.New(unknownFormat)
	}
	d.source.finish()
	if err := d.loss(report); err != nil {
		return nil, &unreadError{err}
	}
	if report.firstFault != "" {
		d.warn.finalf("ffmpeg read past damage: %s", report.firstFault)
	}
	if ogg, first := d.source.seams.ogg, d.tracks.tracks[0]; ogg != nil && ogg.cutOff() { // of which ffmpeg says nothing
		d.warn.finalf("at %v, the file is cut off within a page", clock(first.shape.duration(first.position)))
	}
	if count := d.tracks.undecoded(); count > 0 && count < len(d.tracks.tracks) {
		d.warn.finalf("ffmpeg decoded nothing of %d of the audio tracks", count)
	}
	if report.lateTrack {
		d.warn.finalf("another audio track starts midway, and was not read")
	}
	return nil, io.EOF
}

// loss returns why much of the input's end gave no sound, for which ffmpeg itself does not fail.
func (d *ffmpegDecoder) loss(report ffmpegReport) error {
	const much, emptyFileBytes = 2 * time.Second, 16 << 10
	walk, first := &d.source.seams.frames, d.tracks.tracks[0]
	promised := report.duration > 0 || d.source.seams.in.offset() > emptyFileBytes
	switch {
	case promised && d.tracks.undecoded() == len(d.tracks.tracks):
		return fmt.Errorf("ffmpeg decoded none of the %s audio: %s", d.codec,
			cmp.Or(report.firstFault, "the file is cut off or damaged, or needs a newer ffmpeg"))
	case walk.succeeded() && !d.picked:
		return errors.New("the audio track ends, and another takes over")
	case d.source.seams.in.atSeam: // the next file is read
	case walk.junkTime(first.shape.duration(first.position)) > much:
		return errors.New("the rest is damaged, or in a format that is not known")
	case d.tracks.unplaced(report.badPackets) > much:
		return fmt.Errorf("ffmpeg cannot decode the rest: %s", report.firstFault)
	}
	return nil
}

func (d *ffmpegDecoder) duration() (time.Duration, bool) {
	duration := d.run.log.report().duration
	return duration, duration > 0 && !d.source.joined
}

// release stops ffmpeg, and drops any copy of the input.
func (d *ffmpegDecoder) release() {
	if d.run != nil {
		d.run.release()
	}
	d.source.release()
}

// emptyDecoder is a recording that was stopped before its first sample.
type emptyDecoder struct{}

func (emptyDecoder) next() ([]float32, error)        { return nil, io.EOF }
func (emptyDecoder) layout() layout                  { return plainLayout(SampleRate, 1) }
func (emptyDecoder) duration() (time.Duration, bool) { return 0, true }
