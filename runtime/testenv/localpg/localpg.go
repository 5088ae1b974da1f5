// Package localpg runs a PostgreSQL server in a temporary folder, on loopback, for tests and benchmarks.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrMissing says that PostgreSQL is not installed.
var ErrMissing = errors.New("PostgreSQL is not installed")

// Password is the one in URL.
const Password = "hunter2"

// Server is a running server.
type Server struct {
	URL string

	programs, dir string
	port          int
	settings      []string
	process       *exec.Cmd
}

// Start takes settings as NAME=VALUE. Close must follow.
func Start(settings ...string) (s *Server, err error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		return nil, ErrMissing
	}
	s = &Server{programs: filepath.Dir(found[len(found)-1]), settings: settings}
	if s.dir, err = os.MkdirTemp("", "scrape-postgres-"); err != nil {
		return nil, err
	}
	if err := s.initialise(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) initialise() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.URL = fmt.Sprintf("postgres://scrape:%s@127.0.0.1:%d/postgres?sslmode=disable", Password, s.port)
	if err := errors.Join(listener.Close(), os.WriteFile(filepath.Join(s.dir, "password"), []byte(Password), 0o644), handOver(s.dir)); err != nil {
		return err
	}
	if out, err := s.command("initdb", "-D", "data", "-U", "scrape", "-A", "scram-sha-256", "--pwfile", "password", "--no-sync", "-E", "UTF8", "--no-locale").CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, out)
	}
	return s.Resume()
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.programs, name), args...)
	command.Dir, command.SysProcAttr = s.dir, unprivileged()
	return command
}

// Resume starts a server that was stopped, and waits until it answers.
func (s *Server) Resume() error {
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", fmt.Sprint(s.port), "-k", ""}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	s.process = s.command("postgres", args...)
	err := s.process.Start()
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err = s.Query("SELECT 1"); err == nil {
			break
		}
	}
	return err
}

// Query runs a statement, and returns the first value of its result as text.
func (s *Server) Query(sql string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return "", err
	}
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err = errors.Join(err, conn.Close(ctx)); err != nil || len(results[0].Rows) == 0 {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}

// PID returns the id of the process that starts all the server's others.
func (s *Server) PID() int { return s.process.Process.Pid }

// Crash stops the server with no checkpoint, so that it must recover.
func (s *Server) Crash() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Signal(immediateShutdown) // it may have ended
		_ = s.process.Wait()
	}
	s.process = nil
}

// Close stops the server, and removes its folder.
func (s *Server) Close() {
	s.Crash()
	_ = os.RemoveAll(s.dir)
}
