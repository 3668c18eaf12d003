package request

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/whisper/whisper/tokenizer"
)

// styles are prompts that ask for punctuation and capitals, by language. They hold no name or topic
// that could leak into the text. Languages that are written without such marks have none.
var styles = map[string]string{
	"af": "Hallo, en welkom.", "ar": "مرحبا، وأهلا بكم.", "az": "Salam, xoş gəlmisiniz.", "be": "Добры дзень, вітаем вас.",
	"bg": "Здравейте, добре дошли.", "bn": "নমস্কার, স্বাগতম।", "bs": "Dobar dan, dobro došli.", "ca": "Hola, i benvinguts.",
	"cs": "Dobrý den, vítejte.", "cy": "Helo, a chroeso.", "da": "Hej, og velkommen.", "de": "Hallo, und willkommen.",
	"el": "Γεια σας, καλώς ήρθατε.", "en": "Hello, and welcome.", "es": "Hola, y bienvenidos.", "et": "Tere, ja tere tulemast.",
	"eu": "Kaixo, eta ongi etorri.", "fa": "سلام، خوش آمدید.", "fi": "Hei, ja tervetuloa.", "fr": "Bonjour, et bienvenue.",
	"gl": "Ola, e benvidos.", "he": "שלום, וברוכים הבאים.", "hi": "नमस्ते, आपका स्वागत है।", "hr": "Dobar dan, dobro došli.",
	"hu": "Jó napot, üdvözlöm önöket.", "id": "Halo, selamat datang.", "is": "Halló, og velkomin.", "it": "Buongiorno, e benvenuti.",
	"ja": "こんにちは。では、始めましょう。", "kk": "Сәлем, қош келдіңіздер.", "ko": "안녕하세요, 반갑습니다.", "lt": "Labas, sveiki atvykę.",
	"lv": "Labdien, laipni lūdzam.", "mk": "Здраво, добредојдовте.", "mr": "नमस्कार, आपले स्वागत आहे.", "ms": "Helo, selamat datang.",
	"nl": "Hallo, en welkom.", "nn": "Hei, og velkomen.", "no": "Hei, og velkommen.", "pl": "Dzień dobry, witamy.",
	"pt": "Olá, e bem-vindos.", "ro": "Bună ziua, bine ați venit.", "ru": "Здравствуйте, добро пожаловать.", "sk": "Dobrý deň, vitajte.",
	"sl": "Dober dan, dobrodošli.", "sq": "Përshëndetje, mirë se vini.", "sv": "Hej, och välkomna.", "sw": "Habari, karibuni.",
	"ta": "வணக்கம், வரவேற்கிறோம்.", "tl": "Kumusta, maligayang pagdating.", "tr": "Merhaba, hoş geldiniz.", "uk": "Добрий день, ласкаво просимо.",
	"ur": "السلام علیکم، خوش آمدید۔", "vi": "Xin chào, chào mừng các bạn.", "yue": "大家好，我哋而家開始啦。",
	tokenizer.Simplified: "大家好，我们现在开始。", tokenizer.Traditional: "大家好，我們現在開始。",
}

// Writing returns the code of the language that is written for speech in a language, with its script if that is Chinese.
func (c *Checked) Writing(spoken string) string {
	if written := c.Written(spoken); written != "zh" {
		return written
	}
	if slices.Contains(c.tags, tokenizer.Traditional) || !slices.Contains(c.tags, tokenizer.Simplified) && Foreign(c.Prompt, tokenizer.Simplified) {
		return tokenizer.Traditional
	}
	return tokenizer.Simplified
}

// Styled returns the prompt with a sentence after it that sets the style, or nil if there is none or no room for it.
func (c *Checked) Styled(spoken string) []int32 {
	style := c.promptTokens(styles[c.Writing(spoken)])
	if style == nil || c.Unstyled || len(c.PromptTokens)+len(style) > c.PromptRoom() {
		return nil
	}
	return slices.Concat(c.PromptTokens, style)
}

// FirstPrompt returns the prompt for a window's first try. Chinese and Japanese hardly ever
// get punctuation unless they are asked for it, and other languages mostly do.
func (c *Checked) FirstPrompt(spoken string) []int32 {
	if slices.Contains([]string{"ja", "yue", "zh"}, c.Written(spoken)) {
		if styled := c.Styled(spoken); styled != nil {
			return styled
		}
	}
	return c.PromptTokens
}

// Foreign reports whether text has a character that belongs to the other script of Chinese alone, as
// the two standard sets of common characters, GB 2312 and Big5, have it.
func Foreign(text, script string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		if !unicode.Is(unicode.Han, r) {
			return false
		}
		gb, _ := simplifiedchinese.GBK.NewEncoder().String(string(r))
		big5, _ := traditionalchinese.Big5.NewEncoder().String(string(r))
		// Both encodings have grown since, outside these ranges.
		simplified := len(gb) == 2 && gb[0] >= 0xb0 && gb[0] <= 0xf7 && gb[1] >= 0xa1
		traditional := len(big5) == 2 && (big5 >= "\xa4\x40" && big5 <= "\xc6\x7e" || big5 >= "\xc9\x40" && big5 <= "\xf9\xd5")
		return simplified != traditional && simplified == (script == tokenizer.Traditional)
	})
}
