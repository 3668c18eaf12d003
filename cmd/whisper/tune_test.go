package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestEachRecordingFindsItsText(t *testing.T) {
	dir, changed := t.TempDir(), time.Now().Add(-time.Hour)
	write := func(name, content string) {
		path := filepath.Join(dir, name)
		changed = changed.Add(time.Minute)
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, changed, changed); err != nil {
			t.Fatal(err)
		}
	}
	for name := range strings.FieldsSeq("plain.wav cues.mp3 saved.flac twice.wav twice.mp4 bare.wav blank.wav LOUD.MP3 video.mkv both.ogg") {
		write(name, "")
	}
	write("plain.txt", "\xff\xfeH\x00i\x00.\x00")
	write("cues.txt", "As the model wrote it.")
	write("cues.srt", "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>As it was\r\ncorrected.</i>\r\n")
	write("saved.json", `{"version":1,"segments":[{"start":0,"end":1,"text":" Saved."}]}`)
	write("twice.txt", "The sound.")
	write("twice.mp4.txt", "The film.")
	write("blank.txt", "\n")
	write("Loud.TXT", "Loud.")
	write("video.en-GB.srt", "1\n00:00:01,000 --> 00:00:02,000\nTagged.\n")
	write("both.txt", "Its own.")
	write("both.de.srt", "1\n00:00:01,000 --> 00:00:02,000\nÜbersetzt.\n")
	write("bare.info.json", "{}")

	var notices []string
	found := newCorrected(func(message string) { notices = append(notices, message) })
	for range 2 {
		if err := found.addFiles(dir); err != nil {
			t.Fatal(err)
		}
	}
	got := map[string]string{}
	for _, recording := range found.recordings {
		got[filepath.Base(recording.Name)] += strings.Join(strings.Fields(recording.Text), " ")
	}
	want := map[string]string{
		"plain.wav": "Hi.", "cues.mp3": "As it was corrected.", "saved.flac": "Saved.", "twice.wav": "The sound.", "twice.mp4": "The film.",
		"LOUD.MP3": "Loud.", "video.mkv": "Tagged.", "both.ogg": "Its own.",
	}
	if !maps.Equal(got, want) || len(found.bare) != 2 || len(notices) != 1 || !strings.Contains(notices[0], "cues.srt was changed last") {
		t.Errorf("the texts are %q, none has %q, and the notices are %q", got, found.bare, notices)
	}

	write("bare.json", `{"segments":[`)
	if err := newCorrected(func(string) {}).addFiles(dir); err == nil || !strings.Contains(err.Error(), "bare.json") {
		t.Errorf("a damaged text gives %v", err)
	}
}
