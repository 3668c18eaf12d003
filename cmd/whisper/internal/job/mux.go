package job

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/disk"
	"github.com/whisper/whisper/transcript"
)

// container is ffmpeg's name for a format of video files, and for the subtitles that it holds.
type container struct{ muxer, codec string }

var containers = map[string]container{
	".mp4": {"mp4", "mov_text"}, ".m4v": {"mp4", "mov_text"}, ".mov": {"mov", "mov_text"},
	".mkv": {"matroska", "srt"}, ".webm": {"webm", "webvtt"},
}

func containerOf(path string) container { return containers[strings.ToLower(filepath.Ext(path))] }

// settleMux refuses what --mux cannot do, before any work.
func (s *Spec) settleMux() error {
	switch {
	case containerOf(s.Output) == container{} || (Output{Path: s.Output}).isStream():
		return errors.New("--mux needs --output with a file that ends in .mp4, .m4v, .mov, .mkv or .webm")
	case slices.ContainsFunc(s.Formats, func(format transcript.Format) bool { return format != transcript.SRT }):
		return errors.New("--mux chooses the subtitles' format itself: leave out --format")
	case len(s.Inputs) == 1 && (Output{Path: s.Inputs[0]}).isStream():
		return errors.New("--mux reads its input twice: name one file")
	}
	s.Formats = []transcript.Format{transcript.SRT}
	if _, err := audio.FindFFmpeg(); err != nil {
		return fmt.Errorf("--mux needs ffmpeg: %w", err)
	}
	return nil
}

// checkReplaceable is CheckReplaceable, except that a video with subtitles may take the place of an earlier one.
func (t Task) checkReplaceable(path string) error {
	if !t.muxes {
		return CheckReplaceable(path)
	}
	if _, ours := stampOf(path); !ours && len(readHead(path)) > 0 {
		return fmt.Errorf("%s exists, and --mux did not write it: delete it, or give another name", path)
	}
	return nil
}

// mux replaces a finished draft of subtitles by a copy of the input that has them as its first such track.
func (t *transcription) mux(ctx context.Context, d *draft, info transcript.Info) error {
	program, err := audio.FindFFmpeg()
	if err != nil {
		return err
	}
	subtitles := d.staged
	defer subtitles.Discard()
	if text, err := os.Stat(subtitles.Name()); err == nil && text.Size() == 0 {
		return fmt.Errorf("it has no speech, so there are no subtitles for %s", d.Path)
	}
	video, err := disk.NewDraft(followLink(d.Path), t.workspace.path(rand.Text()+".partial"), 0o666)
	if err != nil {
		return cannotWrite(d.Path, err)
	}
	d.staged = video
	to := containerOf(d.Path)
	others := to.codec
	if to == containerOf(t.Input) {
		others = "copy"
	}
	code := "und"
	if t.Request.Translate {
		code = "eng"
	} else if spoken, confidence := language.Make(info.Language).Base(); confidence == language.Exact {
		code = spoken.ISO3()
	}
	arguments := []string{
		"-nostdin", "-loglevel", "error", "-y", "-protocol_whitelist", "file", "-i", "file:" + t.Input, "-f", "srt", "-i", "file:" + subtitles.Name(),
		"-map", "0:v?", "-map", "0:a?", "-map", "1:0", "-map", "0:s?", "-c", "copy", "-c:s", others, "-c:s:0", to.codec,
		"-metadata:s:s:0", "language=" + code,
	}
	if to.muxer == "matroska" { // its fonts
		arguments = append(arguments, "-map", "0:t?")
	}
	said, err := exec.CommandContext(ctx, program, append(arguments, "-f", to.muxer, "file:"+video.Name())...).CombinedOutput()
	if err != nil {
		cause, _, _ := strings.Cut(strings.TrimSpace(string(said)), "\n")
		return fmt.Errorf("ffmpeg cannot write %s (.mkv holds most kinds of track): %.300q", d.Path, cmp.Or(cause, err.Error()))
	}
	return cannotWrite(d.Path, video.Close())
}
