package transcript

import (
	"cmp"
	"strings"
	"sync"
)

// A role is what a word does in a sentence, as far as breaks care. A word may have several.
type role uint8

const (
	article      role = 1 << iota
	abbreviation      // of a title: its full stop ends no sentence
	title             // spelled out
	leading           // a possessive, subject pronoun or auxiliary, which leads into the next word
	preposition
	conjunction
)

// A grammar gives the roles of a language's function words, in lower case.
type grammar map[string]role

// grammarOf returns the grammar for a language code, or English if there is no code. A language
// that is not listed gets an empty one: its breaks follow punctuation, names and pauses alone.
func grammarOf(language string) grammar { return grammars()[cmp.Or(language, "en")] }

var grammars = sync.OnceValue(func() map[string]grammar {
	all := map[string]grammar{}
	for language, lists := range functionWords {
		all[language] = grammar{}
		for role, words := range lists {
			for word := range strings.FieldsSeq(words) {
				all[language][word] |= role
			}
		}
	}
	return all
})

var functionWords = map[string]map[role]string{
	"en": {
		article:      "a an the",
		abbreviation: "mr mrs ms dr prof st mt lt col gen capt sgt cmdr rev sen gov vs",
		title:        "miss mister sir lady lord doctor professor president senator captain colonel commander lieutenant general saint",
		leading: "my your his its our their every these those i we he she they i'm we're they're i've we've i'll we'll " +
			"am is are was were has have had will would shall should can could may might must very",
		preposition: "about above across after against along among around at before behind below beneath beside between " +
			"beyond by during for from in inside into like near of on onto over through to toward towards under upon with within without",
		conjunction: "and but or nor so yet because although though while whereas if unless until when whenever where " +
			"whether since as than that which who whom whose what how why",
	},
	"de": {
		article:      "der die das den dem des ein eine einen einem einer eines",
		abbreviation: "dr prof hr fr st nr",
		title:        "herr herrn frau",
		leading:      "mein meine dein deine seine ihre unser unsere kein keine sehr",
		preposition:  "an am auf aus bei beim durch für gegen hinter in im ins mit nach neben ohne seit über um unter von vom vor zu zum zur zwischen",
		conjunction:  "und oder aber denn sondern dass weil wenn als ob obwohl während damit wie",
	},
	"es": {
		article:      "el la los las un una unos unas al del",
		abbreviation: "sr sra srta dr dra prof",
		title:        "señor señora don doña san santa",
		leading:      "mi mis tu tus su sus nuestro nuestra se me te le les no muy",
		preposition:  "a al ante con contra de del desde durante en entre hacia hasta para por según sin sobre tras",
		conjunction:  "y e o u ni pero sino que porque aunque cuando donde como si mientras",
	},
	"fr": {
		article:      "le la les un une des du au aux",
		abbreviation: "mme mlle dr pr st ste",
		title:        "monsieur madame mademoiselle",
		leading:      "mon ma mes ton ta tes son sa ses notre nos votre vos leurs ce cet cette ces je tu il ils on ne se très",
		preposition:  "à au aux après avant avec chez contre dans de depuis du en entre par pendant pour sans sous sur vers",
		conjunction:  "et ou mais donc car ni que qui dont où quand lorsque comme si parce puisque",
	},
	"it": {
		article:      "il lo la i gli le un uno una del della dei delle al alla nel nella",
		abbreviation: "sig dott prof avv ing",
		title:        "signor signora san santa",
		leading:      "mio mia suo sua nostro nostra si non molto",
		preposition:  "a al alla con da del della di fra in nel nella per senza su tra verso",
		conjunction:  "e ed o ma però che perché quando dove come se mentre",
	},
	"nl": {
		article:      "de het een",
		abbreviation: "dhr mevr dr prof mr",
		title:        "meneer mevrouw",
		leading:      "mijn jouw onze hun geen",
		preposition:  "aan bij door in met na naar om onder op over tegen tot tussen uit van voor zonder",
		conjunction:  "en of maar want dus dat omdat als toen terwijl hoewel",
	},
	"pt": {
		article:      "o a os as um uma uns umas do da dos das ao na nas no nos",
		abbreviation: "sr sra dr dra prof",
		title:        "senhor senhora dona são santa",
		leading:      "meu minha seu sua seus suas nosso nossa não muito",
		preposition:  "à ao até com contra da de desde do em entre na no para pela pelo por sem sob sobre",
		conjunction:  "e ou mas nem que porque quando onde como se embora enquanto",
	},
	"ru": {
		abbreviation: "ул проф",
		title:        "господин госпожа",
		leading:      "не ни мой моя наш наша очень",
		preposition:  "без в во для до за из к ко между на над о об от перед по под при про с со у через",
		conjunction:  "и а но или что чтобы если когда где как хотя потому который которая которые",
	},
	"sv": {
		article:      "en ett",
		abbreviation: "dr prof",
		title:        "herr fru",
		leading:      "min mitt din ditt sin sitt vår vårt",
		preposition:  "av efter från för genom hos i med mellan mot om på till under utan vid över",
		conjunction:  "och eller men att som när eftersom medan",
	},
}
