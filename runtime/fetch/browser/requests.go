package browser

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"scrape/runtime/fetch/browser/devtools"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
)

// pausedRequest is one that the browser holds until it is answered.
type pausedRequest struct {
	RequestID    fetch.RequestID
	NetworkID    string
	FrameID      cdp.FrameID
	ResourceType network.ResourceType
	Request      struct {
		Method, URL     string
		Headers         map[string]string
		PostDataEntries []struct{ Bytes []byte }
	}
}

// clearPixel stands in for an image. One that failed would set off the page's onerror, which often removes it.
func clearPixel() *Response {
	return &Response{
		Status: http.StatusOK, Header: http.Header{"Content-Type": {"image/gif"}, "Cache-Control": {"no-store"}, "Access-Control-Allow-Origin": {"*"}},
		Body: []byte("GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\x00\x00\x00!\xf9\x04\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"),
	}
}

// requestOf returns nil for a kind that the Host is never asked for, such as media and beacons.
func requestOf(w *window, paused *pausedRequest) *Request {
	request := &Request{Method: paused.Request.Method, URL: paused.Request.URL, Header: http.Header{}}
	for name, value := range paused.Request.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Del("Cookie")
	for _, entry := range paused.Request.PostDataEntries {
		request.Body = append(request.Body, entry.Bytes...)
	}
	switch kind := paused.ResourceType; {
	case request.Header.Get("Accept") == "text/event-stream" && request.Method == http.MethodGet:
		return nil
	case request.Header["Access-Control-Request-Method"] != nil:
		request.Kind = Preflight
	case kind == network.ResourceTypeDocument && paused.FrameID == w.mainFrame():
		request.Kind = Navigation
	case kind == network.ResourceTypeDocument:
		request.Kind = Frame
	case kind == network.ResourceTypeXHR, kind == network.ResourceTypeFetch:
		request.Kind = Data
	case kind == network.ResourceTypeImage, kind == network.ResourceTypeFont:
		request.Kind = Picture
	case kind == network.ResourceTypeScript, kind == network.ResourceTypeStylesheet:
		request.Kind = Code
	case kind == network.ResourceTypeOther && !strings.HasPrefix(request.Header.Get("Accept"), "image/") && request.Header["Sec-Purpose"] == nil:
		request.Kind = Code // a worker's script, and not an icon or a prefetch
	default:
		return nil
	}
	return request
}

// take reports whether the tab is going to answer a request.
func (t *Tab) take(w *window, paused *pausedRequest) bool {
	request := requestOf(w, paused)
	if request == nil {
		if paused.Request.Headers["Accept"] == "text/event-stream" {
			t.note(Stream, paused.Request.URL)
		}
		return false
	}
	if request.Kind == Picture && !t.LoadsPictures {
		return paused.ResourceType == network.ResourceTypeImage && t.spawn(func() { w.fulfil(paused, clearPixel()) })
	}
	identity := identityOf(request.Method, request.URL, string(request.Body))
	endpoint := identity
	if request.Kind == Data {
		path, _, _ := strings.Cut(request.URL, "?")
		endpoint = request.Method + " " + path
	}
	id := paused.NetworkID
	if id == "" || request.Kind == Preflight {
		id = string(paused.RequestID)
	}
	ctx, cancel := context.WithCancel(t.life)
	admitted := t.traffic.admit(w, id, identity, endpoint, cancel)
	if admitted.isTooMany {
		t.abandon(pageError("the page makes more than %d requests", mostRequests))
	}
	return t.spawn(func() {
		defer cancel()
		defer admitted.leave()
		response, err := t.answer(ctx, request, admitted)
		if err != nil && ctx.Err() == nil {
			t.abandon(err)
		}
		t.traffic.noteAnswer(admitted.transfer)
		if response == nil || err != nil {
			w.refuse(paused)
		} else {
			w.fulfil(paused, response)
		}
	})
}

func (t *Tab) answer(ctx context.Context, request *Request, admitted admission) (*Response, error) {
	awaitTurn := func() {
		if admitted.previous != nil {
			<-admitted.previous
		}
	}
	defer awaitTurn()
	request.IsPoll = admitted.isPoll
	if request.IsPoll { // so that polls do not crowd others out at the host's gate
		awaitTurn()
	}
	if request.Kind == Code || request.Kind == Picture {
		return t.Host.Load(ctx, request)
	}
	if request.Kind == Navigation {
		if seeder, err := t.seederFor(request.URL); seeder != nil || err != nil {
			return seeder, err
		}
	}
	if request.Kind == Data || request.Kind == Preflight {
		request.Initiator = func() string { return t.traffic.initiatorOf(request.URL) }
	}
	if err := t.context.pullCookies(ctx, t.Host); err != nil {
		return nil, err
	}
	response, err := t.Host.Load(ctx, request)
	if err != nil {
		return nil, err
	}
	return response, t.context.pushCookies(ctx, t.Host, request.URL)
}

// refuse and fulfil ignore the browser's errors, which say that the page no longer wants the response.
func (w *window) refuse(paused *pausedRequest) {
	devtools.Send(w.session, fetch.FailRequest, fetch.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted})
}

func (w *window) fulfil(paused *pausedRequest, response *Response) {
	header := []*fetch.HeaderEntry{}
	for name, values := range response.Header {
		for _, value := range values {
			header = append(header, &fetch.HeaderEntry{Name: name, Value: strings.ToValidUTF8(value, "?")})
		}
	}
	devtools.Send(w.session, fetch.FulfillRequest, fetch.FulfillRequestParams{
		RequestID: paused.RequestID, ResponseCode: int64(response.Status), ResponsePhrase: cmp.Or(http.StatusText(response.Status), "Unknown"),
		ResponseHeaders: header, Body: response.Body,
	})
}
