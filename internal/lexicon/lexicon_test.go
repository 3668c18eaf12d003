package lexicon

import (
	"slices"
	"testing"

	"github.com/whisper/whisper/tokenizer"
)

func TestEveryLanguageIsToldFromTwoSentences(t *testing.T) {
	texts := map[string]string{
		"bg": "Влакът закъсня и ние чакахме много дълго на гарата. Не знам какво ще правим, ако това се случи пак.",
		"cs": "Vlak měl zpoždění a my jsme dlouho čekali na nádraží. Nevím, co budeme dělat, když se to stane ještě jednou.",
		"da": "Toget var forsinket, og vi ventede meget længe på stationen. Jeg ved ikke, hvad vi skal gøre, hvis det sker igen.",
		"de": "Der Zug hatte Verspätung, und wir haben lange gewartet. Ich weiß nicht, was wir tun, wenn das wieder passiert.",
		"el": "Το τρένο άργησε και περιμέναμε πολύ στον σταθμό. Δεν ξέρω τι θα κάνουμε αν γίνει ξανά.",
		"en": "The train was late, and we waited for a long time. I don't know what we will do if it happens again.",
		"es": "El tren llegó tarde y esperamos mucho en la estación. No sé qué haremos si eso pasa otra vez.",
		"et": "Rong hilines ja me ootasime jaamas väga kaua. Ma ei tea, mida me teeme, kui see veel kord juhtub.",
		"fi": "Juna oli myöhässä, ja me odotimme asemalla kauan. En tiedä, mitä teemme, jos se tapahtuu vielä kerran.",
		"fr": "Le train était en retard et nous avons longtemps attendu. Je ne sais pas ce que nous ferons si ça recommence.",
		"hr": "Vlak je kasnio i dugo smo čekali na kolodvoru. Ne znam što ćemo ako se to dogodi još jednom, jer nije dobro.",
		"hu": "A vonat késett, és nagyon sokáig vártunk az állomáson. Nem tudom, mit teszünk, ha ez még egyszer megtörténik.",
		"it": "Il treno era in ritardo e abbiamo aspettato molto alla stazione. Non so che cosa faremo se accade ancora.",
		"lt": "Traukinys vėlavo, ir mes labai ilgai laukėme stotyje. Nežinau, ką darysime, kai tai nutiks dar kartą.",
		"lv": "Vilciens kavējās, un mēs ļoti ilgi gaidījām stacijā. Es nezinu, ko darīsim, ja tas notiks vēl reizi.",
		"mt": "Il-ferrovija kienet tard u aħna stennejna ħafna fl-istazzjon. Ma nafx x'se nagħmlu jekk dan jerġa' jiġri.",
		"nl": "De trein was te laat en we hebben lang op het station gewacht. Ik weet niet wat we doen als dat weer gebeurt.",
		"pl": "Pociąg się spóźnił i bardzo długo czekaliśmy na dworcu. Nie wiem, co zrobimy, jeśli to się powtórzy.",
		"pt": "O comboio chegou atrasado e esperámos muito na estação. Não sei o que faremos se isso acontecer mais uma vez.",
		"ro": "Trenul a întârziat și am așteptat foarte mult în gară. Nu știu ce vom face dacă se întâmplă din nou.",
		"ru": "Поезд опоздал, и мы очень долго ждали на вокзале. Я не знаю, что мы будем делать, если это повторится.",
		"sk": "Vlak meškal a my sme veľmi dlho čakali na stanici. Neviem, čo budeme robiť, keď sa to stane ešte raz.",
		"sl": "Vlak je zamujal in zelo dolgo smo čakali na postaji. Ne vem, kaj bomo naredili, če se to zgodi še enkrat.",
		"sv": "Tåget var försenat och vi väntade mycket länge på stationen. Jag vet inte vad vi ska göra om det händer igen.",
		"uk": "Потяг запізнився, і ми дуже довго чекали на вокзалі. Я не знаю, що ми будемо робити, якщо це повториться.",
	}
	codes := tokenizer.ParakeetLanguages()
	for i, code := range codes {
		if odds := Odds(texts[code], codes); odds[i] < 0.9 || Language(texts[code], "en") != code {
			t.Errorf("%s has %.2f, and %s the most", code, odds[i], codes[slices.Index(odds, slices.Max(odds))])
		}
	}
}

func TestAFewWordsKeepTheExpectedLanguage(t *testing.T) {
	for _, c := range [][2]string{{"Okay.", "fr"}, {"In Los Angeles.", "en"}, {"François und Ødegaard.", "de"}, {"N E Z E R E.", "en"}, {"", "sk"}} {
		if got := Language(c[0], c[1]); got != c[1] {
			t.Errorf("%q is taken for %s, not %s", c[0], got, c[1])
		}
	}
}

func TestMixLeavesOutWordsThatBothLanguagesHave(t *testing.T) {
	for _, code := range []string{"pt", "en"} {
		if english, other := Mix("In uma declaração, disse que a casa não era my casa.", code); english != 2 || other != 3 {
			t.Errorf("with %s: %d English words and %d others", code, english, other)
		}
	}
}
