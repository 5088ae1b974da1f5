// Package teach serves the page on which clicks write a scraper, or mark entities. All that is taught lives here, so
// that the page only shows it and can be reloaded.
//
// A site's pages are shown as copies that can run no script and load nothing by themselves. Their styles and pictures come
// through the fetch path.
package teach

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/net/html"

	"scrape/runtime/app"
	"scrape/runtime/app/server"
	"scrape/runtime/extract/entity"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// Options say what is taught.
type Options struct {
	Session *app.Session
	URLs    []*weburl.URL
	Render  bool
	// Script is the file to write. With a Model, entities are marked instead, and saved in Folder.
	Script string
	Model  *entity.Model
	Folder string
}

// lesson is one of the two things that can be taught. Its methods are called under the Server's lock.
type lesson interface {
	// state is what the page shows beside one of the site's pages, for JSON.
	state(shown *page) any
	// change carries out the page's request of that name. Its result is for JSON.
	change(action string, shown *page, body []byte) (any, error)
	// copyOf returns a page's tree with the numbers by which the lesson knows its parts.
	copyOf(p *page) *html.Node
	// wanted lists the pages that it would like to have.
	wanted() []wish
	// files returns what is to be saved, by path.
	files() (map[string][]byte, error)
	// afterSaving returns what the lock is not needed for, or nil. That says what it has done, and whether all went well.
	afterSaving() func(context.Context) (message string, isGood bool)
}

// Server is one sitting of teaching.
type Server struct {
	Options
	ctx    context.Context
	assets *assets
	// site is held while the site's stores are open.
	site sync.Mutex

	// mu guards the rest, and the pages' trees.
	mu     sync.Mutex
	pages  pages
	lesson lesson
	// saved holds each file as it was last read or written here. Any other contents are someone's edits.
	saved map[string][]byte
}

// Open fetches the pages, and fails if any of them cannot be had.
func Open(ctx context.Context, opts Options) (*Server, error) {
	s := &Server{Options: opts, ctx: ctx, saved: map[string][]byte{}}
	var wishes []wish
	for _, url := range opts.URLs {
		wishes = append(wishes, wish{url: url.String()})
	}
	s.fetch(s.pages.add(wishes))
	for _, p := range s.pages.all {
		if p.fault != nil {
			return nil, p.fault
		}
	}
	if opts.Model == nil {
		s.lesson = newScraperLesson(s)
		return s, nil
	}
	var err error
	s.lesson, err = newEntityLesson(s)
	return s, err
}

//go:embed page
var embedded embed.FS

// Serve answers on a loopback listener until the context of Open ends.
func (s *Server) Serve(listener net.Listener) error {
	// A port of their own keeps slow pictures from taking the browser's few connections to the page's.
	forAssets, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.assets = &assets{server: s, origin: "http://" + forAssets.Addr().String(), byID: map[string]asset{}, ids: map[asset]string{}}
	ended := make(chan error, 2)
	for on, handler := range map[net.Listener]http.Handler{listener: s.routes(), forAssets: s.assets} {
		web := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
		defer web.Close()
		go func() { ended <- web.Serve(on) }()
	}
	select {
	case err = <-ended:
	case <-s.ctx.Done():
	}
	s.site.Lock() // whoever has the stores closes them first
	return err
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	server.AddAssets(mux)
	mux.Handle("GET /page/{file}", http.FileServerFS(embedded))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", w.Header().Get("Content-Security-Policy")+"; frame-src 'self'")
		http.ServeFileFS(w, r, embedded, "page/teach.html")
	})
	mux.HandleFunc("GET /copy/{page}", s.withPage(func(w http.ResponseWriter, _ *http.Request, p *page) {
		w.Header().Set("Content-Security-Policy", s.assets.policy())
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_ = html.Render(w, s.assets.disarm(s.lesson.copyOf(p), p)) // the client has gone
	}))
	mux.HandleFunc("GET /api/{page}/state", s.withPage(func(w http.ResponseWriter, _ *http.Request, p *page) {
		s.fetchWanted()
		reply(w, state{Pages: s.pages.listed(), IsLoading: s.pages.isLoading(), IsSaved: s.isSaved(), Lesson: s.lesson.state(p)}, nil)
	}))
	mux.HandleFunc("POST /api/{page}/{action}", s.withPage(func(w http.ResponseWriter, r *http.Request, p *page) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		if err != nil {
			reply(w, nil, err)
			return
		}
		result, err := s.lesson.change(r.PathValue("action"), p, body)
		reply(w, result, err)
	}))
	mux.HandleFunc("POST /api/save", func(w http.ResponseWriter, r *http.Request) {
		result, err := s.save(r.URL.Query().Has("replace"))
		reply(w, result, err)
	})
	return server.Access{}.Guard(mux)
}

// state is all that the page shows.
type state struct {
	Pages     []listedPage `json:"pages"`
	IsLoading bool         `json:"loading"`
	IsSaved   bool         `json:"saved"`
	Lesson    any          `json:"lesson"`
}

// withPage calls handle under the lock, with the page that the path names.
func (s *Server) withPage(handle func(http.ResponseWriter, *http.Request, *page)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		id, err := strconv.Atoi(r.PathValue("page"))
		if err != nil || id < 0 || id >= len(s.pages.all) || !s.pages.all[id].isReady() {
			reply(w, nil, errors.New("that page has not been fetched"))
			return
		}
		handle(w, r, s.pages.all[id])
	}
}

func reply(w http.ResponseWriter, result any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		result = map[string]string{"error": secret.Mask(err.Error())}
	}
	_ = json.NewEncoder(w).Encode(result) // the client has gone
}
