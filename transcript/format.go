package transcript

import (
	"fmt"
	"slices"
	"strings"
)

// Format is a kind of output file. Its value is the file's extension, without the dot.
type Format string

// The formats that a Writer writes.
const (
	TXT  Format = "txt"
	SRT  Format = "srt"
	VTT  Format = "vtt"
	JSON Format = "json"
	TSV  Format = "tsv"
	ASS  Format = "ass"
	CSV  Format = "csv"
	MD   Format = "md"
	RTTM Format = "rttm"
	DOCX Format = "docx"
)

// Formats lists the formats that are text, which is all but DOCX.
func Formats() []Format { return []Format{TXT, SRT, VTT, JSON, TSV, ASS, CSV, MD, RTTM} }

// ParseFormat returns the format with the given name or extension, in any case.
func ParseFormat(name string) (Format, error) {
	format := Format(strings.ToLower(strings.TrimPrefix(strings.TrimSpace(name), ".")))
	all := append(Formats(), DOCX)
	if slices.Contains(all, format) {
		return format, nil
	}
	var names []string
	for _, known := range all {
		names = append(names, string(known))
	}
	return "", fmt.Errorf("unknown format %q: choose from %s", name, strings.Join(names, ", "))
}

// NeedsWords reports whether the format is at its best only with word times.
func (f Format) NeedsWords() bool { return f == SRT || f == VTT || f == ASS || f == JSON }
