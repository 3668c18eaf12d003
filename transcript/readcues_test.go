package transcript_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/whisper/whisper/transcript"
)

const (
	givenSRT = "1\n00:00:01,000 --> 00:00:02,500 X1:10 X2:20\n{\\an8}<i>Tom & Ann:</i>\n<font color=\"red\">1 < 2</font>\n\n" +
		"2\n00:00:02,000 --> 00:00:03,000\n\n3\n01:00:03,000 --> 01:00:04,000\n42\n\n"
	givenVTT = "WEBVTT\n\nSTYLE\n::cue { color: red }\n\nfirst\n00:01.000 --> 00:03.000 line:0 align:start\n" +
		"<v Ann><b>Tom</b> &amp; <00:02.000><c.loud>me</c> &lt;i&gt;\n\nNOTE the\nend\n\n"
)

func rewritten(t *testing.T, text string, format transcript.Format, options transcript.Options) string {
	t.Helper()
	read, err := transcript.ReadSubtitles(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if options.KeepCues = true; read.Write(&out, format, options) != nil {
		t.Fatal("it was not written")
	}
	return out.String()
}

func TestCuesAreWrittenAsTheyWereRead(t *testing.T) {
	for _, c := range []struct {
		given   string
		format  transcript.Format
		options transcript.Options
		want    string
	}{
		{given: givenSRT, format: transcript.SRT, want: givenSRT},
		{given: givenVTT, format: transcript.VTT, want: givenVTT},
		{given: givenSRT, format: transcript.VTT, want: "WEBVTT\n\n00:01.000 --> 00:02.500\n<i>Tom &amp; Ann:</i>\n1 &lt; 2\n\n00:02.000 --> 00:03.000\n\n01:00:03.000 --> 01:00:04.000\n42\n\n"},
		{given: givenVTT, format: transcript.SRT, want: "1\n00:00:01,000 --> 00:00:03,000\nAnn: <b>Tom</b> & me <\u2060i>\n\n"},
		{given: givenVTT, format: transcript.TXT, want: "Ann: Tom & me <i>\n"},
		{given: givenVTT, format: transcript.VTT, options: transcript.Options{Offset: 10}, want: strings.ReplaceAll(givenVTT, "00:0", "00:1")},
		{given: "1\n00:00:01,000 --> 00:00:02,000\n<i>One cat,\ntwo.</i>\n", format: transcript.SRT,
			options: transcript.Options{Replacements: []transcript.Replacement{{From: "cat", To: "dog"}}}, want: "1\n00:00:01,000 --> 00:00:02,000\nOne dog,\ntwo.\n\n"},
	} {
		if got := rewritten(t, c.given, c.format, c.options); got != c.want {
			t.Errorf("as %s:\n got %q\nwant %q", c.format, got, c.want)
		}
	}
	if got := rewritten(t, givenSRT, transcript.ASS, transcript.Options{}); strings.Count(got, "Dialogue:") != 2 || strings.Count(got, `\N`) != 1 {
		t.Errorf("got %s", got)
	}
}

func TestSubtitlesAsPeopleHaveThem(t *testing.T) {
	const plain = "1\n00:00:01,500 --> 00:00:02,000\nRoom\n42\n\n2\n00:01:03,000 --> 00:01:04,000\nYes\n"
	for name, text := range map[string]string{
		"plain":                plain,
		"Windows":              "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n") + "\x1a",
		"doubled line ends":    strings.ReplaceAll(strings.Replace(plain, "m\n4", "m<br>4", 1), "\n", "\r\r\n"),
		"blanks":               "\n\n" + strings.ReplaceAll(plain, "\n", " \n"),
		"no blank lines":       strings.ReplaceAll(plain, "\n\n", "\n"),
		"no numbers":           "0:00:01.5-->0:00:02\nRoom\n42\n\n01:03.00 --> 01:04.00\nYes",
		"out of order, joined": plain[40:] + "\n\ufeff" + plain[:40],
		"a gap in a cue":       strings.Replace(plain, "Room", "\n\nRoom", 1),
		"vtt":                  "WEBVTT - a title\nKind: captions\n\n00:01.500 --> 00:02.000\n \nRoom<br>42\n\nNOTE x\n\nb\n01:03.000 --> 01:04.000\nYes",
	} {
		read, err := transcript.ReadSubtitles(strings.NewReader(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var got strings.Builder
		for _, s := range read.Segments {
			fmt.Fprintf(&got, "%g-%g%s;", s.Start, s.End, s.Text)
		}
		if want := "1.5-2 Room\n42;63-64 Yes;"; got.String() != want || transcript.SubtitleFormat(strings.TrimPrefix(text, "\ufeff")) == "" {
			t.Errorf("%s: got %q, want %q", name, got.String(), want)
		}
	}
}

func TestDamagedSubtitlesAreRefusedByLine(t *testing.T) {
	const first = "1\n00:00:01,000 --> 00:00:02,000\nOne\n\n"
	for text, want := range map[string]string{
		"":                    "no subtitles",
		"A title\n\n" + first: "line 1: want a cue",
		first + "2\n":         "line 5: want a cue",
		first + "2\nTwo\n":    "line 5: want a cue",
		first + "2\n00:00:03,000 -> 00:00:04,000\nTwo":     "line 6: want times",
		first + "2\n00:00:03,000 --> 00:0":                 "line 6: the cue ends",
		first + "2\n00:00:03:10 --> 00:00:04:10\nTwo":      "line 6: want times",
		first + "2\n-00:00:03,000 --> 00:00:04,000\nTwo":   "line 6: want times",
		first + "2\n00:00:03,000 --> 00:00:04,000 Two":     "line 6: want times",
		first + "2\n00:00:63,000 --> 00:01:04,000\nTwo":    "over 59",
		first + "2\n00:00:03,000 --> 9999:00:04,000\nTwo":  "1000 hours",
		strings.Repeat("0:01 --> 0:02\n", 200_001) + first: "limit for subtitles",
	} {
		if _, err := transcript.ReadSubtitles(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.90q: got %v, want %q", text, err, want)
		}
	}
}

func TestOlderEncodings(t *testing.T) {
	for name, text := range map[string]string{
		"windows-1252": "Le bac part à midi, et personne ne prend le pont. C’est déjà l’été, et les enfants sont à la plage.",
		"windows-1250": "Prom odpływa w południe i nikt nie idzie przez most. Dzieci są już na plaży, a słońce świeci od rana.",
		"windows-1251": "Паром отходит в полдень, и никто не идёт по мосту. Дети уже на пляже, и солнце светит с самого утра.",
		"shift_jis":    "フェリーは正午に出発します。誰も橋を渡りません。子供たちはもう海辺にいて、朝から日が照っています。",
		"gb18030":      "渡船在中午出发，没有人走那座桥。孩子们已经在海边了，我们从早上就在这里等他们，可是一个也没有来。",
	} {
		encoding, _ := htmlindex.Get(name)
		text = "1\n00:00:01,000 --> 00:00:02,000\n" + text
		data, _ := encoding.NewEncoder().String(text)
		if got, detected, err := transcript.ReadEncoded(strings.NewReader(data), ""); got != text || detected != name {
			t.Errorf("%s: got %q in %q, and %v", name, got, detected, err)
		}
		if got, detected, err := transcript.ReadEncoded(strings.NewReader(data), name); got != text || detected != "" {
			t.Errorf("%s, named: got %q in %q, and %v", name, got, detected, err)
		}
	}
	for _, data := range []string{"\xe6\xf8", "H\x00i\x00", "Le bac part à midi, déjà l’été, et les enfants sont à la plage\xe9"} {
		if got, detected, err := transcript.ReadEncoded(strings.NewReader(data), ""); !errors.Is(err, transcript.ErrEncoding) {
			t.Errorf("%q: got %q in %q, and %v", data, got, detected, err)
		}
	}
}

// FuzzReadSubtitles holds that what is read can be written, and read again with the same cues.
func FuzzReadSubtitles(f *testing.F) {
	f.Add(givenSRT)
	f.Add(givenVTT)
	f.Fuzz(func(t *testing.T, text string) {
		read, err := transcript.ReadSubtitles(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, format := range []transcript.Format{transcript.TXT, transcript.JSON, transcript.ASS, transcript.SRT, transcript.VTT} {
			rewritten(t, text, format, transcript.Options{Highlight: format == transcript.VTT})
		}
		format := transcript.SubtitleFormat(text)
		if format == "" {
			return
		}
		again, err := transcript.ReadSubtitles(strings.NewReader(rewritten(t, text, format, transcript.Options{})))
		if err == nil && len(again.Segments) != len(read.Segments) {
			t.Errorf("%d cues became %d", len(read.Segments), len(again.Segments))
		}
	})
}
