package lenient

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"

	. "scrape/runtime/testenv"
)

// ask sends two requests to a server that gives each the same reply. It returns the status, the header X and the body of
// the first, and whether the second has gone over the same connection.
func ask(t *testing.T, method, reply string, hangsUp bool) (result string) {
	synctest.Test(t, func(t *testing.T) {
		var connections atomic.Int64
		transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			client, server := net.Pipe()
			connections.Add(1)
			go func() {
				defer server.Close()
				for in := bufio.NewReader(server); ; {
					request, err := http.ReadRequest(in)
					if err != nil {
						return
					}
					_, _ = io.Copy(io.Discard, request.Body)
					if _, _ = io.WriteString(server, reply); hangsUp {
						return
					}
				}
			}()
			return Wrap(client), nil
		}}
		defer transport.CloseIdleConnections()
		once := func() string {
			request, err := http.NewRequestWithContext(t.Context(), method, "http://site/", strings.NewReader("form"))
			Must(t, err)
			response, err := transport.RoundTrip(request)
			if err != nil {
				return "error"
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			if err != nil {
				return "error"
			}
			return fmt.Sprint(response.StatusCode, " ", response.Header["X"], " ", string(body))
		}
		result = once()
		Equal(t, "the second answer", once(), result)
		result += map[bool]string{true: ", reused"}[connections.Load() == 1]
	})
	return result
}

const ok, two, chunked = "HTTP/1.1 200 OK\r\n", "Content-Length: 2\r\n", "Transfer-Encoding: chunked\r\n"

const zippedHi = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xcb\xc8\x04\x00\xac\x2a\x93\xd8\x02\x00\x00\x00"

var replies = map[string]string{
	ok + two + "X: 1\r\n\r\nhi":                                      "200 [1] hi, reused",
	ok + chunked + "\r\n1;a=b\r\nh\r\n1 \r\ni\r\n0\r\nX: 1\r\n\r\n":  "200 [] hi, reused",
	"HTTP/1.1 100 Continue\r\n\r\n" + ok + two + "\r\nhi":            "200 [] hi, reused",
	"HTTP/1.1 304 Not Modified\r\n" + two + "\r\n":                   "304 [] , reused",
	ok + "Content-Length: 0\r\n\r\n":                                 "200 [] , reused",
	"\r\n\xef\xbb\xbfhttp/1.1   404Gone\n" + two + "\nhi":            "404 [] hi, reused",
	ok + two + "\r\r\nX: 1\r\n\r\nhi":                                "200 [1] hi, reused",
	ok + "Content-Length: 2\r\r\n\r\r\nhi":                           "200 [] hi, reused",
	"HTTP/2 201\r\n" + two + "\r\nhi":                                "201 [] hi, reused",
	"HTTP/1.1 OK\r\n" + two + "\r\nhi":                               "200 [] hi, reused",
	"HTTP 200 OK\r\n" + two + "\r\nhi":                               "200 [] hi",
	ok + " odd\r\nNo colon\r\n: none\r\nB@d: 1\r\n" + two + "\r\nhi": "200 [] hi, reused",
	ok + "X : 1\r\nx:2\r\n\tand\x013\r\n" + two + "\r\nhi":           "200 [1 2 and 3] hi, reused",

	"HTTP/1.1 200 OK\rX: 1\r" + two + "\r\nhi":                   "200 [1] hi",
	ok + "X: 1\r" + two + "\r\nhi":                               "200 [1] hi",
	"HTTP/1.0 200 OK\r\n" + chunked + "\r\n2\r\nhi\r\n0\r\n\r\n": "200 [] hi",
	"HTTP/1.0 200 OK\r\n" + chunked + two + "\r\nhi":             "200 [] hi",
	ok + "Transfer-Encoding: gzip, chunked\r\n\r\n" + fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(zippedHi), zippedHi): "200 [] hi",
	ok + two + two + "\r\nhi":                                           "200 [] hi",
	ok + "Content-Length: 2, 02\r\n\r\nhi":                              "200 [] hi",
	ok + "Transfer-Encoding: identity\r\n" + two + "\r\nhi":             "200 [] hi",
	ok + chunked + chunked + "\r\n2\r\nhi\r\n0\r\n\r\n":                 "200 [] hi",
	ok + "Content-Length: 1\r\n" + chunked + "\r\n2\r\nhi\r\n0\r\n\r\n": "200 [] hi",
	ok + chunked + "\r\n2\nhi\n0\n\n":                                   "200 [] hi",
	ok + two + "\r\nhi" + ok + two + "\r\nno":                           "200 [] hi",
	"HTTP/1.1 204 No Content\r\n" + two + "\r\nhi":                      "204 [] ",

	ok + two + "Content-Length: 1\r\n\r\nhi":   "error",
	ok + chunked + "\r\n1\r\nhi\r\n0\r\n\r\n":  "error",
	ok + chunked + "\r\n-2\r\nhi\r\n0\r\n\r\n": "error",
	"HTTP/1.1 99999999999999999999 OK\r\n\r\n": "error",
	"<h1>hi</h1>\n": "error",
}

func TestReplies(t *testing.T) {
	for reply, want := range replies {
		Equal(t, reply, ask(t, http.MethodPost, reply, false), want)
	}
	Equal(t, "HEAD", ask(t, http.MethodHead, ok+two+"\r\n", false), "200 [] , reused")
	Equal(t, "endless headers", ask(t, http.MethodGet, ok+strings.Repeat("X: 1\r\n", MaxHead), false), "error")
}

func TestRepliesThatEndWithTheConnection(t *testing.T) {
	for reply, want := range map[string]string{
		ok + "\r\nhi":                                "200 [] hi",
		ok + "Content-Length: many\r\n\r\nhi":        "200 [] hi",
		ok + "Transfer-Encoding: identity\r\n\r\nhi": "200 [] hi",
		ok + chunked + "\r\n2\r\nhi\r\n0\r\n":        "200 [] hi",
		ok + chunked + "\r\n2\r\nhi\r\n":             "error",
		ok + chunked + "\r\n3\r\nhi":                 "error",
		ok + "Content-Length: 3\r\n\r\nhi":           "error",
		ok + "X: 1":                                  "error",
	} {
		Equal(t, reply, ask(t, http.MethodGet, reply, true), want)
	}
}

// playback is a connection on which a request has been sent.
type playback struct {
	net.Conn
	in io.Reader
}

func (p playback) Read(into []byte) (int, error) { return p.in.Read(into) }

func readResponse(in io.Reader) (string, error) {
	response, err := http.ReadResponse(bufio.NewReader(in), nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusOK {
		return "", ErrNotHTTP
	}
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body)), err
}

// FuzzConn holds that the way in which bytes arrive changes nothing, and that a reply of the usual form means what it
// does to net/http.
func FuzzConn(f *testing.F) {
	for reply := range replies {
		f.Add([]byte(reply))
	}
	f.Fuzz(func(t *testing.T, reply []byte) {
		leniently := func(in io.Reader) (string, error) {
			conn := Wrap(playback{in: in})
			conn.isAsked = true
			return readResponse(conn)
		}
		got, err := leniently(bytes.NewReader(reply))
		if trickled, trickleErr := leniently(iotest.OneByteReader(bytes.NewReader(reply))); (err == nil) != (trickleErr == nil) || (err == nil && got != trickled) {
			t.Errorf("whole: %q, %v; byte by byte: %q, %v", got, err, trickled, trickleErr)
		}
		// net/http passes over a name that is followed by a space, and a line that is only a carriage return.
		isUsual := bytes.HasPrefix(reply, []byte(ok)) && !bytes.Contains(reply, []byte(" :")) && !bytes.Contains(reply, []byte("\r\r"))
		if strict, strictErr := readResponse(bytes.NewReader(reply)); isUsual && strictErr == nil && (err != nil || got != strict) {
			t.Errorf("got %q, %v; net/http reads %q", got, err, strict)
		}
	})
}

func TestAfterNextWriteComesOnceAndAfterTheBytes(t *testing.T) {
	client, server := net.Pipe()
	defer client.Close()
	conn, events := Wrap(client), make(chan string, 4)
	conn.AfterNextWrite(func() { events <- "sent" })
	go func() {
		_, _ = conn.Write([]byte("ab"))
		_, _ = conn.Write([]byte("c"))
		close(events)
	}()
	var got []string
	for range 3 {
		var one [1]byte
		if _, err := server.Read(one[:]); err != nil {
			t.Fatal(err)
		} else if one[0] == 'a' { // a pipe's Write lasts until all is read
			got = append(got, fmt.Sprint(len(events), " before the last byte"))
		}
	}
	for event := range events {
		got = append(got, event)
	}
	if want := []string{"0 before the last byte", "sent"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
