package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	. "scrape/runtime/testenv"
)

// docsBlock returns the first block of code in a language from a page of the docs.
func docsBlock(t *testing.T, page, language string) string {
	text, err := os.ReadFile(filepath.Join(Root(), "docs", page))
	Must(t, err)
	_, block, _ := strings.Cut(string(text), "```"+language+"\n")
	block, _, _ = strings.Cut(block, "```")
	return block
}

func TestTheDocumentedUnitIsValid(t *testing.T) {
	t.Parallel()
	p, unit := newProject(t, ""), docsBlock(t, "operations.md", "ini")
	Holds(t, unit, "ExecStart=/usr/local/bin/scrape ")
	p.write("scrape.service", strings.ReplaceAll(unit, "/usr/local/bin/scrape", binary)) // it must exist
	said, err := exec.Command(Tool(t, "systemd-analyze"), "verify", filepath.Join(p.dir, "scrape.service")).CombinedOutput()
	if err != nil || strings.Contains(string(said), "scrape.service") { // an unknown key is only a warning
		t.Errorf("%v: %s", err, said)
	}
}

func TestSignInBehindTheDocumentedProxy(t *testing.T) {
	nginx, w := Tool(t, "nginx"), openWindow(t)
	p := newProject(t, `emit { title = "lamp" }`)
	p.env = []string{"SCRAPE_TOKEN=sesame"}
	s := p.serve("--host", "scrape.example.com")
	s.command("site", "run")

	lender := httptest.NewTLSServer(nil) // of its certificate and its port
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	Must(t, err)
	p.write("pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	address := lender.Listener.Addr().(*net.TCPAddr)
	p.write("nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid pid; events {}
		http { access_log off; client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
		server { listen %s ssl; ssl_certificate pem; ssl_certificate_key pem; %s } }`,
		address, strings.ReplaceAll(docsBlock(t, "operations.md", "nginx"), "http://127.0.0.1:8700", s.url)))
	proxy := exec.Command(nginx, "-p", p.dir, "-e", "log", "-c", "nginx.conf")
	Must(t, proxy.Start())
	t.Cleanup(func() { _, _ = proxy.Process.Kill(), proxy.Wait() })
	Await(t, "nginx", func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	})

	w.do(chromedp.Navigate(fmt.Sprintf("https://scrape.example.com:%d/#/sites/site/items", address.Port)))
	w.press("#token", "wrong"+kb.Enter)
	w.says("That is not the token")
	w.press("#token", "sesame"+kb.Enter)
	w.says("lamp")
	w.click("[data-command=run]")
	s.awaitRun("site", 2)
	w.click(".top form button")
	w.await(`window.token`)
}
