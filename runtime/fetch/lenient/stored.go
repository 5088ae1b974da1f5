package lenient

import (
	"bufio"
	"bytes"
	"net/http"
)

// ReadStored reads a response that an archive holds, where the record's end is the body's. Archivers often undo the
// framing and keep its headers, so chunks count only if the body begins with one, and a length only if the body is shorter.
func ReadStored(message []byte) (*http.Response, error) {
	stored := bytes.NewReader(message)
	c := &Conn{in: bufio.NewReader(stored), stored: stored, isAsked: true}
	c.next = c.readHead
	for in := bufio.NewReader(c); ; {
		if response, err := http.ReadResponse(in, nil); err != nil || response.StatusCode >= http.StatusOK {
			return response, err
		}
	}
}
