package fetch

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"scrape/cache"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// tlsServer shows a certificate for 127.0.0.1, whose serial number is negative, from an authority that it does not send.
func tlsServer(t *testing.T, config *tls.Config, handler http.HandlerFunc) (address string, authority *x509.CertPool) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Must(t, err)
	issuer := &x509.Certificate{SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "Mock CA"}, IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour)}
	issuerDER, err := x509.CreateCertificate(rand.Reader, issuer, issuer, &key.PublicKey, key)
	Must(t, err)
	issuer, err = x509.ParseCertificate(issuerDER)
	Must(t, err)
	leaf, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		SerialNumber: big.NewInt(0x7a7b7c7d), IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: issuer.NotAfter, IssuingCertificateURL: []string{"http://ca.test/mock.crt"},
		Subject: pkix.Name{CommonName: "shop"},
	}, issuer, &key.PublicKey, key)
	Must(t, err)
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{withNegativeSerial(t, leaf, key)}, PrivateKey: key}}
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	authority = x509.NewCertPool()
	authority.AddCert(issuer)
	return server.URL, authority
}

// withNegativeSerial sets the sign and signs again, since package x509 makes no such certificate.
func withNegativeSerial(t *testing.T, der []byte, key *rsa.PrivateKey) []byte {
	der[bytes.Index(der, []byte{0x7a, 0x7b, 0x7c, 0x7d})] |= 0x80
	parsed, err := x509.ParseCertificate(der)
	Must(t, err)
	Equal(t, "the serial's sign", parsed.SerialNumber.Sign(), -1)
	digest := sha256.Sum256(parsed.RawTBSCertificate)
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	Must(t, err)
	return append(der[:len(der)-len(signature)], signature...)
}

// sloppyReply answers in a way that net/http alone refuses.
func sloppyReply(w http.ResponseWriter, _ *http.Request) {
	conn, _, _ := http.NewResponseController(w).Hijack()
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nNo colon\r\nContent-Length: 2, 2\r\n\r\nok")
	_ = conn.Close()
}

func TestOldTLSServers(t *testing.T) {
	address, authority := tlsServer(t, &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}}, sloppyReply)
	Equal(t, "with its authority", newClient(t, func(o *Options) { o.RootCAs = authority }).get(address), "ok")
	_, err := newClient(t).Attempt(t.Context(), &Call{Request: Get(weburl.FromSerialized(address + "/")), Waiting: t.Context()})
	Holds(t, fmt.Sprint(err), `no intermediate certificate, and its issuer "Mock CA" is unknown`, "http://ca.test/mock.crt")
}

func TestATunnelThroughAProxyThatOffersHTTP2(t *testing.T) {
	target, _ := tlsServer(t, &tls.Config{}, sloppyReply)
	proxy, _ := tlsServer(t, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}, func(w http.ResponseWriter, r *http.Request) {
		if r.TLS.NegotiatedProtocol == "h2" || r.Method != http.MethodConnect {
			_, _ = io.WriteString(w, "forwarded, by "+r.Proto+r.TLS.NegotiatedProtocol)
			return
		}
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		if server, err := net.Dial("tcp", r.Host); err == nil {
			defer server.Close()
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(server, client) }()
			_, _ = io.Copy(client, server)
		}
	})
	through, err := url.Parse(proxy)
	Must(t, err)
	c := newClient(t, func(o *Options) { o.SkipTLSVerify, o.Proxies = true, []*url.URL{through} })
	Equal(t, "https", c.get(target), "ok")
	Equal(t, "http", c.get("http://shop.test/"), "forwarded, by HTTP/1.1")
}

func TestA304UpdatesTheStoredHeaders(t *testing.T) {
	got := &answer{status: 304, header: http.Header{"X-Total": {"21"}, "Link": {"<?page=2>"}, "Content-Length": {"0"}, "Content-Type": {"text/plain"}}}
	got.confirm(&cache.Entry{Status: 200, Header: http.Header{"X-Total": {"20"}, "X-Kept": {"1"}, "Content-Length": {"2"}, "Content-Type": {"application/json"}}})
	Equal(t, "headers", fmt.Sprint(got.header), "map[Content-Length:[2] Content-Type:[application/json] Link:[<?page=2>] X-Kept:[1] X-Total:[21]]")
}

func TestAHostsCookieAndItsDomainsAreTwo(t *testing.T) {
	c, site := newClient(t), weburl.FromSerialized("http://example.com/")
	Must(t, c.jar.accept(site, http.Header{"Set-Cookie": {"sid=new", "sid=; Domain=example.com; Max-Age=0", "id=host", "id=domain; Domain=example.com"}}))
	Equal(t, "for the host", c.jar.header(site, ""), "sid=new; id=host; id=domain")
	Equal(t, "for a subdomain", c.jar.header(weburl.FromSerialized("http://www.example.com/"), ""), "id=domain")
}

var dispositions = map[string]string{
	`attachment; filename="a; b.pdf"`: "a; b.pdf", `attachment; filename=Year report (1).pdf; size=3`: "Year report (1).pdf",
	`filename=a.pdf`: "a.pdf", `attachment;FileName = "a.pdf";`: "a.pdf", `attachment; filename="a.pdf`: "a.pdf",
	`attachment; filename="a.pdf"; filename="b.pdf"`: "a.pdf", `attachment; filename="say \"hi\".txt"`: `say "hi".txt`,
	`attachment; filename="e.pdf"; filename*=UTF-8''%C3%A9%20a.pdf`: "é a.pdf", `attachment; filename*="iso-8859-1'en'%E9.pdf"`: "é.pdf",
	`attachment; filename="%C3%A9.pdf"`: "é.pdf", `attachment; filename="100%.pdf"`: "100%.pdf", "attachment; filename=\xe9.pdf": "é.pdf",
	`attachment; filename="=?UTF-8?B?w6kucGRm?="`: "é.pdf", `attachment; filename="C:\dir\a.pdf"`: `C:\dir\a.pdf`,
	`inline; name="filename=no"`: "", `attachment`: "",
}

func TestNamesInContentDisposition(t *testing.T) {
	for header, want := range dispositions {
		Equal(t, header, dispositionName(header), want)
	}
}

func FuzzDisposition(f *testing.F) {
	for header := range dispositions {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		if name := nameOf(weburl.FromSerialized("http://a/"), http.Header{"Content-Disposition": {header}}); name == "" || strings.ContainsAny(name, `/\`) || name[0] == '.' {
			t.Errorf("the name is %q", name)
		}
	})
}

func FuzzGzip(f *testing.F) {
	f.Add(compress(f, "gzip", []byte("some text")))
	f.Fuzz(func(t *testing.T, coded []byte) {
		read := func(in io.Reader, err error) ([]byte, error) {
			if err != nil {
				return nil, err
			}
			return io.ReadAll(io.LimitReader(in, 1<<20))
		}
		got, err := read(newDeflated(bufio.NewReader(bytes.NewReader(coded)), true))
		if want, strictErr := read(gzip.NewReader(bytes.NewReader(coded))); strictErr == nil && (err != nil || !bytes.Equal(got, want)) {
			t.Errorf("got %q, %v; package gzip reads %q", got, err, want)
		}
	})
}

func TestXHTML(t *testing.T) {
	response := NewResponse(Get(weburl.FromSerialized("http://a/")), &cache.Entry{
		Header: http.Header{"Content-Type": {"application/xhtml+xml"}},
		Body: []byte(`<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="a.js"/><style><![CDATA[p>b{}]]></style></head>` +
			`<body><a id="top"/><textarea/><p>1<br/><![CDATA[<2> &amp;]]></p></body></html>`),
	}, false)
	document, err := response.Document()
	Must(t, err)
	selector, err := dom.Compile("body > p")
	Must(t, err)
	paragraphs := slices.Collect(document.Root().Select(selector))
	Equal(t, "paragraphs", len(paragraphs), 1)
	Equal(t, "text", paragraphs[0].Text(), "1 <2> &amp;")
}
