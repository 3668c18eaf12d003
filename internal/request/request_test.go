package request_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/whisper/whisper/internal/request"
	"github.com/whisper/whisper/internal/scripted"
	"github.com/whisper/whisper/tokenizer"
)

func TestRefusals(t *testing.T) {
	base, turbo, englishOnly := scripted.Spec(), scripted.Spec(), scripted.Spec()
	base.Name, turbo.Name, englishOnly.Name, turbo.Shape.EncoderLayers = "base", "turbo", "base.en", 32
	pieces := make([]string, 50256)
	for id := range pieces {
		pieces[id] = base.Tokenizer.Piece(int32(id))
	}
	var err error
	if englishOnly.Tokenizer, err = tokenizer.New(pieces, 51864); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		model   request.Model
		request request.Request
		want    string
	}{
		{turbo, request.Request{Translate: true}, "turbo was not trained to translate: use small, medium or large-v3"},
		{englishOnly, request.Request{Translate: true}, "base.en was not trained to translate"},
		{englishOnly, request.Request{Languages: []string{"de"}}, "base.en knows only English"},
		{base, request.Request{Languages: []string{"en", "yue"}}, "use turbo or large-v3"},
		{base, request.Request{Languages: []string{"xx"}}, `"xx"`},
		{base, request.Request{Sequential: &request.Sequential{}, Multilingual: true}, "cannot be multilingual"},
		{base, request.Request{BeamSize: 17}, "beam size 17"},
		{base, request.Request{BestOf: -1}, "best-of -1"},
		{base, request.Request{BeamSize: 2, Patience: 0.1}, "patience 0.1"},
		{base, request.Request{LengthPenalty: new(1.5)}, "length penalty 1.5"},
		{base, request.Request{Temperatures: []float64{0, math.NaN()}}, "temperature NaN"},
		{base, request.Request{LogProbThreshold: new(math.NaN())}, "not a number"},
		{base, request.Request{Suppress: []int{51865}}, "token 51865"},
		{base, request.Request{Offset: math.Inf(1)}, "not a time"},
		{base, request.Request{Sequential: &request.Sequential{Clips: []float64{5, 2}}}, "not in order"},
		{base, request.Request{Translate: true, Transcribe: true}, "both"},
		{base, request.Request{Prompt: strings.Repeat("a", 223)}, "the prompt has 224 tokens, and base has room for 223"},
	} {
		if _, err := c.model.Check(c.request); !errors.Is(err, request.ErrInvalid) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a refusal with %q", err, c.want)
		}
	}
}

func TestALanguageThatAFineTuneAddedCanBeNamed(t *testing.T) {
	tuned := scripted.Spec()
	tuned.Tokenizer, tuned.OwnLanguage = tuned.Tokenizer.Extend(nil, []string{"ga", "nb"}), "ga"
	for given, want := range map[string]string{"": "ga", "ga": "ga", "nb": "nb", "German": "de", "auto": ""} {
		if checked, err := tuned.Check(request.Request{Languages: strings.Fields(given)}); err != nil || checked.Language != want {
			t.Errorf("%q does not give %q: %v", given, want, err)
		}
	}
	for given, want := range map[string]string{"GA": "ga", "deu": "deu", "German": "de", "Irish": ""} {
		if got, err := request.ParseTag(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is parsed as %q, %v", given, got, err)
		}
	}
}

func TestAFineTunesOwnLanguageAndTaskAreDefaults(t *testing.T) {
	tuned := scripted.Spec()
	tuned.OwnLanguage, tuned.OwnTranslate, tuned.Shape.EncoderLayers = "de", true, 32
	for _, c := range []struct {
		request   request.Request
		language  string
		translate bool
	}{
		{request.Request{}, "de", true},
		{request.Request{Languages: []string{}}, "de", true},
		{request.Request{Languages: []string{"French"}, Transcribe: true}, "fr", false},
		{request.Request{Languages: []string{"auto"}}, "", true},
		{request.Request{Multilingual: true}, "", true},
	} {
		if got, err := tuned.Check(c.request); err != nil || got.Language != c.language || got.Translate != c.translate {
			t.Errorf("%+v gives %+v and %v", c, got, err)
		}
	}
}

func TestFitPromptKeepsTheEnd(t *testing.T) {
	spec := scripted.Spec()
	for _, prompt := range []string{"short", strings.Repeat("three small words ", 40) + "end", strings.Repeat("会議", 200)} {
		kept := spec.FitPrompt(prompt)
		checked, err := spec.Check(request.Request{Prompt: kept})
		if err != nil || !strings.HasSuffix(prompt, kept) || !utf8.ValidString(kept) || kept != prompt && len(checked.PromptTokens) < 210 {
			t.Errorf("%.20q became %q: %v", prompt, kept, err)
		}
		if before := strings.TrimSuffix(prompt, kept); strings.Contains(before, " ") && !strings.HasSuffix(before, " ") {
			t.Errorf("%.20q starts inside a word", kept)
		}
	}
}

func TestChineseHasOneScript(t *testing.T) {
	for _, c := range []struct {
		language, prompt, want string
	}{
		{"zh", "", "zh-Hans"}, {"zh-CN", "", "zh-Hans"}, {"zh_TW.UTF-8", "", "zh-Hant"}, {"ZH-hant-HK", "", "zh-Hant"},
		{"zh", "這是會議記錄", "zh-Hant"}, {"zh", "这是会议记录", "zh-Hans"}, {"zh-Hans", "這是會議記錄", "zh-Hans"},
	} {
		checked := scripted.Check(t, request.Request{Languages: []string{c.language}, Prompt: c.prompt})
		style := scripted.Tokenizer().Decode(checked.FirstPrompt("zh")[len(checked.PromptTokens):])
		if got := checked.Writing("zh"); got != c.want || checked.Language != "zh" || style == "" || request.Foreign(style, got) {
			t.Errorf("%+v gives %s, and the style %q", c, got, style)
		}
	}
	for text, want := range map[string][2]bool{"们": {false, true}, "們": {true, false}, "大家 OK": {}, "嘅": {}} {
		if got := [2]bool{request.Foreign(text, "zh-Hans"), request.Foreign(text, "zh-Hant")}; got != want {
			t.Errorf("%s is foreign to the two scripts: %v", text, got)
		}
	}
}

func TestARivalIsNoKinAndNoCatchAll(t *testing.T) {
	odds := make([]float32, 99)
	for i := range odds {
		odds[i] = map[string]float32{"sv": 0.2, "no": 0.4, "cy": 0.3, "de": 0.1}[scripted.Tokenizer().Language(i)]
	}
	for want, languages := range map[string][]string{"de": nil, "no": {"sv", "no"}, "": {"sv"}} {
		if got, _ := scripted.Check(t, request.Request{Languages: languages}).Rival(odds, "sv"); got != want {
			t.Errorf("among %v the rival is %q, want %q", languages, got, want)
		}
	}
}
