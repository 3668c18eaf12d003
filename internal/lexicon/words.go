package lexicon

const latin, cyrillic = "abcdefghijklmnopqrstuvwxyz", "абвгдежзийклмнопрстуфхцчшщьюя"

// languages has each one's letters, and the words that are commonest in its speech.
var languages = map[string]struct{ letters, words string }{
	"bg": {cyrillic + "ъѝ", "и на да е в се не за от с че по са си ще това като но аз ти той тя ние те го ми му ли какво как има няма беше много така към или този тази които който която може само още във със до ако съм сме благодаря здравейте"},
	"cs": {latin + "áčďéěíňóřšťúůýž", "a se na je že v to s z do o i ale jak tak jsem jsme jsou byl byla bylo co k po pro za by si už jako když nebo který která které ještě také jen není já ty on ten mi jeho ve od při protože tady ano ne děkuji dobrý"},
	"da": {latin + "æøåé", "og i at det er en til på af den for med som ikke der har de et jeg du vi han hun var så men om kan skal fra hvad hvor også noget meget eller efter nu mig dig sig være blev bliver havde her når op ud jo ja nej tak hej"},
	"de": {latin + "äöüß", "der die das und ist in zu den nicht von sie es ich mit ein eine auf für dem des sich auch dass wir er aber als an im wie so war sind wird werden hat haben was oder wenn noch nur aus bei nach um man kann einen einer du mir da dann ja nein danke hallo bitte"},
	"el": {"αβγδεζηθικλμνξοπρσςτυφχψωάέήίόύώϊϋΐΰ", "και το να η ο του της την με που για είναι δεν θα τα από σε στο των οι ναι όχι"},
	"en": {latin, "the and of to a in is that it i you was for he she we they with on as at this but not be are have had has his her from or by an which what there were would will can so if my me your their them been do no all one when who about just like know it's i'm don't that's yes yeah um uh okay thanks thank hello"},
	"es": {latin + "áéíñóúü", "de la que el en y a los las se del un una por con no es para al lo como más pero su sus le me mi yo está son muy ya también este esta eso hay fue era ha han cuando porque sin sobre todo qué si o ser tiene sí gracias hola bueno"},
	"et": {latin + "äõöüšž", "ja on ei et see ta kui ka oli ma mis aga siis nii oma või kes seda mida me sa nad ole veel kas väga selle ning juba nagu kõik mina tema meie kus ainult sest pärast olen siin nüüd üks jah aitäh tere"},
	"fi": {latin + "äöå", "ja on ei että se hän oli ovat kun mutta niin myös kuin tai joka jos sen ole mitä tämä minä sinä me he ne vain nyt sitten jo kanssa voi olla olen siitä sitä koska vielä hyvin kaikki mukaan jotka mä kyllä joo kiitos hei"},
	"fr": {latin + "àâçèéêëîïôùûœ", "de la le et les des en un une du est que qui à dans pour pas au aux sur ce il elle ils je tu nous vous on ne se avec par plus mais ou son sa ses leur leurs sont a été être cette comme tout très donc ça y c'est qu'il d'un d'une j'ai n'est était alors oui non merci bonjour"},
	"hr": {latin + "čćđšž", "i je u da se na za su od a s sa ne to što koji koja koje će bi ali kao ili iz o sam smo bio bila bilo nije ja ti mi on kako samo još već ima može kada jer sve ovo tako vrlo biti po do hvala dobro"},
	"hu": {latin + "áéíóöőúüű", "a az és hogy nem is egy van de meg ez volt csak már mint ha vagy még el azt én te mi ő nagyon kell lehet akkor most itt ott mert amely aki ami pedig után minden nincs vannak ezt így úgy igen köszönöm jó"},
	"it": {latin + "àèéìòù", "di e il la che è in a un una per non del della le i si con da al sono ma come più lo gli dei delle nel nella anche ha ho hanno questo questa mi ci se io era molto perché cosa alla essere quando tutto c'è sì no grazie ciao"},
	"lt": {latin + "ąčęėįšųūž", "ir kad yra į su tai o bet iš buvo kaip ne ar aš tu jis ji mes jie apie taip nuo dėl labai tik dar jau kas kai čia savo jo jos gali nes po per prie arba kuris kurie būti nėra ačiū labas"},
	"lv": {latin + "āčēģīķļņšūž", "un ir ka ar no uz par kas bet es tu viņš viņa mēs jūs tas tā to arī kā vai nav bija lai ja pēc ļoti tikai vēl jau kad šis šo tad var pie līdz jo būt savu kur jā nē paldies labdien"},
	"mt": {latin + "ċġħżàèìòù", "li u ta ma fuq minn biex dan din dawn kien kienet hija huwa jew għal kif ukoll meta imma mhux hemm bħala qed se jien aħna huma kull ħafna wara fejn jekk għandu iżda lill tal il fil iva le grazzi"},
	"nl": {latin + "éëïèö", "de het een en van in is dat op te ik je niet die zijn met voor er aan ook als maar om hij ze we was dan of bij naar uit nog wat heeft hebben wordt worden door dit deze wel zo kan geen heel ja nee dank hallo"},
	"pl": {latin + "ąćęłńóśźż", "i w nie na się z to że do jest o a jak ale po co tak za od przez dla czy już tylko są był była było jego ja ty my mnie mi ten tego tym który która które może bardzo jeszcze też oraz kiedy bo jestem dziękuję dzień"},
	"pt": {latin + "áàâãçéêíóôõú", "de a o que e do da em um uma para é com não os as no na dos das por mais se como mas ao ele ela elas eu você foi são está seu sua ou muito também já isso tem pelo pela nos quando ser então há sim obrigado olá"},
	"ro": {latin + "ăâîșțşţ", "și de în a la cu nu o să un pe că este care din se ce mai pentru am au al ca dar sau fost sunt eu el ea noi lui acest această foarte când dacă după prin fi are e cum unei unui da mulțumesc bună"},
	"ru": {cyrillic + "ёъыэ", "и в не на я что он она с как это а то по но они мы вы ты к из у за от о так же все было был была его ее для только еще уже если когда или бы меня мне есть очень который чтобы нет да спасибо привет"},
	"sk": {latin + "áäčďéíĺľňóôŕšťúýž", "a sa na je že v to s z do o aj ale ako tak som sme sú bol bola bolo čo k po pre za by si už keď alebo ktorý ktorá ktoré ešte tiež len nie ja ty on ten mi jeho vo od pri pretože veľmi áno ďakujem dobrý"},
	"sl": {latin + "čšž", "in je v da se na za so ki pa z s ne to tudi bi bo kot ali iz o sem smo bil bila bilo ni jaz ti mi on kako samo še že ima lahko ko ker vse tako zelo kaj po od do če ampak zdaj ja hvala"},
	"sv": {latin + "åäöé", "och i att det är en som på av för med till den inte har de ett jag du vi han hon var så men om kan ska från vad också något mycket eller efter nu mig dig sig vara blev blir hade här när upp ut ju ja nej tack hej"},
	"uk": {cyrillic + "ґєії", "і в у не на що я він вона з як це а та до але вони ми ви ти із за від про так же все було був була його її для тільки ще вже якщо коли або б мене мені є дуже який щоб й ні дякую привіт"},
}
