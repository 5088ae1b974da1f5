package urllist

import (
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/weburl"
)

func TestFolderOf(t *testing.T) {
	for path, want := range map[string]string{"/d/intro.HTML": "/d/", "/d": "/d/", "/d/node.js": "/d/node.js/", "/d/v1.0-beta": "/d/v1.0-beta/"} {
		url, err := weburl.Parse("http://site.test" + path)
		Must(t, err)
		Equal(t, path, folderOf(url), "site.test"+want)
	}
}
