package audio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/whisper/whisper/audio/internal/aac"
	"github.com/whisper/whisper/audio/internal/matroska"
	"github.com/whisper/whisper/audio/internal/media"
	"github.com/whisper/whisper/audio/internal/mp4"
)

// movie decodes the chosen tracks of an MP4 or Matroska file.
type movie struct {
	frameSource
	reader media.Reader
	file   *extent
	warn   *warner
	// wanted and all have an entry for each audio track.
	wanted []bool
	all    []*movieTrack
	chosen []*movieTrack

	// early is what was read to see whether the file can be decoded.
	early            []movieBlock
	origin, expected time.Duration
	err              error
}

type movieBlock struct {
	media.Block
	err error
}

func isMP4(head []byte) bool {
	format, _ := foreignFormat(head)
	return format.offset == 4 && !isStillImage(head)
}

// isStreamedMP4 looks for the box near the start that says that the file is made of fragments.
func isStreamedMP4(in *input) bool { return bytes.Contains(in.peek(4096), []byte("mvex")) }

func openMP4(ctx context.Context, in *input, options Options, warn *warner) (decoder, error) {
	streamed := isStreamedMP4(in)
	if in.seeker == nil && !streamed {
		return openCopy(ctx, in, options, warn)
	}
	format, _ := foreignFormat(in.peek(sniffBytes))
	file := newExtent(ctx, in)
	reader, err := mp4.Open(file, file.size)
	if err == nil && streamed && !reader.Fragmented() {
		err = media.UnsupportedError("a damaged list of fragments")
	}
	if err != nil {
		return nil, notBuiltIn(format.name, err)
	}
	return openMovie(format.name, reader, max(reader.Duration(), reader.MeasureFragments()), file, options, warn)
}

func openMatroska(ctx context.Context, in *input, options Options, warn *warner) (decoder, error) {
	file := newExtent(ctx, in)
	reader, err := matroska.Open(file)
	if err != nil {
		return nil, notBuiltIn(matroskaName, err)
	}
	return openMovie(matroskaName, reader, reader.Duration(), file, options, warn)
}

func openMovie(name string, reader media.Reader, expected time.Duration, file *extent, options Options, warn *warner) (decoder, error) {
	m := &movie{reader: reader, file: file, warn: warn, expected: expected}
	chosen, err := m.choose(options)
	if err == nil {
		err = m.probe()
	}
	if err != nil {
		return nil, notBuiltIn(name, err)
	}
	if m.origin = reader.Start(); chosen.notice != "" {
		warn.noticeOnce(chosen.notice)
	}
	var sources []frameSource
	for _, t := range m.chosen {
		t.decoder = newPacketDecoder(file.in, t, t.format.shape, -1, warn)
		t.decoder.runsAhead /= len(m.chosen)
		sources = append(sources, t)
	}
	if m.frameSource = sources[0]; len(sources) > 1 {
		m.frameSource = newParts(sources)
	}
	return m, nil
}

func (m *movie) choose(options Options) (chosen selection, err error) {
	described := m.reader.Tracks()
	var tracks []track
	for _, t := range described {
		tracks = append(tracks, trackOf(t))
	}
	switch chosen = selectTracks(tracks, "", options); {
	case len(tracks) == 0:
		return chosen, errNoAudio
	case len(chosen.numbers) == 0:
		return chosen, noSuchTrack(options.Track, len(tracks))
	case len(chosen.numbers) > maxChannels:
		return chosen, tooManyTracks(len(chosen.numbers))
	}
	m.wanted, m.all = make([]bool, len(tracks)), make([]*movieTrack, len(tracks))
	for _, number := range chosen.numbers {
		t := &movieTrack{movie: m, codec: described[number-1].Codec}
		if t.format, err = newPacketFormat(described[number-1]); err != nil {
			return chosen, err
		}
		m.wanted[number-1], m.all[number-1], m.chosen = true, t, append(m.chosen, t)
	}
	return chosen, nil
}

// trackOf describes a track in ffmpeg's words.
func trackOf(from media.Track) track {
	t := track{language: from.Language, codec: from.Codec, title: from.Title}
	if from.Codec == "aac" { // MP4 itself says 2, whatever there are
		if config, _ := aac.ParseConfig(from.Setup[0]); config.Channels > 0 {
			from.Channels = config.Channels
		}
	}
	if t.layout = fmt.Sprint(from.Channels, " channels"); from.Default {
		t.details += "(default)"
	}
	if from.Aside {
		t.details += "(comment)"
	}
	return t
}

// probe reads the first packets, which show when the file starts, and any HE-AAC that its header does not announce.
func (m *movie) probe() error {
	const each, most = 3, 512
	counts := map[int]int{}
	for done := 0; done < len(m.chosen) && len(m.early) < most; {
		block, err := m.reader.Next(m.wanted)
		if _, unsupported := errors.AsType[media.UnsupportedError](err); unsupported {
			return err
		}
		if m.early = append(m.early, movieBlock{block, err}); errors.Is(err, media.ErrDamaged) {
			continue
		} else if err != nil {
			break
		}
		if counts[block.Track]++; counts[block.Track] == each {
			done++
		}
		if t := m.all[block.Track]; t.codec == "aac" && counts[block.Track] <= each {
			err := t.format.newCodec()(make([]float32, aac.Frames*t.format.shape.channels), block.Data)
			if _, unsupported := errors.AsType[media.UnsupportedError](err); unsupported {
				return err
			}
		}
	}
	return nil //nolint:nilerr // advance meets it in early
}

// advance hands the next block to its track, or sets err.
func (m *movie) advance() {
	var next movieBlock
	if len(m.early) > 0 {
		next, m.early = m.early[0], m.early[1:]
	} else {
		next.Block, next.err = m.reader.Next(m.wanted)
	}
	switch {
	case next.err == nil:
		owner := m.all[next.Track]
		owner.add(next.Block)
		// The position follows no stray time, and no change of clock.
		reached := min(next.Reached-m.origin, owner.format.shape.duration(owner.position))
		for _, t := range m.chosen {
			t.keepUp(reached)
		}
	case errors.Is(next.err, media.ErrDamaged):
		m.chosen[0].noteDamage(next.err.Error())
	default:
		for _, t := range m.chosen {
			t.settle(nil)
		}
		if m.err = next.err; errors.Is(m.err, media.ErrCutOff) {
			m.chosen[0].noteDamage(cutOff)
			m.err = io.EOF
		}
	}
}

func (m *movie) next() ([]float32, error) {
	const emptyFileBytes = 16 << 10
	samples, err := m.frameSource.next()
	if !errors.Is(err, io.EOF) {
		return samples, err
	}
	size := m.file.finish()
	switch empty := len(slices.DeleteFunc(slices.Clone(m.chosen), func(t *movieTrack) bool { return t.begun })); {
	case empty == len(m.chosen) && (m.reader.Duration() > 0 || size > emptyFileBytes):
		return nil, &unreadError{fmt.Errorf("the file has none of its %s audio: it is cut off or damaged", m.chosen[0].codec)}
	case empty > 0 && empty < len(m.chosen):
		m.warn.finalf("there is nothing of %d of the audio tracks", empty)
	}
	return nil, io.EOF
}

func (m *movie) duration() (time.Duration, bool) { return m.expected, m.expected > 0 && !m.file.joined }

func (m *movie) skip(seconds int64) int64 {
	for _, t := range m.chosen {
		t.decoder.skip(seconds)
	}
	return 0
}
