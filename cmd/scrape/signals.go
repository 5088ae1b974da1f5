package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
)

// interruption is the cause of a context that a signal ended.
type interruption syscall.Signal

func (i interruption) Error() string { return fmt.Sprint("signal: ", syscall.Signal(i)) }

func (i interruption) exitCode() int { return 128 + int(i) }

// untilInterrupted returns a context that the first Ctrl-C or SIGTERM ends. The second ends the process at once,
// which loses nothing.
func untilInterrupted(log *slog.Logger) context.Context {
	// With this, writing to a closed pipe is an error that the run can stop on, not the end of the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		cancel(interruption((<-signals).(syscall.Signal)))
		log.Info("stopping; a second Ctrl-C stops at once")
		os.Exit(interruption((<-signals).(syscall.Signal)).exitCode())
	}()
	return ctx
}
