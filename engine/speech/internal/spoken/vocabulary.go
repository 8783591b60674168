package spoken

// A vocabulary has a language's words for what espeak-ng skips, or says in English.
type vocabulary struct {
	less, greater, atMost, atLeast, equals, notEqual, about string
	plus, minus, times, divided, over, power                string
	to, degrees, struckOut                                  string
}

// vocabularyOf gives a language that has no vocabulary the English one, as espeak-ng
// does with the signs that a language has no name for.
func vocabularyOf(code string) *vocabulary {
	if words, known := vocabularies[code]; known {
		return words
	}
	return vocabularies["en"]
}

var vocabularies = map[string]*vocabulary{
	"en": {
		"less than", "greater than", "at most", "at least", "equals", "is not equal to", "about",
		"plus", "minus", "times", "divided by", "over", "to the power of",
		"to", "degrees", "crossed out",
	},
	"ca": {
		"menor que", "major que", "com a màxim", "com a mínim", "igual a", "no és igual a", "aproximadament",
		"més", "menys", "per", "dividit per", "sobre", "elevat a",
		"a", "graus", "ratllat",
	},
	"cmn": {
		"小于", "大于", "小于等于", "大于等于", "等于", "不等于", "约",
		"加", "负", "乘", "除以", "除以", "的幂",
		"到", "度", "已删除",
	},
	"cs": {
		"menší než", "větší než", "nejvýše", "nejméně", "rovná se", "nerovná se", "přibližně",
		"plus", "mínus", "krát", "děleno", "lomeno", "na",
		"až", "stupňů", "přeškrtnuto",
	},
	"da": {
		"mindre end", "større end", "højst", "mindst", "er lig med", "er ikke lig med", "cirka",
		"plus", "minus", "gange", "divideret med", "over", "opløftet i",
		"til", "grader", "overstreget",
	},
	"de": {
		"kleiner als", "größer als", "höchstens", "mindestens", "gleich", "ungleich", "etwa",
		"plus", "minus", "mal", "geteilt durch", "durch", "hoch",
		"bis", "Grad", "durchgestrichen",
	},
	"es": {
		"menor que", "mayor que", "como máximo", "como mínimo", "igual a", "distinto de", "aproximadamente",
		"más", "menos", "por", "dividido entre", "sobre", "elevado a",
		"a", "grados", "tachado",
	},
	"fr": {
		"inférieur à", "supérieur à", "au plus", "au moins", "égale", "différent de", "environ",
		"plus", "moins", "fois", "divisé par", "sur", "puissance",
		"à", "degrés", "barré",
	},
	"it": {
		"minore di", "maggiore di", "al massimo", "almeno", "uguale a", "diverso da", "circa",
		"più", "meno", "per", "diviso", "su", "elevato a",
		"a", "gradi", "barrato",
	},
	"nb": {
		"mindre enn", "større enn", "høyst", "minst", "er lik", "er ikke lik", "omtrent",
		"pluss", "minus", "ganger", "delt på", "over", "opphøyd i",
		"til", "grader", "overstreket",
	},
	"nl": {
		"kleiner dan", "groter dan", "hoogstens", "minstens", "is gelijk aan", "is niet gelijk aan", "ongeveer",
		"plus", "min", "keer", "gedeeld door", "op", "tot de macht",
		"tot", "graden", "doorgestreept",
	},
	"pl": {
		"mniej niż", "więcej niż", "najwyżej", "co najmniej", "równa się", "nie równa się", "około",
		"plus", "minus", "razy", "podzielone przez", "przez", "do potęgi",
		"do", "stopni", "przekreślone",
	},
	"pt": {
		"menor que", "maior que", "no máximo", "no mínimo", "igual a", "diferente de", "cerca de",
		"mais", "menos", "vezes", "dividido por", "sobre", "elevado a",
		"a", "graus", "riscado",
	},
	"ro": {
		"mai mic decât", "mai mare decât", "cel mult", "cel puțin", "egal cu", "diferit de", "aproximativ",
		"plus", "minus", "ori", "împărțit la", "supra", "la puterea",
		"până la", "grade", "tăiat",
	},
	"ru": {
		"меньше", "больше", "не больше", "не меньше", "равно", "не равно", "примерно",
		"плюс", "минус", "умножить на", "разделить на", "дробь", "в степени",
		"до", "градусов", "зачёркнуто",
	},
	"sv": {
		"mindre än", "större än", "högst", "minst", "är lika med", "är inte lika med", "ungefär",
		"plus", "minus", "gånger", "delat med", "genom", "upphöjt till",
		"till", "grader", "överstruket",
	},
	"uk": {
		"менше", "більше", "не більше", "не менше", "дорівнює", "не дорівнює", "приблизно",
		"плюс", "мінус", "помножити на", "поділити на", "дріб", "у степені",
		"до", "градусів", "закреслено",
	},
}
