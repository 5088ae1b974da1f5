package urllist

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"scrape/cache/atomicfile"
	"scrape/cache/codec"
	"scrape/runtime/engine/task"
	"scrape/runtime/extract/article"
	"scrape/runtime/extract/markdown"
	"scrape/runtime/fetch"
	"scrape/runtime/web/document"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/weburl"
)

// convert saves a page as Markdown. A link that the crawl has found gives an item with no file if it is neither a web page
// nor a PDF, or redirects out of the scope.
func (s *Script) convert(t *task.Task, page *task.Page) error {
	file := page.Content()
	isWebPage := strings.Contains(file.MediaType, "html") || (file.Kind() == document.Markup && !strings.Contains(file.MediaType, "xml"))
	if page.Depth > 0 && ((!isWebPage && file.Kind() != document.PDF) || !s.scope.contains(page.Final, string(page.Data))) {
		return s.emit(t, page.URL, page.Status, "file", "")
	}
	shown, err := file.Page(t.Context())
	if shown == nil && err == nil {
		shown, err = page.Document()
	}
	if err != nil {
		return err
	}
	if s.Crawl {
		s.follow(t, page, shown)
	}
	var a article.Article
	if s.Article {
		if a, err = articleOf(t, page.Response); err != nil {
			return err
		}
	}
	title, text := a.Title, a.Markdown
	if text == "" {
		title = titleOf(t, file, shown)
		if text, err = markdown.Of(shown.Root()); err != nil {
			return err
		}
	}
	saved, err := s.save(page.Final, title, text)
	if err != nil {
		return err
	}
	return s.emit(t, page.URL, page.Status, "file", saved, valuesOf(a)...)
}

var titles = sync.OnceValue(func() *dom.Selector {
	selector, _ := dom.Compile("head > title") // it is valid
	return selector
})

func titleOf(t *task.Task, file *document.File, page *dom.Document) string {
	if text, err := file.PDF(t.Context()); err == nil {
		return text.Title
	}
	for title := range page.Root().SelectFirst(titles()) {
		return title.Text()
	}
	return ""
}

// save writes a file whose front matter names its source. That also marks whose the file is: where another URL or the user
// has its name, it gets a part of the URL's hash.
func (s *Script) save(url *weburl.URL, title, text string) (string, error) {
	source := withoutUser(url.String())
	mark := append(jsontext.AppendString([]byte("---\nurl: "), source), '\n')
	content := slices.Clone(mark)
	if title != "" {
		// A renderer that knows no front matter must find no tag or link in it.
		quoted := strings.NewReplacer("<", `\u003c`, "](", `]\u0028`).Replace(string(jsontext.AppendString(nil, title)))
		content = append(content, "title: "+quoted+"\n"...)
	}
	content = append(content, "---\n\n"+text+"\n"...)

	s.naming.Lock()
	defer s.naming.Unlock()
	stem := filepath.Join(s.saveTo, stemOf(url))
	target := stem + ".md"
	if isAnothers(target, mark) {
		target = stem + "-" + codec.Hash([]byte(source))[:12] + ".md"
	}
	err := os.MkdirAll(filepath.Dir(target), 0o777)
	if err == nil {
		err = atomicfile.Write(target, content, false)
	}
	if err != nil {
		return "", fmt.Errorf("cannot write %s: %w", target, err)
	}
	return target, nil
}

func isAnothers(path string, mark []byte) bool {
	file, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	head := make([]byte, len(mark))
	count, _ := io.ReadFull(file, head) // a short file differs; an empty one is what a power cut leaves
	return count > 0 && !bytes.Equal(head, mark)
}

// stemOf mirrors a URL as a relative path with no extension, such as "example.com/docs/index".
func stemOf(url *weburl.URL) string {
	const deepest = 12
	folder, name := path.Split(url.Path)
	if hasPageExtension(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	parts := []string{fetch.SafeName(url.Host)}
	for part := range strings.SplitSeq(folder, "/") {
		if part = fetch.SafeName(weburl.Unescape(part)); part != "" && len(parts) <= deepest {
			parts = append(parts, strings.ReplaceAll(part, ".md", "_md")) // or it might be a file's name
		}
	}
	name = cmp.Or(fetch.SafeName(weburl.Unescape(name)), "index")
	return filepath.Join(append(parts, fetch.SafeName(name+weburl.Unescape(url.Query)))...)
}
