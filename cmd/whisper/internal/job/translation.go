package job

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whisper/whisper/transcript"
)

// englishSuffix ends the stem of a translation that lies beside its original.
const englishSuffix = ".en"

// besideOriginal renames a translation's outputs if they would meet the original's, or an earlier run did so.
func (s *Spec) besideOriginal(task *Task) {
	stem := withoutExtension(task.Outputs[0].Path) + englishSuffix
	if slices.ContainsFunc(task.Outputs, func(output Output) bool {
		plain, _ := stampOf(output.Path)
		beside, _ := stampOf(stem + "." + string(output.Format))
		_, err := os.Stat(output.Path)
		return err == nil && !plain.Translated || beside.Translated
	}) {
		s.name(task, stem)
	}
}

// moveTranslation gives a translation that came before its original the name that it would have had after it.
func (t *transcription) moveTranslation(path string) (moved bool) {
	s, _ := stampOf(path)
	beside := withoutExtension(path) + englishSuffix + filepath.Ext(path)
	if t.named || !s.Translated || t.stamp.Translated || s.Sample != t.stamp.Sample || s.Part != t.stamp.Part || followLink(path) != path {
		return false
	}
	if moved = moveToFree(path, beside) == nil; moved {
		t.notice(Notice{t.Input, SetAside, fmt.Errorf("its translation %s is now %s", path, beside)})
	}
	return moved
}

var subtitleFormats = []transcript.Format{transcript.SRT, transcript.VTT, transcript.ASS}

// originalCues returns the times of the subtitles that an output is the translation of, if there are any.
func (t *transcription) originalCues(output Output) []transcript.Span {
	stem, beside := strings.CutSuffix(withoutExtension(output.Path), englishSuffix)
	if !t.Request.Translate || !beside || t.origin == nil || !slices.Contains(subtitleFormats, output.Format) {
		return nil
	}
	formats := []transcript.Format{transcript.SRT, transcript.VTT}
	if output.Format == transcript.VTT {
		slices.Reverse(formats)
	}
	for _, format := range formats {
		path := stem + "." + string(format)
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		cues, err := readCues(path)
		if s, ok := stampOf(path); ok && (s.Part != t.stamp.Part || !s.Converted && s.Sample != t.stamp.Sample) {
			err = errOtherRecording
		}
		if err != nil {
			t.notice(Notice{t.Input, Warning, fmt.Errorf("%s gets cues of its own, and not those of %s: %w", output.Path, path, err)})
			return nil
		}
		return cues
	}
	return nil
}

var errOtherRecording = errors.New("that is of another recording, or of another part of it")

// readCues returns the times in a file of subtitles. The copies that highlight a cue word by word count as one.
func readCues(path string) (cues []transcript.Span, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	text, _, err := transcript.ReadEncoded(file, "")
	if err != nil || text == "" {
		return nil, err
	}
	subtitles, err := transcript.ReadSubtitles(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	highlighted := strings.Contains(text, "<u>")
	for i, cue := range subtitles.Segments {
		if last := len(cues) - 1; highlighted && i > 0 && cue.Text == subtitles.Segments[i-1].Text && cue.Start == cues[last].End {
			cues[last].End = cue.End
		} else {
			cues = append(cues, transcript.Span{Start: cue.Start, End: cue.End})
		}
	}
	return cues, nil
}
