package transcript

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"pgregory.net/rapid"
)

func TestEnglishBreaksAtEveryWidth(t *testing.T) {
	bound := regexp.MustCompile(`\b(?i:a|an|the|Dr\.|Mr\.)$|(Maria|John|F\.|Northern|Survey)$`)
	for width := 28; width <= 60; width++ {
		lines := allLines(layOut(t, Layout{LineWidth: width}, spoken(story, 1, 0.07)))
		expect(t, " "+strings.Join(lines, " "), story)
		for _, line := range lines {
			if len(line) > width || bound.MatchString(line) {
				t.Errorf("width %d: bad line %q", width, line)
			}
		}
	}
}

func TestCuesEndAtPunctuationAndBalance(t *testing.T) {
	cues := layOut(t, Layout{}, spoken(story, 1, 0.07))
	expect(t, strings.Join(cues[0].lines, "|"), "The ferry left the harbour at dawn,")
	expect(t, strings.Join(cues[1].lines, "|"), "and Dr. Maria Okafor stood|on the deck with a flask of tea.")
	expect(t, strings.Join(cues[2].lines, "|"), "She had crossed the strait|a hundred times.")
}

func TestTimes(t *testing.T) {
	first := spoken(" She had crossed the strait a hundred times before.", 1, 3.0/51)
	for _, test := range []struct {
		name      string
		next      float64
		wantedEnd int64
	}{
		{"no pause: two frames", 4, 3916},
		{"a short gap is closed", 4.4, 4316},
		{"a gap too long to close is widened", 4.8, 4300},
		{"the cue stays half a second", 5.2, 4500},
		{"a long pause", 9, 4500},
	} {
		t.Run(test.name, func(t *testing.T) {
			cues := layOut(t, Layout{}, first, spoken(" Never had the water been so still as on that day.", test.next, 0.07))
			expect(t, cues[0].start, 1000)
			expect(t, cues[0].end, test.wantedEnd)
			expect(t, cues[1].start, milliseconds(test.next))
		})
	}
}

func TestShortCueStaysLongEnough(t *testing.T) {
	cues := layOut(t, Layout{}, spoken(" No.", 2, 0.05), spoken(" Yes.", 4, 0.05))
	expect(t, len(cues), 2)
	expect(t, cues[0].start, 2000)
	expect(t, cues[0].end, 2834)
}

func TestLastCueEndsWithTheAudio(t *testing.T) {
	transcript := of(spoken(" That is all for today.", 0, 0.1))
	transcript.Duration = 2.3
	expect(t, parseSRT(t, write(t, transcript, SRT, Options{}))[0].end, 2300)
}

func TestFastSpeechIsKeptAndReported(t *testing.T) {
	var faults []Fault
	options := Options{OnFault: func(fault Fault) { faults = append(faults, fault) }}
	cues := parseSRT(t, write(t, of(spoken(story, 0, 0.03)), SRT, options))
	expect(t, " "+strings.Join(allLines(cues), " "), story)
	var want, got []int
	for i, cue := range cues {
		if duration := cue.end - cue.start; duration < 834 || int64(len(strings.Join(cue.lines, "")))*50 > duration {
			want = append(want, i+1)
		}
	}
	for _, fault := range faults {
		got = append(got, fault.Cue)
	}
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("reported cues %v, want %v", got, want)
	}
}

func TestOtherScripts(t *testing.T) {
	for _, test := range []struct {
		language, text string
		limit          int
		whole          []string
	}{
		{"ja", "昨日の会議では、新しいコンピューターシステムの導入に1,250万円かかると説明されました。「本当に必要ですか？」とちょっと聞いてみたけれど、誰も答えなかった。",
			26, []string{"コンピューターシステム", "1,250万円", "会議", "新しい", "説明されました。", "「本当", "ちょっと", "答えなかった。"}},
		{"zh", "我们昨天在北京开会讨论了新的计划，但是三千五百二十个工人的工资还没有着落。经理说：“增长了3.75%的利润不够用。”",
			32, []string{"三千五百二十个", "3.75%", "我们", "但是", "“增"}},
		{"ko", " 어제 회의에서는 새로운 시스템을 도입하는 데 많은 비용이 든다고 설명했습니다. 아무도 대답하지 않았습니다.",
			32, []string{"설명했습니다.", "시스템을", "도입하는"}},
		{"th", "เมื่อวานนี้พวกเราไปเที่ยวทะเลกับเพื่อนและกินอาหารเย็นที่ร้านเล็กๆใกล้ชายหาดก่อนจะเดินทางกลับบ้านในตอนดึก",
			42, []string{"เมื่อวานนี้", "เพื่อน", "ร้าน", "เล็กๆ", "เดินทาง"}},
		{"ar", " ذَهَبْنا أمس إلى البحر مع الأصدقاء، وتناولنا العشاء في مطعم صغير قرب الشاطئ قبل أن نعود إلى البيت.",
			42, []string{"ذَهَبْنا", "الأصدقاء،"}},
		{"fr", " Il a demandé aux voyageurs fatigués : « Voulez-vous vraiment partir ce soir ? » Personne n'a répondu !",
			42, []string{"fatigués :", "« Voulez-vous", "soir ? »", "répondu !"}},
	} {
		t.Run(test.language, func(t *testing.T) {
			segment := spoken(test.text, 0, 0.12)
			segment.Language = test.language
			lines := allLines(layOut(t, Layout{}, segment))
			expect(t, squeeze(strings.Join(lines, "")), squeeze(test.text))
			for _, line := range lines {
				if uniseg.StringWidth(line) > test.limit || unicode.In(firstRune(line), unicode.M, unicode.Pe, unicode.Pf, unicode.Terminal_Punctuation) {
					t.Errorf("bad line %q", line)
				}
			}
			for _, word := range test.whole {
				if !strings.Contains(strings.Join(lines, "\n"), word) {
					t.Errorf("%q is broken in %q", word, lines)
				}
			}
		})
	}
}

func TestGraphemeAcrossTimedWordsStaysWhole(t *testing.T) {
	segment := Segment{End: 4, Text: "東京か\u3099大阪", Words: []Word{{"東京か", 0, 1, 1, ""}, {"\u3099", 1, 2, 1, ""}, {"大阪", 2, 4, 1, ""}}}
	lines := allLines(layOut(t, Layout{LineWidth: 2}, segment))
	expect(t, strings.Join(lines, "|"), "東|京|か\u3099|大|阪")
}

func squeeze(text string) string { return strings.Join(strings.Fields(oneLine(text)), "") }

var vocabulary = strings.Fields(`the a of and Dr. Smith Anna ferry harbour, still. why? extraordinarily I 3.5 ? « » (so) ` +
	`東京 で は コンピューター 。 」 เมื่อ 한국어 שלום é 👩‍👩‍👧 pneumonoultramicroscopicsilicovolcanoconiosis`)

func drawSegments(t *rapid.T) []Segment {
	steps := rapid.SampledFrom([]float64{0, 0, 0, 0.001, 0.02, 0.1, 0.25, 0.3, 0.4, 0.7, 1.4, 2, 9, -0.3})
	now := 0.0
	next := func() float64 {
		now = max(0, now+steps.Draw(t, "step"))
		return now
	}
	segments := make([]Segment, rapid.IntRange(0, 8).Draw(t, "segments"))
	for i := range segments {
		segment := &segments[i]
		for range rapid.IntRange(1, 25).Draw(t, "words") {
			text := rapid.SampledFrom([]string{" ", " ", ""}).Draw(t, "space") + rapid.SampledFrom(vocabulary).Draw(t, "word")
			segment.Words = append(segment.Words, Word{Text: text, Start: next(), End: next()})
		}
		segment.Start, segment.End, segment.Text = segment.Words[0].Start, now, joinWords(segment.Words)
		segment.Speaker = rapid.SampledFrom([]string{"", "", "@", "@@"}).Draw(t, "speaker")
		if rapid.IntRange(0, 5).Draw(t, "untimed") == 0 {
			segment.Words = nil
		}
	}
	return segments
}

func TestAnyWordsAndTimes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		segments := drawSegments(t)
		layout := Layout{
			LineWidth: rapid.IntRange(1, 60).Draw(t, "width"), LineCount: rapid.IntRange(1, 4).Draw(t, "lines"),
			WordCount: rapid.IntRange(0, 9).Draw(t, "count"), MaxDuration: rapid.Float64Range(0.5, 10).Draw(t, "longest"),
		}
		var out strings.Builder
		writer, err := NewWriter(&out, SRT, Options{Layout: layout})
		for _, segment := range segments {
			if err == nil {
				err = writer.Write(segment)
			}
			if err == nil && rapid.IntRange(0, 3).Draw(t, "flush") == 0 {
				err = writer.Flush()
			}
		}
		if err != nil || writer.Close(Info{}) != nil || !utf8.ValidString(out.String()) {
			t.Fatalf("error %v, output %q", err, out.String())
		}
		cues := parseSRT(t, out.String())
		said := strings.NewReplacer("@@:", "", "@:", "").Replace(strings.Join(allLines(cues), ""))
		if got, want := squeeze(said), squeeze(of(segments...).Text()); got != want {
			t.Fatalf("the cues say %q, want %q", got, want)
		}
		earliest := int64(0)
		for _, cue := range cues {
			if cue.start < earliest || cue.end <= cue.start || cue.end-cue.start > milliseconds(layout.MaxDuration) || len(cue.lines) > layout.LineCount {
				t.Fatalf("bad cue %v, which may start at %d", cue, earliest)
			}
			earliest = cue.end + 84
		}
	})
}

// Speech at an ordinary pace can always meet every rule.
func TestOrdinarySpeechHasNoFault(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var segment Segment
		for _, text := range pieces(story) {
			start := segment.End + rapid.SampledFrom([]float64{0, 0, 0, 0, 0.2, 0.6, 1.1, 3}).Draw(t, "pause")
			segment.End = start + float64(len(text))*rapid.Float64Range(0.06, 0.1).Draw(t, "pace")
			segment.Words = append(segment.Words, Word{Text: text, Start: start, End: segment.End})
		}
		segment.Text = story
		cues := parseSRT(t, write(t, of(segment), SRT, Options{OnFault: func(fault Fault) { t.Fatalf("fault: %v", fault) }}))
		words := segment.Words
		for i, cue := range cues {
			count := len(strings.Fields(strings.Join(cue.lines, " ")))
			if late := cue.start - milliseconds(words[0].Start); late < -leeway || late > leeway {
				t.Fatalf("cue %v starts %d ms from its speech", cue, late)
			}
			for j := 1; j < count; j++ {
				if words[j].Start-words[j-1].End > 1.5 {
					t.Fatalf("cue %v spans a long pause", cue)
				}
			}
			if words = words[count:]; i > 0 && cue.start-cues[i-1].end > 84 && cue.start-cues[i-1].end < flicker-leeway && cues[i-1].end-cues[i-1].start < 7000 {
				t.Fatalf("a short gap before %v is open", cue)
			}
		}
	})
}

func TestCuesStreamInFlatMemory(t *testing.T) {
	var out strings.Builder
	writer, err := NewWriter(&out, SRT, Options{})
	if err != nil {
		t.Fatal(err)
	}
	segment := spoken(story, 0, 0.07)
	for range 100 {
		if err := writer.Write(segment); err != nil {
			t.Fatal(err)
		}
		if held := len(writer.encoder.(*keeper).pending); held > maxPending {
			t.Fatalf("%d words are held back", held)
		}
		segment = segment.shifted(segment.End - segment.Start)
	}
	if err := writer.Write(spoken(" Later.", segment.Start+2, 0.1)); err != nil {
		t.Fatal(err)
	}
	expect(t, " "+strings.Join(allLines(parseSRT(t, out.String())), " "), strings.Repeat(story, 100))
}

func BenchmarkTenHours(b *testing.B) {
	transcript := of()
	for segment := spoken(story, 0, 0.06); segment.End < 36000; segment = segment.shifted(segment.End - segment.Start) {
		transcript.Add(segment)
	}
	for b.Loop() {
		if err := transcript.Write(io.Discard, SRT, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
