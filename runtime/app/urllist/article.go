package urllist

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"scrape/runtime/engine/task"
	"scrape/runtime/extract/article"
	"scrape/runtime/fetch"
)

var articleColumns = []string{"title", "author", "date", "lang", "text", "markdown"}

// articleOf reads a saved page, and returns the values of articleColumns, or nothing for a file with no article.
func (s *Script) articleOf(page *task.Page) ([]string, error) {
	file, kind := page.File(), strings.ToLower(page.Header.Get("Content-Type"))
	if !strings.Contains(kind, "html") && !strings.Contains(filepath.Ext(file.Path), "htm") {
		return nil, nil
	} else if file.Size > s.settings.MaxBody {
		return nil, errors.New("it is saved, but too large to take an article from (max_body)")
	}
	var err error
	saved := *page.Entry
	if saved.Body, err = os.ReadFile(file.Path); err != nil {
		return nil, err
	}
	response := fetch.NewResponse(page.Request, &saved, true)
	defer response.Recycle()
	document, err := response.Document()
	if err != nil {
		return nil, err
	}
	a, _ := article.Read(document.Root())
	return []string{a.Title, a.Author, a.Date, a.Lang, a.Text, a.Markdown}, nil
}
