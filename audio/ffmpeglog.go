package audio

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"time"
)

const maxLogLineBytes = 1024

var (
	ffmpegLine     = regexp.MustCompile(`\[(info|warning|error|fatal)\] (.*)`)
	ffmpegDuration = regexp.MustCompile(`^  Duration: (\d+):(\d+):([\d.]+)`)
	ffmpegTrack    = regexp.MustCompile(`^ +Stream #0:\d+\S*: Audio:`)
)

// ffmpegReport is what ffmpeg has said so far.
type ffmpegReport struct {
	opened bool
	// guessed says that the format was taken on next to no evidence.
	guessed    bool
	tracks     int
	duration   time.Duration
	firstFault string
}

// ffmpegLog reads ffmpeg's standard error, which saves running ffprobe as well.
type ffmpegLog struct {
	mutex     sync.Mutex
	line      []byte
	described bool // the input's description is over
	found     ffmpegReport
}

func (l *ffmpegLog) report() ffmpegReport {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.found
}

func (l *ffmpegLog) Write(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for piece := range bytes.Lines(p) {
		l.line = append(l.line, piece[:min(len(piece), maxLogLineBytes-len(l.line))]...)
		if piece[len(piece)-1] == '\n' {
			if match := ffmpegLine.FindSubmatch(bytes.TrimSpace(l.line)); match != nil {
				l.note(string(match[1]), string(match[2]))
			}
			l.line = l.line[:0]
		}
	}
	return len(p), nil
}

func (l *ffmpegLog) note(level, message string) {
	switch {
	case level == "error" || level == "fatal":
		if l.found.firstFault == "" {
			l.found.firstFault = strings.TrimPrefix(strings.TrimPrefix(message, "file:/dev/stdin: "), "pipe:0: ")
		}
	case strings.Contains(message, "detected only with low score of 1,"):
		l.found.guessed = true
	case strings.HasPrefix(message, "Input #0"):
		l.found.opened = true
	case strings.HasPrefix(message, "Stream mapping") || strings.HasPrefix(message, "Output #0"):
		l.described = true
	case l.described:
	case ffmpegTrack.MatchString(message):
		l.found.tracks++
	default:
		if match := ffmpegDuration.FindStringSubmatch(message); match != nil {
			l.found.duration, _ = time.ParseDuration(match[1] + "h" + match[2] + "m" + match[3] + "s")
		}
	}
}
