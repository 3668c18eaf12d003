package tokenizer

import (
	"fmt"
	"slices"
	"strings"
)

// Language is a language that Whisper knows.
type Language struct {
	// Code is Whisper's short name for it, such as "en", and Name is "English".
	Code, Name string
}

// languages is in the order of the tokens. Only large-v3 and turbo have the last.
var languages = []Language{
	{"en", "English"}, {"zh", "Chinese"}, {"de", "German"}, {"es", "Spanish"}, {"ru", "Russian"},
	{"ko", "Korean"}, {"fr", "French"}, {"ja", "Japanese"}, {"pt", "Portuguese"}, {"tr", "Turkish"},
	{"pl", "Polish"}, {"ca", "Catalan"}, {"nl", "Dutch"}, {"ar", "Arabic"}, {"sv", "Swedish"},
	{"it", "Italian"}, {"id", "Indonesian"}, {"hi", "Hindi"}, {"fi", "Finnish"}, {"vi", "Vietnamese"},
	{"he", "Hebrew"}, {"uk", "Ukrainian"}, {"el", "Greek"}, {"ms", "Malay"}, {"cs", "Czech"},
	{"ro", "Romanian"}, {"da", "Danish"}, {"hu", "Hungarian"}, {"ta", "Tamil"}, {"no", "Norwegian"},
	{"th", "Thai"}, {"ur", "Urdu"}, {"hr", "Croatian"}, {"bg", "Bulgarian"}, {"lt", "Lithuanian"},
	{"la", "Latin"}, {"mi", "Maori"}, {"ml", "Malayalam"}, {"cy", "Welsh"}, {"sk", "Slovak"},
	{"te", "Telugu"}, {"fa", "Persian"}, {"lv", "Latvian"}, {"bn", "Bengali"}, {"sr", "Serbian"},
	{"az", "Azerbaijani"}, {"sl", "Slovenian"}, {"kn", "Kannada"}, {"et", "Estonian"}, {"mk", "Macedonian"},
	{"br", "Breton"}, {"eu", "Basque"}, {"is", "Icelandic"}, {"hy", "Armenian"}, {"ne", "Nepali"},
	{"mn", "Mongolian"}, {"bs", "Bosnian"}, {"kk", "Kazakh"}, {"sq", "Albanian"}, {"sw", "Swahili"},
	{"gl", "Galician"}, {"mr", "Marathi"}, {"pa", "Punjabi"}, {"si", "Sinhala"}, {"km", "Khmer"},
	{"sn", "Shona"}, {"yo", "Yoruba"}, {"so", "Somali"}, {"af", "Afrikaans"}, {"oc", "Occitan"},
	{"ka", "Georgian"}, {"be", "Belarusian"}, {"tg", "Tajik"}, {"sd", "Sindhi"}, {"gu", "Gujarati"},
	{"am", "Amharic"}, {"yi", "Yiddish"}, {"lo", "Lao"}, {"uz", "Uzbek"}, {"fo", "Faroese"},
	{"ht", "Haitian Creole"}, {"ps", "Pashto"}, {"tk", "Turkmen"}, {"nn", "Nynorsk"}, {"mt", "Maltese"},
	{"sa", "Sanskrit"}, {"lb", "Luxembourgish"}, {"my", "Myanmar"}, {"bo", "Tibetan"}, {"tl", "Tagalog"},
	{"mg", "Malagasy"}, {"as", "Assamese"}, {"tt", "Tatar"}, {"haw", "Hawaiian"}, {"ln", "Lingala"},
	{"ha", "Hausa"}, {"ba", "Bashkir"}, {"jw", "Javanese"}, {"su", "Sundanese"}, {"yue", "Cantonese"},
}

// aliases holds the other names that openai/whisper takes, and the ISO 639 codes
// that differ from Whisper's.
var aliases = map[string]string{
	"burmese": "my", "castilian": "es", "flemish": "nl", "haitian": "ht", "letzeburgesch": "lb",
	"mandarin": "zh", "moldavian": "ro", "moldovan": "ro", "panjabi": "pa", "pushto": "ps",
	"sinhalese": "si", "valencian": "ca", "fil": "tl", "iw": "he", "jv": "jw", "nb": "no",
}

// Languages returns every language, in the order of their tokens.
func Languages() []Language { return slices.Clone(languages) }

// ParseLanguage returns the code of a language that is given by its code, by its
// English name or as a locale such as "pt-BR", in any case.
func ParseLanguage(name string) (string, error) {
	key := strings.ToLower(strings.TrimSpace(name))
	if i := strings.IndexAny(key, "-_"); i >= 0 {
		key = key[:i]
	}
	if code, ok := aliases[key]; ok {
		return code, nil
	}
	for _, language := range languages {
		if key == language.Code || strings.EqualFold(key, language.Name) {
			return language.Code, nil
		}
	}
	return "", fmt.Errorf("unknown language %q: give a code such as de, or a name such as German", name)
}

// The scripts of Chinese, as ParseTag gives them.
const (
	Simplified  = "zh-Hans"
	Traditional = "zh-Hant"
)

// ParseTag is ParseLanguage, except that Chinese keeps the script that its locale names or implies.
func ParseTag(name string) (string, error) {
	code, err := ParseLanguage(name)
	parts := strings.FieldsFunc(strings.ToLower(strings.TrimSpace(name)), func(r rune) bool { return strings.ContainsRune("-_.", r) })
	if code != "zh" || len(parts) < 2 {
		return code, err
	}
	switch parts[1] {
	case "hans", "cn", "sg", "my":
		return Simplified, nil
	case "hant", "tw", "hk", "mo":
		return Traditional, nil
	}
	return "", fmt.Errorf("unknown form of Chinese %q: give %s or %s", name, Simplified, Traditional)
}

// LanguageToken returns the token for a language's code, if the model has one.
func (t *Tokenizer) LanguageToken(code string) (id int32, ok bool) {
	index := slices.IndexFunc(t.languages, func(l Language) bool { return l.Code == code })
	if index < 0 {
		return 0, false
	}
	return t.special.FirstLanguage + int32(index), true
}

// Language returns the code of the token FirstLanguage+index, or "" if that is no language.
func (t *Tokenizer) Language(index int) string {
	if index < 0 || index >= int(t.special.Languages) {
		return ""
	}
	return t.languages[index].Code
}
