package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/transcript"
)

// mediaExtensions mark a file in a folder as meant to be a recording, so that it is an error if it is none.
var mediaExtensions = strings.Fields(`3gp aac ac3 aif aifc aiff amr ape asf au avi caf dss flac flv m2ts m4a m4b m4v
	mka mkv mov mp2 mp3 mp4 mpeg mpg mpga mts mxf oga ogg ogv opus sph spx vob w64 wav wave webm wma wmv wv`)

var errNoRecordings = errors.New("the folder holds no audio or video files")

// expand replaces each pattern that names no file by its matches, since the shells of Windows do not.
func expand(inputs []string) (expanded []string) {
	for _, input := range inputs {
		var matches []string
		if _, err := os.Lstat(input); err != nil && strings.ContainsAny(input, "*?") {
			matches, _ = filepath.Glob(input) // a bad pattern is reported as a missing file
		}
		if len(matches) == 0 {
			matches = []string{input}
		}
		expanded = append(expanded, matches...)
	}
	return expanded
}

// FindRecordings returns the files that an input stands for in a job, or why one of them cannot be read.
func FindRecordings(input string) (paths []string, err error) {
	var plan Plan
	for _, input := range expand([]string{input}) {
		plan.add(input)
	}
	for _, task := range plan.Tasks {
		switch {
		case errors.Is(task.err, errNoRecordings):
			return nil, fmt.Errorf("%s: %w", task.Input, task.err)
		case task.err != nil:
			return nil, task.err
		}
		paths = append(paths, task.Input)
	}
	return paths, nil
}

// add adds a task for an input, or one for each recording in it if it is a folder.
func (p *Plan) add(input string) {
	if input == Standard {
		p.Tasks = append(p.Tasks, Task{Input: input, name: "stdin"})
		return
	}
	info, err := os.Stat(input)
	switch {
	case err != nil:
		p.Tasks = append(p.Tasks, Task{Input: input, name: filepath.Base(input), err: err})
	case info.IsDir():
		before := len(p.Tasks)
		p.walk(input, "", []fs.FileInfo{info})
		if len(p.Tasks) == before {
			p.Tasks = append(p.Tasks, Task{Input: input, name: filepath.Base(input), err: errNoRecordings})
		}
	case info.Mode().IsRegular():
		p.Tasks = append(p.Tasks, Task{Input: input, name: filepath.Base(input), size: info.Size()})
	default:
		p.Tasks = append(p.Tasks, Task{Input: input, name: filepath.Base(input)})
	}
}

// walk adds the recordings in the folder root/below, in order of name. It leaves out what
// is hidden, and follows links unless they lead to one of the folders that it is inside.
func (p *Plan) walk(root, below string, inside []fs.FileInfo) {
	entries, err := os.ReadDir(filepath.Join(root, below))
	if err != nil {
		p.Tasks = append(p.Tasks, Task{Input: filepath.Join(root, below), name: below, err: err})
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || isTranscript(entry) {
			continue
		}
		name := filepath.Join(below, entry.Name())
		path := filepath.Join(root, name)
		info, err := os.Stat(path)
		switch {
		case err != nil:
			p.Tasks = append(p.Tasks, Task{Input: path, name: name, err: err})
		case info.IsDir():
			if !slices.ContainsFunc(inside, func(above fs.FileInfo) bool { return os.SameFile(above, info) }) {
				p.walk(root, name, append(inside, info))
			}
		case info.Mode().IsRegular() && isRecording(path):
			p.Tasks = append(p.Tasks, Task{Input: path, name: name, size: info.Size()})
		default:
			p.Ignored++
		}
	}
}

func isTranscript(entry fs.DirEntry) bool {
	_, err := transcript.ParseFormat(filepath.Ext(entry.Name()))
	return err == nil && !entry.IsDir()
}

// isRecording reports whether a file's name or its first bytes say that it is audio or video.
func isRecording(path string) bool {
	return HasMediaExtension(path) || audio.Recognize(readHead(path))
}
