package job

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/whisper/whisper/audio"
	"github.com/whisper/whisper/transcript"
)

// foreignExtensions promise a format that no transcript is written in. Any other ending may
// be part of a name, as in "notes.log", "talk.2024" and the names that mktemp makes.
var foreignExtensions = slices.Concat(mediaExtensions, strings.Fields(`pcm raw ts
	doc epub htm html odp ods odt pages pdf ppt pptx rtf tex xls xlsx xml yaml yml
	cap dfxp eaf edl itt jsonl lrc ndjson sbv scc smi ssa stl sub textgrid ttml
	bin ckpt ggml gguf onnx pt pth safetensors
	7z bz2 exe gif gz jpeg jpg png tar xz zip zst`))

// CheckExtension refuses a path whose extension promises another format than the one that it would get.
func CheckExtension(path string, format transcript.Format) error {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	_, err := transcript.ParseFormat(extension)
	if extension == string(format) || err != nil && !slices.Contains(foreignExtensions, extension) || (Output{Path: path}).isStream() {
		return nil
	}
	return fmt.Errorf("%s would hold %s, which is not what its name says: end the name in .%[2]s, or choose another format", path, format)
}

// CheckReplaceable refuses a path whose file no transcript may take the place of: a recording,
// a part of a model, or anything else that is neither text nor a Word document.
func CheckReplaceable(path string) error {
	if (Output{Path: path}).isStream() {
		return nil
	}
	head := readHead(path)
	switch {
	case isModelFile(path) || isModelFile(followLink(path)):
		return fmt.Errorf("%s is part of a model, and no transcript replaces it", path)
	case isText(head), strings.EqualFold(filepath.Ext(path), ".docx") && bytes.HasPrefix(head, []byte("PK")):
		return nil
	case audio.Recognize(head):
		return fmt.Errorf("%s is a recording, and no transcript replaces it", path)
	}
	return fmt.Errorf("%s is not text, and may be a recording or a model: no transcript replaces it", path)
}

// CheckRecordable refuses a path whose file no new recording may take the place of: all but an earlier one.
func CheckRecordable(path string) error {
	if head := readHead(path); len(head) > 0 && !bytes.HasPrefix(head, []byte("RIFF")) {
		return fmt.Errorf("%s is not a WAV file, and no recording replaces it", path)
	}
	return nil
}

// readHead returns enough of a regular file to tell its format, or nothing if it cannot be read.
func readHead(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // only read
	head, _ := io.ReadAll(io.LimitReader(file, 4096))
	return head
}

// isText reports whether the start of a file is free of the control characters that no text has.
func isText(head []byte) bool {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	return !slices.ContainsFunc(text, func(b byte) bool { return b < '\a' })
}

// modelTexts match the files of a model that are text, and so do not show what they are.
var modelTexts = []string{"*config.json", "*.index.json", "*tokens*.json", "tokenizer.json", "vocab.json", "normalizer.json", "merges.txt",
	"vocabulary.json", "vocabulary.txt", "*.tiktoken"}

// isModelFile reports whether a file is one of the texts beside a model's weights, or is in Hugging Face's cache.
func isModelFile(path string) bool {
	if _, err := os.Stat(path); err != nil {
		return false
	}
	dir, _ := filepath.Abs(filepath.Dir(path))
	if filepath.Base(dir) == "blobs" && strings.HasPrefix(filepath.Base(filepath.Dir(dir)), "models--") {
		return true
	}
	named := slices.ContainsFunc(modelTexts, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, filepath.Base(path))
		return matched
	})
	if !named {
		return false
	}
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return slices.Contains([]string{".safetensors", ".bin", ".pt"}, filepath.Ext(entry.Name()))
	})
}

// Inputs are the files that a command reads, which it knows under any name or link.
// The zero value is empty.
type Inputs struct {
	// files is indexed by size and time of change, since only pairs of files can be compared.
	files map[[2]int64][]fs.FileInfo
}

func indexOf(info fs.FileInfo) [2]int64 { return [2]int64{info.Size(), info.ModTime().Unix()} }

// Add adds the file at a path, if there is one.
func (in *Inputs) Add(path string) { in.add(os.Stat(path)) }

// AddStream adds the file that a stream such as standard input comes from, if there is one.
func (in *Inputs) AddStream(stream io.Reader) {
	if file, ok := stream.(*os.File); ok {
		in.add(file.Stat())
	}
}

func (in *Inputs) add(info fs.FileInfo, err error) {
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	if in.files == nil {
		in.files = map[[2]int64][]fs.FileInfo{}
	}
	in.files[indexOf(info)] = append(in.files[indexOf(info)], info)
}

// Has reports whether a path leads to one of the files.
func (in *Inputs) Has(path string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(in.files[indexOf(info)], func(input fs.FileInfo) bool { return os.SameFile(input, info) })
}
