package transcript

import (
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/whisper/whisper/internal/testenv"
)

func sample() *Transcript {
	return &Transcript{
		Info: Info{Language: "en", Model: "tiny", Duration: 3610},
		Segments: []Segment{
			{Start: 1, End: 2, Text: " Hello, you.", Tokens: []int{7}, Words: []Word{{" Hello,", 1, 1.4, 0.5, ""}, {" you.", 1.5, 2, 1, ""}}},
			{ID: 1, Start: 3600, End: 3602, Text: " Bye.", Tokens: []int{8}, Doubtful: "faint"},
		},
		Discarded: []Segment{{Start: 9, End: 10, Text: " Thanks!", Tokens: []int{9}, Discarded: "no speech"}},
	}
}

func TestFormats(t *testing.T) {
	for _, test := range []struct {
		format  Format
		options Options
		want    string
	}{
		{TXT, Options{}, "Hello, you.\n\nBye.\n"},
		{TXT, Options{BySegment: true}, "Hello, you.\nBye.\n"},
		{MD, Options{Times: true}, "[00:00:01] Hello, you.\n\n[01:00:00] [doubtful: Bye.]\n"},
		{TSV, Options{}, "start\tend\ttext\n1000\t2000\tHello, you.\n3600000\t3602000\tBye.\n"},
		{CSV, Options{Offset: -1.5}, "start,end,text,speaker,doubtful\n0,500,\"Hello, you.\",,\n3598500,3600500,Bye.,,faint\n"},
		{SRT, Options{}, "1\n00:00:01,000 --> 00:00:02,500\nHello, you.\n\n2\n01:00:00,000 --> 01:00:02,500\nBye.\n\n"},
		{SRT, Options{BySegment: true}, "1\n00:00:01,000 --> 00:00:02,000\nHello, you.\n\n2\n01:00:00,000 --> 01:00:02,000\nBye.\n\n"},
		{VTT, Options{Highlight: true}, "WEBVTT\n\n00:01.000 --> 00:01.500\n<u>Hello,</u> you.\n\n" +
			"00:01.500 --> 00:02.500\nHello, <u>you.</u>\n\n01:00:00.000 --> 01:00:02.500\n<u>Bye.</u>\n\n"},
	} {
		expect(t, write(t, sample(), test.format, test.options), test.want)
	}
	_, events, _ := strings.Cut(write(t, sample(), ASS, Options{}), "Effect, Text\n")
	expect(t, events, `Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\k50}Hello, {\k100}you.`+"\n"+
		`Dialogue: 0,1:00:00.00,1:00:02.50,Default,,0,0,0,,{\k250}Bye.`+"\n")
}

func TestNoSpeech(t *testing.T) {
	for format, want := range map[Format]string{
		TXT: "", SRT: "", VTT: "WEBVTT\n\n", TSV: "start\tend\ttext\n",
		JSON: `{"version":1,"segments":[` + "\n" + `],"text":"","language":"","model":"","duration":0}` + "\n",
	} {
		expect(t, write(t, of(), format, Options{}), want)
	}
}

func TestTextStaysText(t *testing.T) {
	transcript := of(spoken(`=1 --> <i> &lt; {\an8} \N *`, 0, 0.1))
	for format, want := range map[Format]string{
		SRT: `=1 --·> <·i> &·lt; {·\·an8} \·N *`,
		VTT: `=1 --&gt; &lt;i&gt; &amp;lt; {\an8} \N *`,
		ASS: `\{\·an8\} {\k30}\·N`,
		TSV: "\t'=1 -->",
		CSV: `,'=1 -->`,
		MD:  `\=1 --\> \<i\> \&lt; {\\an8} \\N \*`,
	} {
		if got := strings.ReplaceAll(write(t, transcript, format, Options{}), wordJoiner, "·"); !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", format, got, want)
		}
	}
}

func TestControlsAndBrokenUTF8(t *testing.T) {
	segment := spoken(" one\n\n2\ttwo\x1b \xe3\x81 three\x00", 0, 0.2)
	segment.Speaker = "A\nB\xff"
	for _, format := range Formats() {
		got := write(t, of(segment), format, Options{})
		if !utf8.ValidString(got) || strings.ContainsAny(got, "\x00\x1b") || strings.Contains(got, "one\n\n") || format != RTTM && !strings.Contains(got, "three") {
			t.Errorf("%s: %q", format, got)
		}
	}
}

func TestParagraphs(t *testing.T) {
	var segments []Segment
	for i := range 30 {
		segments = append(segments, spoken(" This sentence has forty characters too.", 4*float64(i), 0.1))
	}
	paragraphs := strings.Split(write(t, of(segments...), TXT, Options{}), "\n\n")
	expect(t, len(paragraphs), 2)
	expect(t, strings.Count(paragraphs[0], "."), 18)

	got := write(t, of(spoken("It was", 0, 0.1), spoken("late.", 3, 0.1), spoken("晴れ。", 6, 0.1), spoken("雨。", 6.5, 0.1)), TXT, Options{})
	expect(t, got, "It was late.\n\n晴れ。雨。\n")
}

func TestMerge(t *testing.T) {
	left := &Transcript{Info: Info{"en", "tiny", 9}, Segments: []Segment{spoken(" First this, then that.", 0, 0.2), spoken(" Good.", 7, 0.1)}}
	right := &Transcript{Info: Info{"en", "tiny", 9}, Segments: []Segment{spoken(" Yes.", 2.3, 0.1)}}
	merged := Merge(left, right)
	expect(t, merged.Info, left.Info)
	expect(t, write(t, merged, MD, Options{}), "**Speaker 1:** First this,\n\n**Speaker 2:** Yes.\n\n**Speaker 1:** then that.\n\n**Speaker 1:** Good.\n")
	expect(t, strings.Split(write(t, merged, CSV, Options{}), "\n")[2], "2300,2800,Yes.,Speaker 2,")
	lines := allLines(parseSRT(t, write(t, merged, SRT, Options{})))
	expect(t, strings.Join(lines, "|"), "Speaker 1: First this,|Speaker 2: Yes.|Speaker 1: then that.|Good.")
}

func TestSpeakersWhoTalkAtOnceAreShownInTurn(t *testing.T) {
	const first, second = "The ferry leaves the harbour at dawn.", "I thought that it left at nine."
	merged := Merge(of(spoken(first, 1, 0.1)), of(spoken(second, 1.3, 0.1), spoken(" Well then.", 20, 0.1)))
	cues := parseSRT(t, write(t, merged, SRT, Options{OnFault: func(fault Fault) { t.Errorf("fault: %v", fault) }}))
	expect(t, strings.Join(allLines(cues), " "), "Speaker 1: "+first+" Speaker 2: "+second+" Well then.")
	expect(t, cues[1].start, 4700)
	expect(t, cues[2].start, 20000)
}

func TestBadOptions(t *testing.T) {
	for _, options := range []Options{
		{Layout: Layout{LineWidth: -1}}, {Layout: Layout{LineCount: 11}}, {Layout: Layout{MinDuration: 3, MaxDuration: 2}},
		{Layout: Layout{FrameRate: math.NaN()}}, {Offset: math.Inf(1)}, {Replacements: []Replacement{{}}},
	} {
		if _, err := NewWriter(io.Discard, SRT, options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestWriteErrorIsReported(t *testing.T) {
	reader, closed := io.Pipe()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	for _, format := range Formats() {
		transcript := sample()
		transcript.Turns = []Turn{{1, 2, "Anna"}}
		if err := transcript.Write(closed, format, Options{}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestFFmpegReadsTheSameCues(t *testing.T) {
	ffmpeg := testenv.Program(t, "ffmpeg")
	transcript := of(spoken(story, 1, 0.07), spoken(" Is 1 < 2 & <b>bold</b> --> so?", 40, 0.1), spoken("今日はとても天気がいいので、公園へ行きました。", 3700, 0.2))
	want := parseSRT(t, strings.ReplaceAll(write(t, transcript, SRT, Options{}), wordJoiner, ""))
	for _, format := range []Format{SRT, VTT, ASS} {
		path := filepath.Join(t.TempDir(), "cues."+string(format))
		if err := os.WriteFile(path, []byte(write(t, transcript, format, Options{})), 0o600); err != nil {
			t.Fatal(err)
		}
		out, err := exec.CommandContext(t.Context(), ffmpeg, "-v", "error", "-i", path, "-c:s", "text", "-f", "srt", "-").Output()
		if err != nil {
			t.Fatalf("%s: %v", format, err)
		}
		got := parseSRT(t, strings.NewReplacer("\r", "", wordJoiner, "").Replace(string(out)))
		same := func(a, b shown) bool {
			return a.start/10 == b.start/10 && a.end/10 == b.end/10 && slices.Equal(a.lines, b.lines)
		}
		if !slices.EqualFunc(got, want, same) {
			t.Errorf("%s: ffmpeg read\n%v\nwant\n%v", format, got, want)
		}
	}
}
