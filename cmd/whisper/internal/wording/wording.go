// Package wording puts times and the places to check into the words that the command, the server and the app share.
package wording

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/whisper/whisper/transcript"
)

// Time writes seconds as M:SS or H:MM:SS.
func Time(seconds float64) string {
	whole := int(seconds + 0.5)
	if whole < 3600 {
		return fmt.Sprintf("%d:%02d", whole/60, whole%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", whole/3600, whole/60%60, whole%60)
}

// Some lists so many items at most, and counts the rest.
func Some(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

const (
	leftOut  = "a voice without words at "
	doubtful = "doubtful text at "
	// mostListed is how many places of one kind a line has.
	mostListed = 8
)

// Summary is one line with the first places of each kind.
func Summary(review transcript.Review) string {
	var parts []string
	add := func(kind string, spans []transcript.Span) {
		if more := len(spans) - mostListed; more > 0 {
			parts = append(parts, fmt.Sprintf("%s%s, and %d more (md, csv and json mark them all)", kind, list(spans[:mostListed]), more))
		} else if len(spans) > 0 {
			parts = append(parts, kind+list(spans))
		}
	}
	add(leftOut, review.LeftOut)
	add(doubtful, review.Doubtful)
	return strings.Join(parts, "; ")
}

// Warnings names every place, in as many lines as that takes.
func Warnings(review transcript.Review) (lines []string) {
	for spans := range slices.Chunk(review.LeftOut, mostListed) {
		lines = append(lines, leftOut+list(spans))
	}
	for spans := range slices.Chunk(review.Doubtful, mostListed) {
		lines = append(lines, doubtful+list(spans))
	}
	return lines
}

func list(spans []transcript.Span) string {
	var times []string
	for _, span := range spans {
		times = append(times, Time(math.Floor(span.Start))+"-"+Time(math.Ceil(span.End)))
	}
	return strings.Join(times, ", ")
}
