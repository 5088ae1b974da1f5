package teach

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"scrape/cache/codec"
	"scrape/runtime/extract/entity"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// entityLesson marks entities, in files that scrape train reads.
type entityLesson struct {
	server *Server
	// texts and marks are by page. A page's marks are in order, and do not overlap.
	texts []*entity.Text
	marks history[[][]entity.Mark]
	// isSeen keeps the model's guesses on a page that nobody has looked at from being saved as someone's marks.
	isSeen []bool
	// rendered is each page's file, or nil if its marks may have changed since.
	rendered [][]byte
}

// newEntityLesson carries on with the pages that the folder has, and has the model guess on the others.
func newEntityLesson(s *Server) (*entityLesson, error) {
	l := &entityLesson{server: s, isSeen: make([]bool, len(s.pages.all)), rendered: make([][]byte, len(s.pages.all))}
	for _, p := range s.pages.all {
		saved, err := os.ReadFile(l.pathOf(p))
		isNew := errors.Is(err, fs.ErrNotExist)
		var document *dom.Document
		if err == nil {
			document, err = dom.ParseHTML(string(saved), p.root.Document().URL(), charset.UTF8)
		}
		if err == nil {
			p.setRoot(document.Root())
		} else if !isNew {
			return nil, err
		}
		text := entity.ReadText(p.root)
		marks := text.Marked()
		if isNew {
			marks = text.Guess(s.Model)
		} else {
			s.saved[l.pathOf(p)], l.isSeen[p.id] = saved, true
		}
		l.texts, l.marks.now = append(l.texts, text), append(l.marks.now, marks)
	}
	return l, nil
}

var oddInName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^A-Za-z0-9.]+`) })

// pathOf puts each site's pages in a subfolder, by which train tells sites apart.
func (l *entityLesson) pathOf(p *page) string {
	url, odd := weburl.FromSerialized(p.url), oddInName()
	name := strings.Trim(fmt.Sprintf("%.60s", odd.ReplaceAllString(url.Path, "-")), "-.")
	return filepath.Join(l.server.Folder, odd.ReplaceAllString(strings.TrimPrefix(url.Host, "www."), "-"), cmp.Or(name, "index")+"-"+codec.Hash([]byte(p.url))[:8]+".html")
}

func (*entityLesson) wanted() []wish { return nil }

func (*entityLesson) afterSaving() func(context.Context) (string, bool) { return nil }

type shownEntity struct {
	entity.Mark
	Text string `json:"text"`
}

// entityState is what the page shows of the marks.
type entityState struct {
	steps
	File     string        `json:"file"`
	Types    []string      `json:"types"`
	Entities []shownEntity `json:"entities"`
}

func (l *entityLesson) state(shown *page) any {
	state := entityState{steps: l.marks.steps(), File: l.server.Folder, Types: slices.Clone(l.server.Model.Types), Entities: []shownEntity{}}
	for _, m := range slices.Concat(l.marks.now...) {
		if !slices.Contains(state.Types, m.Type) {
			state.Types = append(state.Types, m.Type)
		}
	}
	for _, m := range l.marks.now[shown.id] {
		state.Entities = append(state.Entities, shownEntity{m, l.texts[shown.id].Of(m)})
	}
	return state
}

// change has one action, mark, which replaces whatever overlaps. With no type, it leaves those tokens unmarked.
func (l *entityLesson) change(action string, shown *page, body []byte) (any, error) {
	if l.marks.step(action) {
		clear(l.rendered)
		return nil, nil
	}
	var m entity.Mark
	err := json.Unmarshal(body, &m)
	m.Type = strings.Join(strings.Fields(m.Type), "_")
	if err != nil || action != "mark" || m.First < 0 || m.Last < m.First || m.Last >= l.texts[shown.id].Len() {
		return nil, errors.New("choose some of the page's text")
	}
	all := slices.Clone(l.marks.now)
	marks := slices.DeleteFunc(slices.Clone(all[shown.id]), func(other entity.Mark) bool { return other.First <= m.Last && m.First <= other.Last })
	if m.Type != "" {
		marks = append(marks, m)
	}
	slices.SortFunc(marks, func(a, b entity.Mark) int { return a.First - b.First })
	all[shown.id], l.rendered[shown.id] = marks, nil
	l.marks.set(all)
	return nil, nil
}

func (l *entityLesson) files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, p := range l.server.pages.all {
		if !l.isSeen[p.id] {
			continue
		}
		if l.rendered[p.id] == nil {
			var file bytes.Buffer
			if err := html.Render(&file, l.marked(p)); err != nil {
				return nil, err
			}
			l.rendered[p.id] = file.Bytes()
		}
		files[l.pathOf(p)] = l.rendered[p.id]
	}
	return files, nil
}
