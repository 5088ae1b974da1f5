// Package devtools starts or joins a Chromium, and carries the DevTools protocol to its pages.
//
// It uses chromedp's transports and its protocol types, but not its Browser, which attaches to a new window only once
// that is running. By then the window's first request has gone by unseen.
package devtools

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// ErrClosed ends the calls to a browser or a page that is gone.
var ErrClosed = errors.New("the connection to the browser has closed")

// Refusal is the browser's answer to a command that it cannot carry out.
type Refusal struct{ Message string }

func (r *Refusal) Error() string { return r.Message }

// Listener gets a session's events, in order, with their parameters as JSON. It must not wait for the browser.
type Listener func(method string, params []byte)

// Conn is the connection to one browser. It is safe for concurrent use.
type Conn struct {
	// Browser is the session of the browser itself.
	Browser *Session

	transport chromedp.Transport
	// end disposes of the browser, once the transport is closed.
	end  func()
	done chan struct{}

	mu       sync.Mutex
	lastID   int64
	awaited  map[int64]chan *cdproto.Message
	sessions map[target.SessionID]*Session
}

// Session is the line to one page.
type Session struct {
	conn     *Conn
	id       target.SessionID
	listener Listener
	// gone closes when the page has, or the browser.
	gone chan struct{}
}

func newConn(transport chromedp.Transport, listener Listener, end func()) *Conn {
	c := &Conn{
		transport: transport, end: end, done: make(chan struct{}),
		awaited: map[int64]chan *cdproto.Message{}, sessions: map[target.SessionID]*Session{},
	}
	c.Browser = c.Session("", listener)
	go c.read()
	return c
}

// Session returns the line to a page that the browser has attached. Drop must follow, unless the browser ends.
func (c *Conn) Session(id target.SessionID, listener Listener) *Session {
	s := &Session{conn: c, id: id, listener: listener, gone: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sessions[id] = s
	return s
}

// Drop ends the calls to a page that has been detached.
func (c *Conn) Drop(id target.SessionID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.sessions[id]; s != nil {
		close(s.gone)
		delete(c.sessions, id)
	}
}

// Done closes when the connection has.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Close ends the connection, and the browser if Launch has started it.
func (c *Conn) Close() {
	_ = c.transport.Close() // it may have broken
	c.end()
}

func (c *Conn) read() {
	defer close(c.done)
	for {
		message := &cdproto.Message{}
		if c.transport.Read(context.Background(), message) != nil {
			return
		}
		c.mu.Lock()
		answered, session := c.awaited[message.ID], c.sessions[message.SessionID]
		delete(c.awaited, message.ID)
		c.mu.Unlock()
		if answered != nil {
			answered <- message
		} else if message.Method != "" && session != nil && session.listener != nil {
			session.listener(string(message.Method), message.Params)
		}
	}
}

func (c *Conn) forget(id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.awaited, id)
}

func (s *Session) write(method string, params any, answered chan *cdproto.Message) (id int64, err error) {
	encoded, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	if err != nil {
		return 0, err
	}
	c := s.conn
	c.mu.Lock()
	c.lastID++
	id = c.lastID
	if answered != nil {
		c.awaited[id] = answered
	}
	c.mu.Unlock()
	if c.transport.Write(context.Background(), &cdproto.Message{ID: id, SessionID: s.id, Method: cdproto.MethodType(method), Params: encoded}) != nil {
		return id, ErrClosed
	}
	return id, nil
}

// Send gives a command whose outcome does not matter. A session carries out its commands in order.
func Send[P, R any](s *Session, command cdp.Command[P, R], params P) {
	_, _ = s.write(command.Method, params, nil) // the next Call meets the same fault
}

// Call gives a command and waits for its result. The error is a *Refusal, ErrClosed, or the context's cause.
func Call[P, R any](ctx context.Context, s *Session, command cdp.Command[P, R], params P) (result R, err error) {
	answered := make(chan *cdproto.Message, 1)
	id, err := s.write(command.Method, params, answered)
	defer s.conn.forget(id)
	if err != nil {
		return result, err
	}
	select {
	case answer := <-answered:
		if answer.Error != nil {
			return result, &Refusal{answer.Error.Message}
		}
		return result, jsonv2.Unmarshal(answer.Result, &result, chromedp.DefaultUnmarshalOptions)
	case <-s.gone:
		return result, ErrClosed
	case <-s.conn.done:
		return result, ErrClosed
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}

// Decode reads an event's parameters. Fields that do not fit stay empty.
func Decode[E any](params []byte) (event E) {
	_ = json.Unmarshal(params, &event)
	return event
}
