package server

import (
	"embed"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"scrape/runtime/web/secret"
)

//go:embed dashboard
var embedded embed.FS

func dashboardFile(name string) string {
	content, _ := fs.ReadFile(embedded, "dashboard/"+name) // it is built in
	return string(content)
}

// AddAssets serves the dashboard's style, icon and scripts under /assets/.
func AddAssets(mux *http.ServeMux) {
	assets, _ := fs.Sub(embedded, "dashboard") // it is built in
	mux.Handle("GET /assets/{file}", http.StripPrefix("/assets", http.FileServerFS(assets)))
}

func (s *server) handler() http.Handler {
	mux := http.NewServeMux()
	AddAssets(mux)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		page := dashboardFile("index.html")
		if s.Access.Token != "" {
			page = strings.Replace(page, `action="/signout" hidden`, `action="/signout"`, 1)
		}
		writeHTML(w, http.StatusOK, page)
	})
	mux.HandleFunc("POST /signout", s.Access.signOut)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.Handle("GET /metrics", s.metrics())

	mux.HandleFunc("GET /api/sites", s.listSites)
	mux.HandleFunc("GET /api/hosts", s.listHosts)
	for pattern, handle := range map[string]func(*servedSite, http.ResponseWriter, *http.Request){
		"GET ": (*servedSite).show, "GET /runs": (*servedSite).listRuns, "GET /log": (*servedSite).showLog, "GET /status": (*servedSite).showStatus,
		"GET /items": (*servedSite).listItems, "GET /export": (*servedSite).export, "GET /page": (*servedSite).showPage,
		"POST /run": (*servedSite).start, "POST /retry": (*servedSite).retry, "POST /accept": (*servedSite).accept, "POST /stop": (*servedSite).halt,
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " /api/sites/{site}", 1), func(w http.ResponseWriter, r *http.Request) {
			if site := s.site(r.PathValue("site")); site == nil {
				refuse(w, http.StatusNotFound, "there is no site "+r.PathValue("site"))
			} else if body, _ := io.ReadAll(io.LimitReader(r.Body, 16)); !isEmpty(body) {
				refuse(w, http.StatusBadRequest, "this route takes no body; scripts and their settings come only from the server's folder")
			} else {
				handle(site, w, r)
			}
		})
	}
	s.team.AddRoutes(mux)
	mux.HandleFunc("/api/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, http.StatusNotFound, "there is no route "+r.Method+" "+r.URL.Path)
	})
	return s.Access.Guard(mux)
}

func isEmpty(body []byte) bool {
	text := strings.TrimSpace(string(body))
	return len(body) < 16 && (text == "" || text == "{}")
}

func writeHTML(w http.ResponseWriter, status int, page string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, page) // the client has gone
}

// showSignIn sends a page that needs no other file, since those need the token too.
func showSignIn(w http.ResponseWriter, notice string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	writeHTML(w, http.StatusUnauthorized, strings.NewReplacer("/*STYLE*/", dashboardFile("style.css"), "<!--NOTICE-->", notice).Replace(dashboardFile("signin.html")))
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client has gone
}

func refuse(w http.ResponseWriter, status int, reason string) {
	writeJSON(w, status, map[string]string{"error": secret.MaskValues(reason)})
}
