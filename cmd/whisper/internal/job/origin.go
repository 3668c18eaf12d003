package job

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A stamp goes with an output, outside its text, and says what it was made from. Times alone
// would miss a recording that was moved or copied into place with its old date. Not every
// file system keeps stamps, nor every editor or way of copying.
type stamp struct {
	// Converted says that the input was a transcript, and not a recording.
	Converted bool `json:"converted,omitempty"`
	// Translated says that the text was translated into English.
	Translated bool `json:"translated,omitempty"`
	// Twin says that the name has the input's extension, to tell it from another input's.
	Twin bool `json:"twin,omitempty"`
	// State stands for the input's path, size and times. While it holds, the input need not be read.
	State string `json:"state"`
	// Sample stands for the input's content.
	Sample string `json:"sample"`
	// Part stands for the times and the track of the recording that the output holds. It is empty for the whole.
	Part string `json:"part,omitempty"`
	// Source is the input's path, absolute or from the output's folder. It need not be UTF-8.
	Source []byte `json:"source,omitempty"`
	// Text stands for the output as it was written, and so tells whether it has been edited.
	Text string `json:"text"`
}

func stampOf(path string) (s stamp, ok bool) {
	data, err := readAttribute(path)
	return s, err == nil && json.Unmarshal(data, &s) == nil
}

func (s *stamp) put(path string) {
	data, _ := json.Marshal(s)
	_ = writeAttribute(path, data) // times then tell alone
}

// maxSource is the longest Source that leaves a stamp within the 1 KiB that is read of it.
const maxSource = 512

// locate notes where an output's input is, by the shorter of its two paths.
func (s *stamp) locate(input, output string) {
	path, _ := filepath.Abs(input)
	if relative, err := filepath.Rel(folderOf(output), path); err == nil && len(relative) < len(path) {
		path = relative
	}
	if len(path) <= maxSource {
		s.Source = []byte(path)
	}
}

// sourceOf returns where an output's input was.
func (s *stamp) sourceOf(output string) string {
	if path := string(s.Source); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folderOf(output), string(s.Source))
}

// sourceRemains reports whether an output's input is still where it was. Another recording
// under its name does not count, but a transcript that has been corrected since does.
func (s *stamp) sourceRemains(output string) bool {
	path := s.sourceOf(output)
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && (s.Converted || (&origin{path: path, size: info.Size()}).sample() == s.Sample)
}

func folderOf(path string) string {
	dir, _ := filepath.Abs(filepath.Dir(path))
	return dir
}

// origin is an input as it was at one moment. That of a stream is nil.
type origin struct {
	path       string
	converted  bool
	translated bool
	part       string
	size       int64
	// modified is what the file's writer says, and changed what its file system does.
	modified, changed time.Time
}

func (j *Job) originOf(task Task) *origin {
	info, err := os.Stat(task.Input)
	if task.Input == Standard || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	return &origin{task.Input, task.converts, j.translates(task), j.partOf(task), info.Size(), info.ModTime(), changeTime(task.Input, info)}
}

// translates returns the Translated of a task's stamps. A transcript hands its own on.
func (j *Job) translates(task Task) bool {
	if task.converts {
		s, _ := stampOf(task.Input)
		return s.Translated
	}
	return j.Request.Translate
}

// partOf returns the Part of a task's stamps. A transcript hands its own on.
func (j *Job) partOf(task Task) string {
	if task.converts {
		s, _ := stampOf(task.Input)
		return s.Part
	}
	var clips []float64
	if s := j.Request.Sequential; s != nil && !slices.Equal(s.Clips, []float64{0}) {
		clips = s.Clips
	}
	if a := j.Audio; a.Start != 0 || a.End != 0 || a.Track != 0 || len(clips) > 0 {
		return digest(fmt.Appendln(nil, int64(a.Start), int64(a.End), a.Track, clips))
	}
	return ""
}

// made is when the input got its content. A camera's clock may say that this is still to come.
func (o *origin) made() time.Time {
	if o.changed.Before(o.modified) {
		return o.changed
	}
	return o.modified
}

func (o *origin) state() string {
	path, _ := filepath.Abs(o.path)
	return digest(fmt.Appendln(nil, path, o.size, o.modified.UnixNano(), o.changed.UnixNano()))
}

// sample digests the input's size, start, middle and end. It is empty if the input cannot be read.
func (o *origin) sample() string {
	const part = 64 << 10
	file, err := os.Open(o.path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read
	sample := fmt.Appendln(nil, o.size)
	for _, at := range []int64{0, o.size / 2, max(0, o.size-part)} {
		data, err := io.ReadAll(io.NewSectionReader(file, at, part))
		if err != nil {
			return ""
		}
		sample = append(sample, data...)
	}
	return digest(sample)
}

func (o *origin) stamp() stamp {
	return stamp{Converted: o.converted, Translated: o.translated, State: o.state(), Sample: o.sample(), Part: o.part}
}

// gave reports whether an output that exists may pass as this input's. A stream is new each time.
func (o *origin) gave(path string, output fs.FileInfo) bool {
	if o == nil {
		return false
	}
	inOrder := !output.ModTime().Before(o.made())
	s, ok := stampOf(path)
	if ok && (s.Part != o.part || s.Translated && !o.translated) {
		return false
	}
	if !ok || s.Converted != o.converted {
		return inOrder
	}
	return (inOrder || o.modified.After(time.Now())) && (s.State == o.state() || s.Sample == o.sample())
}

// postdate keeps a new output from looking older than an input whose clock is ahead.
func (o *origin) postdate(path string) {
	const coarsestClock = 2 * time.Second // FAT's
	if info, err := os.Stat(path); err == nil && info.ModTime().Before(o.made()) {
		_ = os.Chtimes(path, time.Time{}, o.made().Add(coarsestClock)) // at worst it is made again
	}
}

func digest(data []byte) string { return shortSum(sha256.Sum256(data)) }

func shortSum(sum [sha256.Size]byte) string { return fmt.Sprintf("%x", sum[:8]) }

// digestFile is empty if the file cannot be read.
func digestFile(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // only read
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return shortSum([sha256.Size]byte(sum.Sum(nil)))
}
