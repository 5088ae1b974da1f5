package e2e

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"testing"

	. "scrape/runtime/testenv"
)

func servePictures(t *testing.T) *Server {
	var blank bytes.Buffer
	Must(t, png.Encode(&blank, image.NewGray(image.Rect(0, 0, 60, 40))))
	return Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		return map[string]string{"/png": blank.String(), "/svg": "<svg></svg>", "/page": "<p>", "/huge": "GIF89a\xff\xff\xff\xff\x00\x00\x00"}[hit.Target]
	})
}

func TestPageImage(t *testing.T) {
	t.Parallel()
	p := newProject(t, `site { delay = 0 }
emit(fetch("$1/png"):image()) emit { page = fetch("$1/page"):image(), svg = fetch("$1/svg"):image().format }
print(pcall(function() return fetch("$1/svg"):image().portrait end))
fetch("$1/huge"):image()`, servePictures(t))
	p.run(1).prints(`{"format":"png","width":60,"height":40,"faces":[],"portrait":false}`, `{"svg":"svg"}`).says("svg cannot be decoded", "the limit is 50 million")
	p.run(2, "--set", "cascade=site.lua").says("no cascade")
}
