package fetch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"

	"scrape/runtime/fetch/lenient"
)

// tunnel connects to a host through a proxy. Its errors are those that net/http would give, which isProxysFault reads.
func (t *transports) tunnel(ctx context.Context, through *url.URL, hostPort string) (net.Conn, error) {
	usualPort := map[string]string{"http": "80", "https": "443"}[through.Scheme]
	address := net.JoinHostPort(through.Hostname(), cmp.Or(through.Port(), usualPort, "1080"))
	conn, err := t.network.connect(ctx, address, false)
	if err == nil && through.Scheme == "https" {
		conn, err = t.secure(ctx, conn, address, false)
	}
	if err != nil {
		return nil, &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err}
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if usualPort == "" {
		err = askSOCKS(ctx, conn, through, hostPort)
	} else {
		err = askToConnect(conn, through, hostPort)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// dialled is a proxy.Dialer whose connection has been made.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }

func askSOCKS(ctx context.Context, conn net.Conn, through *url.URL, hostPort string) error {
	dialer, err := proxy.FromURL(through, dialled{conn})
	if err == nil {
		_, err = dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", hostPort)
	}
	return err
}

// askToConnect reads no further than the answer's head, since a TLS server waits for its client to begin.
func askToConnect(conn net.Conn, through *url.URL, hostPort string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: hostPort}, Host: hostPort, Header: http.Header{}}
	if through.User != nil {
		password, _ := through.User.Password()
		request.Header.Set("Proxy-Authorization", BasicAuth(through.User.Username(), password))
	}
	toProxy := lenient.Wrap(conn)
	if err := request.Write(toProxy); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(toProxy), request) //nolint:bodyclose // what follows is the tunnel
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusProxyAuthRequired || response.StatusCode == http.StatusUnauthorized:
		return errProxyRefuses
	case response.StatusCode/100 != 2:
		return errors.New("the proxy answers " + statusText(response.StatusCode))
	}
	return nil
}
