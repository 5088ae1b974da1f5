package entity

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/atom"

	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// ReadFolder reads the HTML files under a folder, gzipped or not. A page's site is the host that it names as its own,
// or else its subfolder, or else the file itself.
func ReadFolder(dir string) (samples []*Sample, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		isPage := slices.Contains([]string{".html", ".htm", ".xhtml"}, path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")))
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(name, "_files")): // as browsers save a page's parts
			return fs.SkipDir
		case entry.IsDir() || !isPage || strings.HasPrefix(entry.Name(), "."):
			return nil
		}
		root, err := readFile(filepath.Join(dir, name))
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
		}
		folder, _, _ := strings.Cut(name, "/")
		samples = append(samples, NewSample(root, cmp.Or(ownHost(root), folder)))
		return nil
	})
	if err == nil && len(samples) == 0 {
		err = fmt.Errorf("%s has no .html file", dir)
	}
	return samples, err
}

func readFile(path string) (dom.Node, error) {
	content, err := os.ReadFile(path)
	if unpacker, notPacked := gzip.NewReader(bytes.NewReader(content)); notPacked == nil {
		content, err = io.ReadAll(unpacker)
	}
	if err != nil {
		return dom.Node{}, err
	}
	encoding := charset.UTF8 // tools that mark pages save them so, whatever they declare
	if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		encoding = charset.Detect(content, "text/html")
	}
	document, err := dom.ParseHTML(encoding.Decode(content), nil, encoding)
	if err != nil {
		return dom.Node{}, err
	}
	return document.Root(), nil
}

func ownHost(root dom.Node) string {
	for n := range dom.Elements(root.Raw()) {
		if n.DataAtom == atom.Base || (n.DataAtom == atom.Link && dom.Attr(n, "rel") == "canonical") {
			if url, err := weburl.ParseHTTP(nil, dom.Attr(n, "href")); err == nil {
				return strings.TrimPrefix(url.Host, "www.")
			}
		}
	}
	return ""
}
