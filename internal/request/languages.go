package request

import (
	"regexp"
	"slices"
	"strings"

	"github.com/whisper/whisper/tokenizer"
)

var addedCode = regexp.MustCompile(`^[a-z]{2,3}$`)

// ParseTag is tokenizer.ParseTag for a model that is not known yet: it lets pass a code that a fine-tune may have added.
func ParseTag(name string) (string, error) {
	tag, err := tokenizer.ParseTag(name)
	if code := strings.ToLower(name); err != nil && addedCode.MatchString(code) {
		return code, nil
	}
	return tag, err
}

// kin are the languages that Whisper takes for one another. A recording never changes from one to another of them.
var kin = []string{
	" sv no nn da is fo ", " es gl ca ", " pt gl ", " fr oc ht br ", " de lb yi ", " nl af ", " ru uk be ", " bg mk ", " cs sk ",
	" hr bs sr sl ", " id ms jw su ", " hi ur pa mr ne sd ", " bn as ", " fa tg ps ", " tr az tk ", " zh yue ", " th lo ",
}

// catchAlls are what Whisper says of an accent or of noise, far more often than they are spoken.
var catchAlls = []string{"cy", "haw", "jw", "la", "mi", "nn", "sn"}

// Likeliest returns the best of the languages that the request allows, and its share of their
// weight. The weights are in the order of the language tokens.
func (c *Checked) Likeliest(weights []float32) (code string, share float64) {
	var total float32
	for i, weight := range weights {
		if c.allows(c.Tokenizer.Language(i)) {
			total += weight
		}
	}
	code, best := c.best(weights, func(string) bool { return true })
	return code, float64(best / total)
}

// Rival returns the likeliest language that a recording may change to from its own, and the
// probability of that. There is none if the request gives the language.
func (c *Checked) Rival(odds []float32, own string) (code string, probability float64) {
	code, best := c.best(odds, func(code string) bool {
		related := func(group string) bool {
			return strings.Contains(group, " "+own+" ") && strings.Contains(group, " "+code+" ")
		}
		return code != own && (len(c.Languages) > 0 || !slices.Contains(catchAlls, code) && !slices.ContainsFunc(kin, related))
	})
	return code, float64(best)
}

func (c *Checked) allows(code string) bool {
	return len(c.Languages) == 0 || slices.Contains(c.Languages, code)
}

func (c *Checked) best(weights []float32, wanted func(code string) bool) (code string, best float32) {
	for i, weight := range weights {
		if language := c.Tokenizer.Language(i); (code == "" || weight > best) && c.allows(language) && wanted(language) {
			code, best = language, weight
		}
	}
	return code, best
}
