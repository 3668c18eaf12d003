package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/whisper/whisper/cmd/whisper/internal/app"
	"github.com/whisper/whisper/cmd/whisper/internal/job"
	"github.com/whisper/whisper/cmd/whisper/internal/wording"
	"github.com/whisper/whisper/internal/script"
	"github.com/whisper/whisper/internal/tune"
)

// corrected gathers the recordings that a tuning learns from.
type corrected struct {
	language, encoding string
	notice             func(string)
	recordings         []tune.Recording
	// used holds the texts that were read, and bare the recordings that have none.
	used map[string]bool
	bare []string
	// folders holds those that were looked into.
	folders map[string]*folderTexts
}

func newCorrected(notice func(string)) *corrected {
	return &corrected{notice: notice, used: map[string]bool{}, folders: map[string]*folderTexts{}}
}

func findCorrected(c *cli.Context, notice func(string)) (_ []tune.Recording, err error) {
	found, inputs := newCorrected(notice), c.Args().Slice()
	switch languages, err := parseLanguages(c.String("language")); {
	case err != nil:
		return nil, err
	case len(languages) > 1:
		return nil, errors.New("--language takes one language: without it, each recording's own is detected")
	case len(languages) == 1 && languages[0] != "auto":
		found.language = languages[0]
	}
	if found.encoding, err = encodingFromFlags(c); err != nil {
		return nil, err
	}
	if c.Bool("app") {
		library, err := app.DefaultLibrary()
		if library = cmp.Or(os.Getenv(libraryVariable), library); library == "" {
			return nil, err
		} else if !app.IsLibrary(library) {
			return nil, fmt.Errorf("the app has no items in %s", library)
		}
		inputs = append(inputs, library)
	}
	for _, input := range inputs {
		add := found.addFiles
		if app.IsLibrary(input) {
			add = found.addLibrary
		}
		if err := add(input); err != nil {
			return nil, err
		}
	}
	if len(found.bare) > 0 {
		notice("left out, since their text is missing or empty: " + wording.Some(found.bare, mostLeftOut))
	}
	if len(found.recordings) == 0 {
		return nil, errors.New("no recording has corrected text: put a .json, .srt, .vtt or .txt of its name beside it, or edit it in the app")
	}
	return found.recordings, nil
}

func (f *corrected) add(name, path, text string) {
	f.recordings = append(f.recordings, tune.Recording{Name: name, Text: text, Language: f.language, Open: func(ctx context.Context) (io.ReadCloser, error) {
		return job.OpenInput(ctx, path)
	}})
}

func (f *corrected) addLibrary(library string) error {
	items, err := app.ListCorrected(library)
	for _, item := range items {
		if f.isNew(item.Media) {
			f.notice(fmt.Sprintf("%s is used up to its last edited line, which ends at %s", item.Name, wording.Time(item.End)))
			f.add(item.Name, item.Media, item.Text)
		}
	}
	return err
}

// isNew keeps one recording from being both learned and held back.
func (f *corrected) isNew(path string) bool {
	resolved, _ := filepath.EvalSymlinks(path) // it was found a moment ago
	resolved, _ = filepath.Abs(cmp.Or(resolved, path))
	known := f.used[resolved]
	f.used[resolved] = true
	return !known
}

func (f *corrected) addFiles(input string) error {
	paths, err := job.FindRecordings(input)
	if err != nil {
		return err
	}
	for _, path := range paths {
		texts, err := f.textsBeside(path)
		if err != nil {
			return err
		}
		if len(texts) == 0 && f.isNew(path) {
			f.bare = append(f.bare, path)
		}
		if len(texts) == 0 || !f.isNew(texts[0]) {
			continue
		}
		if len(texts) > 1 {
			f.notice(fmt.Sprintf("%s: of its %d texts, %s was changed last, and is used", path, len(texts), filepath.Base(texts[0])))
		}
		reader := &aligner{name: texts[0]}
		if _, err := readFile(reader.name, func(r io.Reader) (any, error) { return reader.read(r, f.encoding, f.notice) }); errors.Is(err, script.ErrNoWords) {
			f.bare = append(f.bare, path)
		} else if err != nil {
			return err
		} else {
			f.add(path, path, reader.text)
		}
	}
	return nil
}

// The names of texts, as nameKey gives them. Subtitles may name their language.
var (
	textName   = regexp.MustCompile(`(?s)^(.+)\.(?:json|srt|vtt|txt)$`)
	taggedName = regexp.MustCompile(`(?s)^(.+)\.[a-z]{2}(?:-\w+)?\.(?:srt|vtt)$`)
)

// nameKey is the same for names that Windows or macOS takes as one.
func nameKey(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// folderTexts has a folder's texts by the name that they are for, the one that was changed last first.
type folderTexts struct{ own, tagged map[string][]string }

func listTexts(dir string) (*folderTexts, error) {
	entries, err := os.ReadDir(dir)
	var paths []string
	changed := map[string]time.Time{}
	for _, entry := range entries {
		if !textName.MatchString(nameKey(entry.Name())) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			paths, changed[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return changed[b].Compare(changed[a]) })
	return &folderTexts{byName(paths, textName), byName(paths, taggedName)}, err
}

// byName groups the paths that a pattern matches by its first group.
func byName(paths []string, pattern *regexp.Regexp) map[string][]string {
	groups := map[string][]string{}
	for _, path := range paths {
		if parts := pattern.FindStringSubmatch(nameKey(filepath.Base(path))); parts != nil {
			groups[parts[1]] = append(groups[parts[1]], path)
		}
	}
	return groups
}

func (f *corrected) textsBeside(recording string) (_ []string, err error) {
	dir, name := filepath.Dir(recording), nameKey(filepath.Base(recording))
	if f.folders[dir] == nil {
		if f.folders[dir], err = listTexts(dir); err != nil {
			return nil, err
		}
	}
	texts, stem := f.folders[dir], strings.TrimSuffix(name, filepath.Ext(name))
	// Those of talk.mp3 by that name are its own, where talk.wav has talk.txt. And talk.de.srt may be a translation.
	for _, found := range [][]string{texts.own[name], texts.own[stem], texts.tagged[name]} {
		if len(found) > 0 {
			return found, nil
		}
	}
	return texts.tagged[stem], nil
}
