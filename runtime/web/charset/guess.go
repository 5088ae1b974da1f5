package charset

import (
	"math"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// language says how likely each character beyond ASCII is in some kind of text, and which charsets hold it.
type language struct {
	charsets []Charset
	// prior is how much less common, in bits, its undeclared pages are than Western ones.
	prior float64
	// frequent characters take most of the probability, the earlier ones more; the rest of script takes nearly all
	// that is left, spread over rest characters.
	frequent string
	script   []*unicode.RangeTable
	rest     float64
	// latin languages mix these characters with ASCII letters inside words.
	latin bool
}

var (
	latinScript = []*unicode.RangeTable{unicode.Latin}
	hanScript   = []*unicode.RangeTable{unicode.Han}

	languages = []language{
		{[]Charset{Windows1252}, 0, "éàèêçôùâîûòìëïœ", latinScript, 12, true},
		{[]Charset{Windows1252}, 0, "áóíéñãçúõêôâ", latinScript, 12, true},
		{[]Charset{Windows1252}, 0, "äüöåßøæé", latinScript, 12, true},
		{[]Charset{"windows-1250", "iso-8859-2"}, 5, "áíéěłčžřšýóęąśżůćöőüńúăţşâîňťďźűľäô", latinScript, 12, true},
		{[]Charset{"windows-1254"}, 7, "ıüşçğöİâ", latinScript, 20, true},
		{[]Charset{"windows-1251", "koi8-r", "ibm866", "iso-8859-5"}, 3, "оеаинтсрвлкмдпуяыьгзбчйхжшюцщэфіъїєё", []*unicode.RangeTable{unicode.Cyrillic}, 20, false},
		{[]Charset{"windows-1253", "iso-8859-7"}, 7, "αοιετνσρκπμηςυλάίέόγδωήύχθφώβξζψ", []*unicode.RangeTable{unicode.Greek}, 8, false},
		{[]Charset{"windows-1255"}, 7, "יוהלארמתבשנעםדקחפכסןגטצזךףץ", []*unicode.RangeTable{unicode.Hebrew}, 30, false},
		{[]Charset{"windows-1256"}, 6, "اليمونرتبةعدسفهكقأحجشطصىخإزثضذغئءظ", []*unicode.RangeTable{unicode.Arabic}, 25, false},
		{[]Charset{"windows-874"}, 7, "านร่กอเงม้ัยวีลดทิสตบะปหคแจพขชไุใู็โื์ำผศึ", []*unicode.RangeTable{unicode.Thai}, 40, false},
		{[]Charset{"shift_jis", "euc-jp"}, 3,
			"のいにるたとはしてでなをすかがまれらっもうりこんーくきだあさけンよおつそスめわえちどせトルイラリクみッ日本人年大一国中会語時出上行生分者事見東京新世界",
			[]*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana}, 1500, false},
		{[]Charset{"gbk"}, 3,
			"的一是不了在人有我他这个们中来上大为和国地到以说时要就出会可也你对生能而子那得于着下自之年过发后作里用道行所然家种事成方多经么去法学如都同现当没动面起看定天分还进好小部其些主样理心她本前开但因只从想实日文网页新公产品世界测试",
			hanScript, 2500, false},
		{[]Charset{"big5"}, 5,
			"的一是不了在人有我他這個們中來上大為和國地到以說時要就出會可也你對生能而子那得於著下自之年過發後作裡用道行所然家種事成方多經麼去法學如都同現當沒動面起看定天分還進好小部其些主樣理心她本前開但因只從想實日文網頁新公產品世界台灣",
			hanScript, 2500, false},
		{[]Charset{"euc-kr"}, 4,
			"이다는의에하을고가지한로서기사은도를자리대시인나수어정있으아일그해니보들적국전부상제구라주것과만요스게장소세습합문안녕입",
			[]*unicode.RangeTable{unicode.Hangul}, 500, false},
	}

	// costs gives, for each language, the bits that each of its frequent characters takes.
	costs = sync.OnceValue(func() []map[rune]float64 {
		tables := make([]map[rune]float64, len(languages))
		for i, l := range languages {
			tables[i] = map[rune]float64{}
			runes := []rune(l.frequent)
			const flattening = 4 // of a Zipf distribution over the ranks
			total := math.Log(float64(len(runes)+flattening) / flattening)
			for rank, r := range runes {
				tables[i][r] = math.Log2(float64(rank+flattening) * total / l.frequentShare())
			}
		}
		return tables
	})
)

func (l *language) frequentShare() float64 {
	if l.rest > 100 {
		return 0.5
	}
	return 0.95
}

// The costs, in bits, of what a language's table does not cover.
const (
	punctuationCost = 7
	foreignCost     = 18
	invalidCost     = 40
	// oddCost is for a letter on its own, a doubled one, a capital in mid-word, and letters that mix with ASCII, or fail to,
	// against the language's habit.
	oddCost = 5
)

const commonPunctuation = "\u00a0’“”‘–—…«»€£©®°·•™½×„、。，「」！？：（）；・　《》،"

// cost returns the bits that text takes in a language: the fewer, the likelier.
func (l *language) cost(text string, frequent map[rune]float64) float64 {
	bits, previous := l.prior, ' '
	for i, r := range text {
		known, isFrequent := frequent[r]
		if !isFrequent {
			known, isFrequent = frequent[unicode.ToLower(r)]
			if isFrequent {
				known += 2
			}
		}
		switch {
		case r < utf8.RuneSelf:
		case isFrequent:
			bits += known
		case strings.ContainsRune(commonPunctuation, r):
			bits += punctuationCost
		case r == utf8.RuneError || !unicode.IsGraphic(r):
			bits += invalidCost
		case unicode.In(r, l.script...) && r < '\uff00': // half-width forms are what other charsets look like in Shift_JIS
			bits += math.Log2(l.rest / (1 - l.frequentShare()))
		default:
			bits += foreignCost
		}
		if r >= utf8.RuneSelf && unicode.IsLetter(r) && !unicode.IsLetter(previous) {
			if next, _ := utf8.DecodeRuneInString(text[i+utf8.RuneLen(r):]); !unicode.IsLetter(next) {
				bits += oddCost
			}
		}
		if unicode.IsLetter(r) && unicode.IsLetter(previous) && max(r, previous) >= utf8.RuneSelf {
			if mixed := min(r, previous) < utf8.RuneSelf; mixed != l.latin {
				bits += oddCost
			}
			if r == previous || (unicode.IsUpper(r) && unicode.IsLower(previous)) {
				bits += oddCost
			}
		}
		previous = r
	}
	return bits
}

// sampleSize is how many bytes are judged.
const sampleSize = 4096

// sample keeps the words that have bytes beyond ASCII, each once, so that a repeated sign does not outvote the
// text. It cuts only at bytes that are no part of a longer character in any charset.
func sample(body []byte) (kept []byte) {
	seen := map[string]bool{}
	for end := 0; end < len(body) && len(kept) < sampleSize; end++ {
		start := end
		for end < len(body) && (body[end] >= '@' || (body[end] >= '0' && body[end] <= '9')) {
			end++
		}
		if word := body[start:min(end, start+sampleSize)]; !isASCII(word) && !seen[string(word)] {
			seen[string(word)] = true
			kept = append(append(kept, word...), ' ')
		}
	}
	return kept
}

// Guess picks the charset of a body that declares none. UTF-8 may have a few stray bytes; among the others, the
// charset wins under which the text is likeliest in some language.
func Guess(body []byte) Charset {
	if isASCII(body) {
		if strings.Contains(string(body), "\x1b$B") {
			return "iso-2022-jp"
		}
		return Windows1252
	}
	valid, invalid := 0, 0
	for rest := body; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		if size > 1 {
			valid++
		} else if r == utf8.RuneError {
			invalid++
		}
	}
	if valid >= 4*invalid {
		return UTF8
	}
	text := sample(body)
	best, least := Windows1252, math.Inf(1)
	for i := range languages {
		for _, candidate := range languages[i].charsets {
			if bits := languages[i].cost(candidate.Decode(text), costs()[i]); bits < least {
				best, least = candidate, bits
			}
		}
	}
	return best
}
