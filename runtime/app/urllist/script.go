package urllist

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"scrape/cache/codec"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	"scrape/runtime/extract/article"
	"scrape/runtime/fetch"
	"scrape/runtime/web/document"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/weburl"
)

// Mode says what becomes of a list's URLs. With the zero value each is saved as it is served.
type Mode struct {
	// Article adds the main text of each page to its item. With Markdown, only that is saved.
	Article bool
	// Markdown saves each page as Markdown.
	Markdown bool
	// Crawl does the same for each page under one of the URLs. It needs Markdown.
	Crawl bool
}

// Script downloads a list into a folder, and gives one item for each URL and each bad line.
type Script struct {
	Mode
	scope    scope
	naming   sync.Mutex
	lines    []Line
	saveTo   string
	settings *settings.Settings
	log      *slog.Logger
}

// NewScript returns the script for a list. The folder ends in "/".
func NewScript(lines []Line, folder string, mode Mode, settings *settings.Settings, log *slog.Logger) *Script {
	return &Script{Mode: mode, scope: scopeOf(lines), lines: lines, saveTo: folder, settings: settings, log: log}
}

// Identity differs from one list or folder to another, so that each has a run of its own to resume.
func (s *Script) Identity() string {
	var all strings.Builder
	if s.Article {
		all.WriteString(" with articles")
	}
	if s.Markdown {
		fmt.Fprint(&all, " as Markdown, crawling: ", s.Crawl)
	}
	for _, line := range s.lines {
		all.WriteByte('\n')
		if line.URL != nil {
			all.WriteString(line.URL.String())
		}
	}
	return codec.Hash([]byte(s.saveTo + all.String()))
}

// Settings implements script.Script.
func (s *Script) Settings() *settings.Settings { return s.settings }

// Plain implements script.Script.
func (s *Script) Plain() bool { return false }

// Hooks implements script.Script.
func (s *Script) Hooks() task.Hooks { return task.Hooks{Failed: s.failed} }

// Files implements script.Script.
func (s *Script) Files() script.Files { return script.NoFiles{} }

// Start implements script.Script.
func (s *Script) Start(t *task.Task) error {
	for _, line := range s.lines {
		if line.Err == nil {
			request := fetch.Get(line.URL)
			if !s.Markdown {
				request.SaveTo = s.saveTo
			}
			t.Visit(frontier.Visit{Request: request})
			continue
		}
		problem := line.Place + ": " + line.Err.Error()
		s.log.Error(problem)
		if err := s.emit(t, line.Text, 0, "error", problem); err != nil {
			return err
		}
	}
	return nil
}

// Handle implements script.Script.
func (s *Script) Handle(t *task.Task, _ string, page *task.Page) error {
	if s.Markdown {
		return s.convert(t, page)
	}
	var a article.Article
	if s.Article {
		var err error
		if a, err = s.savedArticle(t, page); err != nil {
			return err
		}
	}
	return s.emit(t, page.URL, page.Status, "file", page.File().Path, valuesOf(a)...)
}

// failed gives a URL its item, and leaves it a failure.
func (s *Script) failed(t *task.Task, visit *frontier.Visit, cause error) (bool, error) {
	failed := &fetch.Error{Cause: cause.Error()}
	errors.As(cause, &failed)
	return false, s.emit(t, visit.URL.String(), failed.Status, "error", failed.Cause)
}

func (s *Script) emit(t *task.Task, url string, status int, outcome, text string, article ...string) error {
	columns := []string{"url", "status", "file", "error"}
	if s.Article {
		columns = append(columns, articleColumns...)
	}
	object := jsontext.AppendString([]byte(`{"url":`), withoutUser(url))
	if status != 0 {
		object = strconv.AppendInt(append(object, `,"status":`...), int64(status), 10)
	}
	if text != "" {
		object = jsontext.AppendString(append(object, `,"`+outcome+`":`...), text)
	}
	for i, text := range article {
		if text != "" {
			object = jsontext.AppendString(append(object, `,"`+articleColumns[i]+`":`...), text)
		}
	}
	return t.Emit(output.Item(append(object, '}'), columns))
}

var articleColumns = []string{"title", "author", "date", "lang", "text", "markdown"}

func valuesOf(a article.Article) []string {
	return []string{a.Title, a.Author, a.Date, a.Lang, a.Text, a.Markdown}
}

func withoutUser(url string) string {
	if parsed := weburl.FromSerialized(url); parsed.Userinfo != "" {
		return strings.Replace(url, parsed.Userinfo+"@", "", 1)
	}
	return url
}

// savedArticle reads a saved page or PDF. Another file has no article.
func (s *Script) savedArticle(t *task.Task, page *task.Page) (a article.Article, err error) {
	file := page.File()
	kind := strings.ToLower(page.Header.Get("Content-Type") + filepath.Ext(file.Path))
	if !strings.Contains(kind, "htm") && !strings.Contains(kind, "pdf") {
		return a, nil
	} else if file.Size > s.settings.MaxBody {
		return a, errors.New("it is saved, but too large to take an article from (max_body)")
	}
	saved := *page.Entry
	if saved.Body, err = os.ReadFile(file.Path); err != nil {
		return a, err
	}
	response := fetch.NewResponse(page.Request, &saved, true)
	defer response.Recycle()
	return articleOf(t, response)
}

func articleOf(t *task.Task, response *fetch.Response) (article.Article, error) {
	if response.Content().Kind() == document.PDF {
		return article.ReadPDF(t.Context(), response.Content())
	}
	page, err := response.Document()
	if err != nil {
		return article.Article{}, err
	}
	return article.Read(page.Root())
}
