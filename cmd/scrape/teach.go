package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"scrape/runtime/app/teach"
	"scrape/runtime/engine"
	"scrape/runtime/extract/entity"
	"scrape/runtime/web/weburl"
)

type teachFlags struct {
	teach.Options
	scriptFlags
	port    uint16
	model   string
	refresh bool
}

func teachCommand() *cobra.Command {
	f := &teachFlags{}
	command := &cobra.Command{
		Use:   "teach NAME URL...",
		Short: "Write a scraper by clicking on a site's pages",
		Long: `Serve a local page on which you click a site's values and links, and see the items and the
script at once. Save writes NAME.lua and its recorded tests.

With --entities DIR there is no NAME: you mark text, and DIR gets pages for scrape train.`,
		Example: "  scrape teach books http://demo.scrape.test/books/\n  scrape teach --entities pages https://example.com/contact",
		RunE: func(command *cobra.Command, args []string) error {
			if err := f.read(args); err != nil {
				return err
			}
			return f.inSession(engine.Options{Refresh: f.refresh}, slog.LevelWarn, func(s *session) error { return f.serve(command, s) })
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.Render, "render", false, "run the pages' JavaScript in a browser first")
	flags.BoolVar(&f.refresh, "refresh", false, "revalidate cached pages")
	flags.StringVar(&f.Folder, "entities", "", "mark entities, and save the pages in `DIR`")
	flags.StringVar(&f.model, "model", "", "with --entities, start from the guesses of the model in `FILE`, not of the built-in one")
	flags.Uint16Var(&f.port, "port", 0, "serve on this `PORT` of 127.0.0.1, not on any free one")
	f.addSettingsTo(command)
	return command
}

func (f *teachFlags) read(args []string) (err error) {
	switch {
	case f.Folder != "" && len(args) > 0:
		f.Model, err = loadModel(f.model)
	case f.model != "" && f.Folder == "":
		return errors.New("--model goes with --entities")
	case len(args) < 2 || strings.Contains(args[0], "://"):
		return errors.New("teach takes a name and a URL, as in scrape teach shop https://example.com/products")
	default:
		f.Script, args = strings.TrimSuffix(args[0], ".lua")+".lua", args[1:]
	}
	f.Render = f.Render || slices.Contains(f.overrides, "render=true")
	for _, arg := range args {
		url, err := weburl.ParseTyped(arg)
		if err != nil {
			return err
		}
		f.URLs = append(f.URLs, url)
	}
	return err
}

func loadModel(path string) (*entity.Model, error) {
	if path == "" {
		return entity.Contacts()
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--model: %w", err)
	}
	model, err := entity.Load(file)
	if err != nil {
		return nil, fmt.Errorf("--model: %s: %w", path, err)
	}
	return model, nil
}

func (f *teachFlags) serve(command *cobra.Command, s *session) error {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(f.port))))
	if err != nil {
		return fmt.Errorf("--port: %w", err)
	}
	defer listener.Close()
	f.Session, s.Options.ShowProgress = s.Session, nil
	server, err := teach.Open(untilInterrupted(s.Options.Log), f.Options)
	if err != nil {
		return err
	}
	command.Printf("Open http://%s/ in your browser. Ctrl-C ends this.\n", listener.Addr())
	return server.Serve(listener)
}
