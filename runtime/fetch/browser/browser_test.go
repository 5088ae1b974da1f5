package browser

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

func TestRenderTakesEveryRequestFromLoad(t *testing.T) {
	b := &Browser{Program: Tool(t, "chromium"), Profile: t.TempDir()}
	defer b.Close()
	files := map[string]string{
		"http://shop.test/":     `<button onclick="fetch('/more').then(r => r.text()).then(t => this.outerHTML = '<p>' + t)">more</button><img src=/picture>`,
		"http://shop.test/more": "loaded",
	}
	job := Job{
		URL: "http://shop.test/", Timeout: 20 * time.Second, Cookies: []Cookie{{Name: "id", Value: "7", Domain: "shop.test", Path: "/", HostOnly: true}},
		Steps: Steps{Click: []string{"button"}, WaitFor: "p", Eval: "document.cookie"},
		Load: func(_ context.Context, request *Request) *Response {
			if request.URL == "http://shop.test/picture" {
				t.Error("an image was asked for")
			}
			return &Response{Status: 200, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(files[request.URL])}
		},
	}
	result, err := b.Render(t.Context(), job)
	Must(t, err)
	Holds(t, result.HTML, "<p>loaded</p>")
	Equal(t, "the value of eval", string(result.Value), `"id=7"`)

	job.Steps = Steps{Eval: "missing()"}
	_, err = b.Render(t.Context(), job)
	Holds(t, fmt.Sprint(err), "missing is not defined")
}
