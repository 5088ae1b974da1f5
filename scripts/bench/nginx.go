//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// nginx serves the folder www, and the trees of small pages under /tree.
type nginx struct {
	process *exec.Cmd
	url     string
}

// The page /tree/N/DIGITS links to the ten pages with one digit more, until it has N digits.
const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log error.log;
events { worker_connections 1024; }
http {
  types { text/html html; text/plain txt; text/javascript js; application/json json; } default_type text/html; charset utf-8;
  access_log off; sendfile on; keepalive_requests 10000000;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {
    listen ADDRESS; root www;
    location ~ "^/tree/(?:2/\d{2}|3/\d{3}|5/\d{5}|6/\d{6})$" { return 200 '<title>Leaf</title><h1>$uri</h1><p>A small page.'; }
    location /tree/ { return 200 '<title>Branch</title><h1>$uri</h1><ul>LINKS</ul>'; }
  }
}`

func startNginx(dir string) (*nginx, error) {
	program, err := exec.LookPath("nginx")
	if err != nil {
		if program, err = exec.LookPath("/usr/sbin/nginx"); err != nil {
			return nil, errors.New("nginx is not installed; Debian's package is nginx-light")
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	address := free.Addr().String()
	var links strings.Builder
	for digit := range 10 {
		fmt.Fprintf(&links, `<li><a href="${uri}%d">more</a>`, digit)
	}
	config := strings.NewReplacer("ADDRESS", address, "LINKS", links.String()).Replace(nginxConfig)
	err = cmp.Or(free.Close(), writeFile(filepath.Join(dir, "nginx.conf"), config),
		writeFile(filepath.Join(dir, "www", "robots.txt"), "User-agent: *\nDisallow: /cart\nDisallow: /account/\n"))
	if err != nil {
		return nil, err
	}
	server := &nginx{exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "error.log"), "http://" + address}
	server.process.Stderr = os.Stderr
	if err := server.process.Start(); err != nil {
		return nil, err
	}
	for range 100 {
		if conn, err := net.Dial("tcp", address); err == nil {
			return server, conn.Close()
		}
		time.Sleep(50 * time.Millisecond)
	}
	server.stop()
	return nil, errors.New("nginx did not start")
}

func (n *nginx) stop() {
	_ = n.process.Process.Kill()
	_ = n.process.Wait()
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o666)
}
