package urllist

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"scrape/cache/codec"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task"
	"scrape/runtime/extract/article"
	"scrape/runtime/fetch"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/weburl"
)

// Script downloads a list into a folder, and gives one item for each URL and each bad line.
type Script struct {
	// Article adds the main text of each page to its item.
	Article  bool
	lines    []Line
	saveTo   string
	settings *settings.Settings
	log      *slog.Logger
}

// NewScript returns the script for a list. The folder ends in "/".
func NewScript(lines []Line, folder string, settings *settings.Settings, log *slog.Logger) *Script {
	return &Script{lines: lines, saveTo: folder, settings: settings, log: log}
}

// Identity differs from one list or folder to another, so that each has a run of its own to resume.
func (s *Script) Identity() string {
	var all strings.Builder
	if s.Article {
		all.WriteString(" with articles")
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
			request.SaveTo = s.saveTo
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
	var article []string
	if s.Article {
		var err error
		if article, err = s.articleOf(page); err != nil {
			return err
		}
	}
	return s.emit(t, page.URL, page.Status, "file", page.File().Path, article...)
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
	if parsed := weburl.FromSerialized(url); parsed.Userinfo != "" {
		url = strings.Replace(url, parsed.Userinfo+"@", "", 1)
	}
	object := jsontext.AppendString([]byte(`{"url":`), url)
	if status != 0 {
		object = strconv.AppendInt(append(object, `,"status":`...), int64(status), 10)
	}
	object = jsontext.AppendString(append(object, `,"`+outcome+`":`...), text)
	for i, text := range article {
		if text != "" {
			object = jsontext.AppendString(append(object, `,"`+articleColumns[i]+`":`...), text)
		}
	}
	return t.Emit(output.Item(append(object, '}'), columns))
}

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
	a, err := article.Read(document.Root())
	return []string{a.Title, a.Author, a.Date, a.Lang, a.Text, a.Markdown}, err
}
