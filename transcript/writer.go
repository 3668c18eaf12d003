package transcript

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// Options say how a transcript is written. The zero value gives the defaults.
type Options struct {
	// Layout holds the rules for srt, vtt and ass.
	Layout Layout
	// BySegment writes one cue or line for each segment, as openai/whisper does,
	// in place of laid-out cues and paragraphs.
	BySegment bool
	// KeepCues writes the segments of ReadSubtitles as the cues that they were, with
	// their lines and their markup, in place of laying them out anew.
	KeepCues bool
	// Cues, if set, are the times of the cues of srt, vtt and ass, as for a translation of other subtitles. The text waits for Close,
	// and is shared out among them. One that gets none is left out, and text that is far from them all gets cues of its own.
	Cues []Span
	// Highlight marks each word of a cue while it is spoken.
	Highlight bool
	// Times starts each paragraph of txt and md with its time.
	Times bool
	// Offset is added to every time. Times that it would make negative become 0.
	Offset float64
	// Replacements correct the text in every format.
	Replacements []Replacement
	// OnReplace, if set, is told of each match of one of the Replacements.
	OnReplace func(Replacement)
	// OnFault, if set, is told of each cue that breaks a rule of Layout.
	OnFault func(Fault)
	// OnReview, if set, is called at the end of a transcript that has places to check, with their times as written.
	OnReview func(Review)
	// Gather is for a transcript that is complete before it is written. It has md, docx, csv and tsv wait for
	// Close, so discarded segments may come after the others, and the first speaker at any point.
	Gather bool
	// Recording is what rttm calls the audio. The default is "audio".
	Recording string
}

// Validate reports the first option that is out of range.
func (o Options) Validate() error {
	if !within(o.Offset, -maxTime, maxTime) {
		return fmt.Errorf("the offset must be within %d hours, not %g s", maxTime/3600, o.Offset)
	}
	if slices.ContainsFunc(o.Replacements, func(rule Replacement) bool { return rule.From == "" }) {
		return errors.New("a replacement has no text to replace")
	}
	if slices.ContainsFunc(o.Cues, func(c Span) bool { return !within(c.Start, 0, maxTime) || !within(c.End, c.Start, maxTime) }) {
		return fmt.Errorf("a cue's times must be in order, and within %d hours", maxTime/3600)
	}
	return o.Layout.withDefaults().validate()
}

// An encoder is one format. It writes to a bufio.Writer, which holds the first error.
type encoder interface {
	add(Segment) error
	// flush writes the text that is held back, though more may follow.
	flush() error
	finish(Info) error
}

// Writer writes a transcript while it is being made. It holds back only the text
// whose layout may still change. It is not safe for concurrent use.
type Writer struct {
	out     *bufio.Writer
	format  Format
	offset  float64
	encoder encoder
	turns   []Turn
	// keepsCues says that a cue that was read is written as one.
	keepsCues bool
}

// NewWriter returns a Writer of the given format.
func NewWriter(w io.Writer, format Format, options Options) (*Writer, error) {
	format, err := ParseFormat(string(format))
	if err != nil {
		return nil, err
	}
	if err := options.Validate(); err != nil {
		return nil, err
	}
	writer := &Writer{out: bufio.NewWriter(w), format: format, offset: options.Offset}
	encoder := writer.newEncoder(options)
	_, writer.keepsCues = encoder.(givenEncoder)
	if len(options.Replacements) > 0 {
		encoder = newReplacer(options, encoder)
	}
	if options.OnReview != nil {
		encoder = &reviewer{encoder: encoder, onReview: options.OnReview}
	}
	writer.encoder = encoder
	return writer, nil
}

func (w *Writer) newEncoder(options Options) encoder {
	switch out, format := w.out, w.format; format {
	case JSON:
		return newJSONEncoder(out, &w.turns)
	case RTTM:
		return &rttmEncoder{out: out, recording: options.Recording, turns: &w.turns}
	case TSV, CSV:
		table := &tableEncoder{out: out, format: format}
		if options.Gather {
			return &gatherer{encoder: table, foresee: table.foresee}
		}
		return table
	case TXT, MD:
		prose := &proseEncoder{out: out, options: options, markdown: format == MD}
		if options.Gather && prose.markdown {
			return &gatherer{encoder: prose}
		}
		return prose
	case DOCX:
		if options.Gather {
			return &gatherer{encoder: newDOCXEncoder(out, options)}
		}
		return newDOCXEncoder(out, options)
	case ASS:
		return subtitleEncoder(options, newASSPrinter(out, options).print, nil)
	default:
		tags := newTagPrinter(out, format, options)
		return subtitleEncoder(options, tags.print, tags)
	}
}

func subtitleEncoder(options Options, printCue func(*cue), tags *tagPrinter) encoder {
	if len(options.Cues) > 0 {
		return newFitter(options, printCue)
	}
	if options.KeepCues {
		return givenEncoder{newKeeper(options, printCue), tags}
	}
	return newKeeper(options, printCue)
}

// Write adds the next segment. Segments must come in order of time.
func (w *Writer) Write(segment Segment) error {
	if segment.Discarded != "" && !segment.leftOut() && w.format != JSON {
		return nil
	}
	segment.followSpeaker()
	parts := []Segment{segment}
	if !w.keepsCues {
		parts = segment.byVoice()
	}
	for _, part := range parts {
		if err := w.encoder.add(part.shifted(w.offset)); err != nil {
			return err
		}
	}
	return w.out.Flush()
}

// AddTurns adds turns, at any time before Close. Only json and rttm show them.
func (w *Writer) AddTurns(turns []Turn) {
	for _, turn := range turns {
		if turn.Start, turn.End = shift(turn.Start, w.offset), shift(turn.End, w.offset); turn.End > turn.Start {
			w.turns = append(w.turns, turn)
		}
	}
}

// Flush writes the cues that are held back without waiting for a pause to settle them.
// It is for live text: breaks chosen without knowing what follows are not as good.
func (w *Writer) Flush() error { return w.send(w.encoder.flush()) }

// Close writes what was held back and ends the file. It leaves the underlying writer open.
func (w *Writer) Close(info Info) error {
	if info.Duration > 0 {
		info.Duration = shift(info.Duration, w.offset)
	}
	sortTurns(w.turns)
	return w.send(w.encoder.finish(info))
}

// send passes on what an encoder wrote, unless it failed.
func (w *Writer) send(err error) error {
	if err != nil {
		return err
	}
	return w.out.Flush()
}

// Write writes the whole transcript in the given format.
func (t *Transcript) Write(w io.Writer, format Format, options Options) error {
	options.Gather = true
	writer, err := NewWriter(w, format, options)
	if err != nil {
		return err
	}
	return t.writeTo(writer)
}

func (t *Transcript) writeTo(writer *Writer) error {
	for _, segment := range slices.Concat(t.Segments, t.Discarded) {
		if writer.format != JSON {
			segment.Language = cmp.Or(segment.Language, t.Language)
		}
		if err := writer.Write(segment); err != nil {
			return err
		}
	}
	writer.AddTurns(t.Turns)
	return writer.Close(t.Info)
}

// shifted returns a copy of the segment whose times are moved by offset and rounded to milliseconds.
func (s *Segment) shifted(offset float64) Segment {
	moved := *s
	moved.Start, moved.End = shift(s.Start, offset), shift(s.End, offset)
	moved.Words = slices.Clone(s.Words)
	for i, word := range s.Words {
		moved.Words[i].Start, moved.Words[i].End = shift(word.Start, offset), shift(word.End, offset)
	}
	return moved
}

func shift(time, offset float64) float64 { return roundTime(max(0, time+offset)) }

func roundTime(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }

func milliseconds(seconds float64) int64 { return int64(math.Round(seconds * 1000)) }

// clock splits a time in milliseconds into its parts.
func clock(time int64) (hours, minutes, seconds, thousandths int64) {
	return time / 3600000, time / 60000 % 60, time / 1000 % 60, time % 1000
}
