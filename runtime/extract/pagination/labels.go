package pagination

import (
	"slices"
	"strings"
	"sync"

	"scrape/runtime/extract/markup"
)

// hint is what a text or a class says of a link: its kind, and how surely.
type hint struct {
	kind   Kind
	weight int
}

// directions are the words for each kind. Onward is away from a list's first page, so "older" is next.
var directions = sync.OnceValue(func() map[Kind]markup.Set {
	return map[Kind]markup.Set{
		Next: markup.NewSet(`next older forward continue continued suivant suivante suivants suite anciens weiter nächste nächster naechste
			vor vorwärts ältere siguiente siguientes sig antiguas próximo próxima proximo proxima seguinte avançar antigas successiva successivo
			successivi avanti prossima prossimo vecchi volgende verder ouder oudere następna następny następne dalej starsze další ďalšia starší
			следующая следующие следующий след далее дальше вперед вперёд наступна далі следваща напред nästa neste næste äldre eldre seuraava
			következő sonraki ileri următoarea următor urmatoarea înainte sljedeća sledeća naslednja επόμενη επόμενο següent berikutnya
			selanjutnya tiếp sau التالي التالية بعدی הבא अगला ถัดไป 다음 다음페이지 次 次へ 次のページ 次のページへ 次ページ 次の 次の記事 下一页 下一頁 下页 下頁 后页 后一页`),
		Previous: markup.NewSet(`prev previous newer back précédent précédente precedent précédents récents zurück vorherige vorige neuere
			anterior anteriores recientes recentes precedente precedenti indietro terug nieuwer nieuwere poprzednia poprzedni wstecz nowsze
			předchozí предыдущая предыдущие пред назад попередня föregående forrige edellinen előző önceki geri anterioară înapoi προηγούμενη
			sebelumnya trước السابق قبلی הקודם पिछला ก่อนหน้า 이전 前 前へ 前のページ 前のページへ 前ページ 前の 前の記事 上一页 上一頁 上页 上頁 前页`),
		First: markup.NewSet(`first start première premier début erste anfang primera primero primeira primeiro inicio prima inizio eerste
			pierwsza первая начало 처음 最初 最初へ 先頭 首页 首頁`),
		Last: markup.NewSet(`last end dernière dernier fin letzte ende última último ultima ultimo final fine laatste ostatnia последняя конец
			마지막 最後 最後へ 末页 尾页 末頁`),
	}
})

// fillers may stand beside a direction in a label that still speaks of paging.
var fillers = sync.OnceValue(func() markup.Set {
	return markup.NewSet(`page pages posts entries results articles items stories topics threads products comments reviews go to the of
		link button arrow seite einträge beiträge artikel zur eine página pagina paginas entradas postagens mais más plus articoli post più
		berichten strona wpisy stránka strana страница страницу записи сторінка на в sida side sivu oldal sayfa trang halaman الصفحة صفحه
		σελίδα 페이지 件 件へ la à a aller ir para vai alla naar de`)
})

var (
	moreWords = sync.OnceValue(func() markup.Set {
		return markup.NewSet("more mehr weitere plus más mais altri meer więcej ещё еще 更多 加载更多 もっと見る")
	})
	periods = sync.OnceValue(func() markup.Set { return markup.NewSet("day week month year slide") })
	kinds   = []Kind{Previous, Next, First, Last}
)

// readLabel judges a link's text or title.
func readLabel(label string) hint {
	words := slices.Collect(markup.Words(label))
	if len(words) == 0 {
		return readArrows(label)
	}
	others := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return fillers()[word] })
	for _, kind := range kinds {
		switch {
		case !slices.ContainsFunc(others, func(word string) bool { return directions()[kind][word] }):
		case len(others) == 1 && markup.ContainsAny(strings.ToLower(label), "pag|pág|seite|stron|стран|页|頁|ページ|페이지"):
			return hint{kind, 6}
		case len(others) == 1:
			return hint{kind, 4}
		case len(others) <= 3:
			return hint{kind, 1}
		}
	}
	if len(words) <= 4 && moreWords().HasWordOf(label) {
		return hint{Next, 1}
	}
	return hint{}
}

// readArrows gives a double arrow less weight: beside a single one it means the end.
func readArrows(label string) hint {
	switch strings.ReplaceAll(label, " ", "") {
	case ">", "›", "→", "▶", "►", "▸", "❯", "〉", "＞", "⟩", "->", "-->", "⇒", "➔", "➜", "⟶":
		return hint{Next, 3}
	case ">>", "»", "››", "≫", "》", "＞＞", ">>>":
		return hint{Next, 2}
	case "<", "‹", "←", "◀", "◄", "◂", "❮", "〈", "＜", "⟨", "<-", "<--", "⇐", "⟵":
		return hint{Previous, 3}
	case "<<", "«", "‹‹", "≪", "《", "＜＜", "<<<":
		return hint{Previous, 2}
	case ">|", "»|", ">>|", "»»", "⇥", "⏭":
		return hint{Last, 3}
	case "|<", "|«", "|<<", "««", "⇤", "⏮":
		return hint{First, 3}
	}
	return hint{}
}

// readNames judges classes, ids and the names of pictures, where "first" and "last" are as often about layout.
func readNames(names string) hint {
	names = strings.ReplaceAll(strings.ToLower(names), "preview", "")
	for _, both := range []string{"prev_next", "prevnext", "prev-next"} {
		names = strings.ReplaceAll(names, both, "")
	}
	switch onward, back := markup.ContainsAny(names, "next|older"), markup.ContainsAny(names, "prev|newer"); {
	case strings.Contains(names, "holder") && !strings.Contains(names, "next") && !back, strings.Contains(names, "folder"):
	case onward && !back:
		return hint{Next, 2}
	case back && !onward:
		return hint{Previous, 2}
	case markup.ContainsAny(names, "-right|_right") && markup.ContainsAny(names, "arrow|chevron|angle|caret"):
		return hint{Next, 1}
	}
	return hint{}
}
