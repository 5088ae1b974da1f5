// Package lenient reads HTTP/1 responses as a browser does, and hands them to net/http in the strict form that it demands.
// It is the one place that forgives a sloppy status line, header or framing.
//
// Forgiving framing means guessing where a response ends, and a wrong guess would give the rest to the next request. So
// a connection on which anything was in doubt serves no other.
package lenient

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"unicode"
)

// MaxHead bounds a response's status line and headers.
const MaxHead = 1 << 20

// ErrLongHead says that they go on past that.
var ErrLongHead = fmt.Errorf("response headers exceeded %d bytes", MaxHead)

// ErrNotHTTP says that the answer does not begin with a status line.
var ErrNotHTTP = errors.New("malformed HTTP response")

var errSpent = errors.New("the connection serves no further request")

// Conn wraps a client's connection, above any TLS. It takes one request at a time, as net/http sends them.
type Conn struct {
	net.Conn
	in *bufio.Reader
	// stored is what in reads from, under ReadStored.
	stored *bytes.Reader
	// ready is for Read to give first. Then come so many bytes of the server's own, and then next says what follows.
	ready, line []byte
	passing     int64
	next        func() error
	// endsWithPassing says that those bytes end the response.
	endsWithPassing bool

	mu sync.Mutex
	// isAsked holds from a request's first byte to its response's last, and isHead says that its method is HEAD.
	isAsked, isHead bool
	// isSpent says that the present response is the last.
	isSpent bool
	// afterWrite is for the next Write, or nil.
	afterWrite func()
}

// Wrap returns a connection on which nothing has been asked yet.
func Wrap(conn net.Conn) *Conn {
	c := &Conn{Conn: conn, in: bufio.NewReader(conn)}
	c.next = c.readHead
	return c
}

// AfterNextWrite has sent called once the next request's first bytes have gone out. net/http's own trace tells only that
// they are in its buffer.
func (c *Conn) AfterNextWrite(sent func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.afterWrite = sent
}

// Write refuses a new request on a spent connection. Nothing is sent then, so net/http takes another.
func (c *Conn) Write(data []byte) (int, error) {
	c.mu.Lock()
	isRefused := c.isSpent && !c.isAsked
	if !c.isAsked && !isRefused {
		c.isAsked, c.isHead = true, bytes.HasPrefix(data, []byte("HEAD "))
	}
	afterWrite := c.afterWrite
	c.afterWrite = nil
	c.mu.Unlock()
	if isRefused {
		return 0, errSpent
	} else if afterWrite != nil {
		defer afterWrite()
	}
	return c.Conn.Write(data)
}

func (c *Conn) Read(into []byte) (int, error) {
	for len(c.ready) == 0 && c.passing == 0 {
		if err := c.next(); err != nil {
			c.spend()
			c.ready, c.passing, c.next = nil, 0, func() error { return err }
			return 0, err
		}
	}
	if len(c.ready) > 0 {
		n := copy(into, c.ready)
		c.ready = c.ready[n:]
		return n, nil
	}
	n, err := c.in.Read(into[:min(int64(len(into)), c.passing)])
	c.passing -= int64(n)
	if c.passing == 0 && c.endsWithPassing {
		c.endResponse()
	}
	return n, err
}

func (c *Conn) spend() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isSpent = true
}

// endResponse comes before net/http has the last byte, since it may then send the next request.
func (c *Conn) endResponse() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isAsked, c.isSpent, c.next = false, c.isSpent || c.in.Buffered() > 0, c.readHead
	if c.isSpent {
		c.next = func() error { return io.EOF }
	}
}

// awaitAnswer waits for a response's first byte. One that nobody has asked for ends the connection.
func (c *Conn) awaitAnswer() (isToHead bool, err error) {
	if _, err := c.in.Peek(1); err != nil {
		return false, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isAsked {
		c.isSpent = true
		return false, io.EOF
	}
	return c.isHead, nil
}

// readLine returns one without its end, and the length of that end: 1 for a bare line feed. The line is valid until the
// next call, and its length is taken from room.
func (c *Conn) readLine(room *int) (line []byte, ending int, err error) {
	c.line = c.line[:0]
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		line, err = c.in.ReadSlice('\n')
		c.line, *room = append(c.line, line...), *room-len(line)
		if *room < 0 {
			return nil, 0, ErrLongHead
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	line = bytes.TrimRight(c.line, "\r\n")
	return line, len(c.line) - len(line), err
}

func (c *Conn) readStatusLine(room *int) (h head, err error) {
	var line []byte
	for len(line) == 0 && err == nil {
		line, _, err = c.readLine(room)
		line = bytes.TrimLeft(line, " \t\r")
	}
	status, fields, _ := bytes.Cut(line, []byte{'\r'})
	h, isHTTP := parseStatusLine(status)
	if len(line) > 0 && !isHTTP {
		return h, fmt.Errorf("%w %.40q", ErrNotHTTP, line)
	}
	h.addAll(fields)
	return h, err
}

// readFields reads lines up to an empty one, and gives each to add together with those that continue it.
func (c *Conn) readFields(room *int, add func(field []byte)) error {
	var field []byte
	for lastEnding := 0; ; {
		line, ending, err := c.readLine(room)
		if err != nil {
			return err
		} else if len(line) == 0 && ending > max(len("\r\n"), lastEnding) { // a stray CR, unless all lines end so
			continue
		}
		lastEnding = ending
		if len(field) > 0 && len(line) > 0 && (line[0] == ' ' || line[0] == '\t') {
			field = append(append(field, ' '), bytes.TrimLeft(line, " \t")...)
			continue
		}
		add(field)
		if len(line) == 0 {
			return nil
		}
		field = append(field[:0], line...)
	}
}

func (c *Conn) readHead() error {
	isToHead, err := c.awaitAnswer()
	if err != nil {
		return err
	}
	room := MaxHead
	h, err := c.readStatusLine(&room)
	if err == nil {
		err = c.readFields(&room, h.addAll)
	}
	if err != nil {
		return err
	}
	// HTTP/1.0 has no chunks, so only the body shows whether its server means the header.
	if slices.Contains(h.codings, "chunked") && (h.isOld || c.stored != nil) && !isToHead && !h.hasNoBody() && !c.beginsWithChunk() {
		h.codings = []string{"identity"}
	}
	by, length, err := h.frame()
	if err != nil {
		return err
	} else if h.isDoubtful {
		c.spend()
	}
	if c.stored != nil && by == byLength {
		length = max(length, int64(c.in.Buffered()+c.stored.Len()))
	}
	c.ready, c.endsWithPassing = h.appendTo(make([]byte, 0, len(h.fields)+64), by, length), by == byLength
	switch {
	case h.status < http.StatusOK && h.status != http.StatusSwitchingProtocols: // another head follows
	case isToHead || h.hasNoBody() || (by == byLength && length == 0):
		c.endResponse()
	case by == byChunks:
		c.next = c.readChunk
	case by == byLength:
		c.passing = length
	default:
		c.passing = 1<<63 - 1
	}
	return nil
}

func (c *Conn) beginsWithChunk() bool {
	const longestSize = 16
	for length := 1; length <= longestSize; length++ {
		start, err := c.in.Peek(length)
		if err != nil {
			break
		} else if last := rune(start[length-1]); !unicode.Is(unicode.ASCII_Hex_Digit, last) {
			return length > 1 && (last == '\r' || last == '\n')
		}
	}
	return false
}

// longestChunkLine leaves room for extensions.
const longestChunkLine = 16 << 10

var errBadChunk = errors.New("malformed chunked encoding")

// readChunkLine notes a bare line feed as a doubt.
func (c *Conn) readChunkLine() ([]byte, error) {
	line, ending, err := c.readLine(new(longestChunkLine))
	if errors.Is(err, ErrLongHead) {
		return nil, errBadChunk
	} else if ending != len("\r\n") {
		c.spend()
	}
	return line, err
}

func (c *Conn) readChunk() error {
	line, err := c.readChunkLine()
	if err != nil {
		return err
	}
	digits, _, _ := bytes.Cut(line, []byte{';'})
	size, err := strconv.ParseUint(string(bytes.Trim(digits, " \t")), 16, 63)
	if err != nil {
		return errBadChunk
	} else if size > 0 {
		c.ready, c.passing, c.next = append(strconv.AppendUint(nil, size, 16), "\r\n"...), int64(size), c.endChunk
		return nil
	}
	if c.readFields(new(MaxHead), func([]byte) {}) != nil { // the body is whole all the same
		c.spend()
	}
	c.ready = []byte("0\r\n\r\n")
	c.endResponse()
	return nil
}

func (c *Conn) endChunk() error {
	line, err := c.readChunkLine()
	if err == nil && len(line) > 0 {
		return errBadChunk
	}
	c.ready, c.next = []byte("\r\n"), c.readChunk
	return err
}
