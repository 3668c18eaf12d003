package tokenizer

import (
	"fmt"
	"slices"
	"strings"
)

// The sizes of Whisper's three vocabularies.
const (
	englishSize      = 51864
	multilingualSize = 51865
	cantoneseSize    = 51866 // large-v3 and turbo
)

// timeTokens is how many times there are: 0 to 30 s in steps of 0.02 s.
const timeTokens = 1501

// Special holds the ids of the tokens that steer decoding. Text comes before End.
type Special struct {
	// Size is the number of tokens in all.
	Size int32
	// Blank is the text token for one space.
	Blank int32
	// End and Start close and open a transcript.
	End, Start int32
	// The Languages language tokens run from FirstLanguage on.
	FirstLanguage, Languages int32
	Translate, Transcribe    int32
	// StartOfLM was used in training only. Previous opens a prompt.
	StartOfLM, Previous int32
	NoSpeech, NoTimes   int32
	// FirstTime stands for 0 s, and each later token for 0.02 s more.
	FirstTime int32
}

// SpecialFor returns the special tokens of a model with size tokens in all.
func SpecialFor(size int) (Special, error) {
	if size < englishSize || size > cantoneseSize {
		return Special{}, fmt.Errorf("the model has %d tokens, where Whisper has %d, %d or %d",
			size, englishSize, multilingualSize, cantoneseSize)
	}
	end := int32(50257)
	if size == englishSize {
		end--
	}
	firstTime := int32(size - timeTokens)
	s := Special{
		Size: int32(size), Blank: 220, End: end, Start: end + 1, FirstLanguage: end + 2,
		Translate: firstTime - 6, Transcribe: firstTime - 5, StartOfLM: firstTime - 4,
		Previous: firstTime - 3, NoSpeech: firstTime - 2, NoTimes: firstTime - 1, FirstTime: firstTime,
	}
	s.Languages = s.Translate - s.FirstLanguage
	return s, nil
}

// NonSpeech returns, in order, the tokens that start annotations such as
// "[MUSIC]", "(laughs)" or a speaker's dash.
func (t *Tokenizer) NonSpeech() []int32 { return slices.Clone(t.nonSpeech()) }

func (t *Tokenizer) findNonSpeech() []int32 {
	const (
		// Marks are banned where they are a token of their own.
		marks = `" # ( ) * + / : ; < = > @ [ \ ] ^ _ { | } ~ 「 」 『 』 ` + "` " +
			`<< >> <<< >>> -- --- -( -[ (' (" (( )) ((( ))) [[ ]] {{ }} ♪♪ ♪♪♪`
		// Notes are banned by their first token, which only other symbols share.
		notes = "♩ ♪ ♫ ♬ ♭ ♮ ♯"
	)
	ids := []int32{t.Encode(" -")[0], t.Encode(" '")[0]}
	for _, space := range []string{"", " "} {
		for mark := range strings.FieldsSeq(marks) {
			if tokens := t.Encode(space + mark); len(tokens) == 1 {
				ids = append(ids, tokens[0])
			}
		}
		for note := range strings.FieldsSeq(notes) {
			ids = append(ids, t.Encode(space + note)[0])
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
