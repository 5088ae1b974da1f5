package devtools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
)

// Dial joins a running browser at its WebSocket address.
func Dial(ctx context.Context, url string, listener Listener) (*Conn, error) {
	transport, err := remote.DialContext(ctx, url)
	if err != nil {
		return nil, err
	}
	return newConn(transport, listener, func() {}), nil
}

// Launch starts a browser, which has the folder profile to itself. It is driven through pipes, and so ends when this
// process does, however that is.
func Launch(ctx context.Context, program, profile string, flags []string, listener Listener) (*Conn, error) {
	_ = os.RemoveAll(profile) // a killed run's; the browser copes with what stays
	if err := os.MkdirAll(profile, 0o700); err != nil {
		return nil, err
	}
	complaints, err := os.Create(filepath.Join(profile, "stderr"))
	if err != nil {
		return nil, err
	}
	defer complaints.Close()
	itsInput, commands, inputErr := os.Pipe()
	answers, itsOutput, outputErr := os.Pipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	transport := chromedp.NewPipeConn(answers, commands)
	command := exec.Command(program, append([]string{"--remote-debugging-pipe", "--user-data-dir=" + profile}, flags...)...)
	if os.Getuid() == 0 { // it does not start as root otherwise
		command.Args = append(command.Args, "--no-sandbox")
	}
	command.Stderr = complaints
	givePipes(command, itsInput, itsOutput)
	err = errors.Join(command.Start(), itsInput.Close(), itsOutput.Close())
	if err != nil {
		return nil, errors.Join(err, transport.Close())
	}
	conn := newConn(transport, listener, func() {
		const grace = 2 * time.Second
		overdue := time.AfterFunc(grace, func() { kill(command) })
		_ = command.Wait() // it may have crashed
		overdue.Stop()
		_ = os.RemoveAll(profile) // the next Launch tries again
	})
	if _, err := Call(ctx, conn.Browser, browser.GetVersion, cdp.Empty{}); err != nil {
		said, _ := os.ReadFile(complaints.Name()) // it only explains
		conn.Close()
		return nil, fmt.Errorf("%w: %.500s", err, strings.TrimSpace(string(said)))
	}
	return conn, nil
}
