package inspect

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// The socket lies in the site's folder, which only its owner can read. Where that path would be too long for a
// socket, it lies in a private temporary folder, and the file SOCKET.path names it.
const (
	socketName    = "socket"
	pointerName   = "SOCKET.path"
	longestPath   = 100
	tempPrefix    = "scrape-socket-"
	clientTimeout = 30 * time.Second
)

// frame is one message from the running process. The last has End set.
type frame struct {
	Answer
	End, NeverRun bool
	Error         string
}

func socketPath(siteDir string) string {
	if path, err := os.ReadFile(filepath.Join(siteDir, pointerName)); err == nil {
		return string(path)
	}
	return filepath.Join(siteDir, socketName)
}

// removeSocket also removes what a killed process has left.
func removeSocket(siteDir string) {
	if path := socketPath(siteDir); strings.HasPrefix(filepath.Base(filepath.Dir(path)), tempPrefix) {
		_ = os.Remove(path)
		_ = os.Remove(filepath.Dir(path))
	}
	_ = os.Remove(filepath.Join(siteDir, socketName))
	_ = os.Remove(filepath.Join(siteDir, pointerName))
}

func listen(siteDir string) (net.Listener, error) {
	removeSocket(siteDir)
	if path, err := filepath.Abs(socketPath(siteDir)); err == nil && len(path) < longestPath {
		if listener, err := net.Listen("unix", path); err == nil { // not every file system has sockets
			return listener, nil
		}
	}
	folder, err := os.MkdirTemp("", tempPrefix)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder, socketName)
	if err := os.WriteFile(filepath.Join(siteDir, pointerName), []byte(path), 0o600); err != nil {
		return nil, errors.Join(err, os.Remove(folder))
	}
	return net.Listen("unix", path)
}

// Listen answers other processes until stop is called, which waits for the answers under way. The caller must
// hold the site.
func (s *Service) Listen(siteDir string) (stop func(), err error) {
	listener, err := listen(siteDir)
	if err != nil {
		removeSocket(siteDir)
		return nil, err
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // out of descriptors, for now
				time.Sleep(100 * time.Millisecond)
				continue
			}
			serving.Go(func() { s.serve(conn) })
		}
	})
	return func() {
		_ = listener.Close()
		serving.Wait()
		removeSocket(siteDir)
	}, nil
}

// impatientConn drops a client that has stopped reading, which would otherwise hold up the run's end.
type impatientConn struct{ net.Conn }

func (c impatientConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(clientTimeout))
	return c.Conn.Write(data)
}

func (s *Service) serve(conn net.Conn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(clientTimeout))
	var question Question
	if gob.NewDecoder(conn).Decode(&question) != nil {
		return
	}
	out := bufio.NewWriterSize(impatientConn{conn}, 64<<10)
	frames, last := gob.NewEncoder(out), frame{End: true}
	if err := s.Answer(question, func(answer Answer) error { return frames.Encode(frame{Answer: answer}) }); err != nil {
		last.Error, last.NeverRun = err.Error(), errors.Is(err, ErrNeverRun)
	}
	if frames.Encode(last) == nil {
		_ = out.Flush() // the client has gone
	}
}

func dial(siteDir string) (net.Conn, error) {
	path := socketPath(siteDir)
	if absolute, err := filepath.Abs(path); err == nil && len(absolute) < len(path) {
		path = absolute
	}
	return net.Dial("unix", path)
}

// Answers reports whether a process is running the site.
func Answers(siteDir string) bool {
	conn, err := dial(siteDir)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// ErrNoAnswer says that no process took the question, which can be asked again.
var ErrNoAnswer = errors.New("no running scrape answers")

// Ask puts a question to the process that is running the site.
func Ask(siteDir string, question Question, receive func(Answer) error) error {
	conn, err := dial(siteDir)
	if err != nil {
		return ErrNoAnswer
	}
	defer conn.Close()
	if gob.NewEncoder(conn).Encode(question) != nil {
		return ErrNoAnswer
	}
	for frames, first := gob.NewDecoder(conn), true; ; first = false {
		var next frame
		switch err := frames.Decode(&next); {
		case err != nil && first:
			return ErrNoAnswer
		case err != nil:
			return fmt.Errorf("the running scrape ended before it had answered; try again (%w)", err)
		case next.NeverRun:
			return ErrNeverRun
		case next.Error != "":
			return errors.New(next.Error)
		case next.End:
			return nil
		}
		if err := receive(next.Answer); err != nil {
			return err
		}
	}
}
