package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"scrape/runtime/app"
	"scrape/runtime/app/learn"
	"scrape/runtime/app/report"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/web/secret"
)

type learnArguments struct {
	Examples []struct {
		URL  string         `json:"url"`
		Item map[string]any `json:"item" jsonschema:"each field's value as the page shows it"`
	} `json:"examples" jsonschema:"one for a list; three for pages that each hold one item"`
	Script string `json:"script,omitempty" jsonschema:"save the result under this name, which must be new"`
	Render bool   `json:"render,omitempty" jsonschema:"run the pages' JavaScript in a browser"`
}

// scriptChoice is the argument that names a script.
type scriptChoice struct {
	Script string `json:"script" jsonschema:"a path within the server's folder, such as shop.lua"`
}

type runArguments struct {
	scriptChoice
	Args        map[string]string `json:"args,omitempty" jsonschema:"the script's table args"`
	Limit       uint16            `json:"limit,omitempty" jsonschema:"make a trial of at most so many pages"`
	Output      string            `json:"output,omitempty" jsonschema:"a new file in the folder to write the items to, in the format of its extension"`
	Seconds     uint16            `json:"seconds,omitempty" jsonschema:"stop after so long, 45 by default; the same call carries on"`
	Offline     bool              `json:"offline,omitempty" jsonschema:"use only the cache"`
	Refresh     bool              `json:"refresh,omitempty" jsonschema:"revalidate every cached page"`
	Fresh       bool              `json:"fresh,omitempty" jsonschema:"drop the unfinished run, and keep the cache"`
	Resume      bool              `json:"resume,omitempty" jsonschema:"carry on the unfinished run even if the script was edited"`
	RetryFailed bool              `json:"retry_failed,omitempty" jsonschema:"reopen the last run for its failed pages"`
	Accept      bool              `json:"accept,omitempty" jsonschema:"take a run in doubt as good"`
}

func (s *server) addScriptTools() {
	addTool(s, &sdk.Tool{Name: "learn", Annotations: &sdk.ToolAnnotations{DestructiveHint: new(false)}, Description: "Write a Lua scraper from example values."}, s.learn)
	addTool(s, &sdk.Tool{Name: "check", Annotations: readOnly(), Description: "Find mistakes in a script without running it."}, check)
	addTool(s, &sdk.Tool{Name: "run", Description: "Run a script, or carry on its unfinished run, and give the summary. Cached pages cost no request. Scripts can use files and commands."}, s.run)
}

func (s *server) learn(c *call, a learnArguments) (text string, err error) {
	if a.Script != "" {
		if a.Script, err = scriptPath(a.Script); err != nil {
			return "", err
		}
	}
	var written struct{ Examples json.RawMessage } // a map has lost the order of the fields
	_ = json.Unmarshal(c.arguments, &written)      // they have passed the schema
	examples, err := learn.ReadFile("examples", written.Examples)
	if err != nil {
		return "", err
	} else if a.Render {
		c.Overrides = append(c.Overrides, "render=true")
	}
	s.fetching.Lock()
	defer s.fetching.Unlock()
	scraper, err := c.Learn(c.ctx, examples)
	if err != nil {
		return "", err
	}
	text = strings.Join(scraper.Report(), "\n")
	if scraper.IsEmpty() {
		return text, errors.New("nothing was learnt; if the values are made by JavaScript, give render")
	}
	text += "\n\n" + scraper.Script()
	if a.Script == "" {
		return text, nil
	} else if err := app.WriteScript(a.Script, []byte(scraper.Script())); err != nil {
		return text, err
	}
	return "Wrote " + a.Script + ".\n" + text, nil
}

func check(_ *call, a scriptChoice) (string, error) {
	path, err := scriptPath(a.Script)
	if err != nil {
		return "", err
	}
	lines, _, err := app.Check(path)
	if len(lines) > 0 {
		return "", errors.New(strings.Join(lines, "\n"))
	} else if err != nil {
		return "", err
	}
	return "No mistake found.", nil
}

var errTimeIsUp = errors.New("this call's time is up")

func (s *server) run(c *call, a runArguments) (string, error) {
	path, err := scriptPath(a.Script)
	if err != nil {
		return "", err
	}
	opts := &c.Options
	opts.Args, opts.Limit, opts.Offline, opts.Refresh = a.Args, int(a.Limit), a.Offline, a.Refresh
	opts.Fresh, opts.Resume, opts.RetryFailed, opts.Accept = a.Fresh, a.Resume, a.RetryFailed, a.Accept
	var outputErr error
	opts.Outputs, outputErr = s.outputsTo(a.Output)
	if err := cmp.Or(outputErr, opts.Check()); err != nil {
		return "", err
	}
	compiled, err := app.CompileAll([]string{path}, c.Dir, opts.Outputs)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(c.ctx, time.Duration(cmp.Or(a.Seconds, 45))*time.Second, errTimeIsUp)
	defer cancel()
	jobs, free, err := c.Load(ctx, compiled, func(*engine.Options) {})
	defer free()
	if errors.Is(err, errTimeIsUp) {
		return "", fmt.Errorf("%w before the script has come to its first request or item; give more seconds", err)
	} else if err != nil {
		return "", err
	}
	summary, err := engine.Run(ctx, jobs[0].Script, &jobs[0].Options)
	if err != nil {
		return "", err
	}
	return describeRun(summary, opts)
}

// outputsTo takes a file's path, or "". Placeholders are refused, since a site's name might lead anywhere.
func (s *server) outputsTo(path string) ([]output.Target, error) {
	if path == "" {
		return nil, nil
	} else if strings.Contains(path, "://") || strings.Contains(path, "{") || output.FormatOf(path) == "" {
		return nil, fmt.Errorf("output: got %q, want a file such as items.csv; the formats are %s", path, strings.Join(output.Formats(), ", "))
	}
	path, err := inFolder(path)
	if err != nil {
		return nil, err
	}
	_, isOwn := s.outputs.Load(path)
	if _, err := os.Lstat(path); err == nil && !isOwn {
		return nil, fmt.Errorf("output: %s exists already; choose another name, or remove it", path)
	}
	s.outputs.Store(path, nil)
	target := output.Target{To: path}
	return []output.Target{target}, target.Validate()
}

// describeRun returns an error where the command line's exit code would not be 0, unless only the call's time is up.
func describeRun(summary *engine.Summary, opts *engine.Options) (string, error) {
	figures := secret.Mask(strings.Join(report.Summary(summary), "\n"))
	switch {
	case errors.Is(summary.Stopped, errTimeIsUp) && !opts.IsTrial():
		return "The run is unfinished. To carry on, call run again, without fresh.\n" + figures, nil
	case errors.Is(summary.Stopped, errTimeIsUp):
		return "The trial is unfinished. Call run again; the pages fetched are cached.\n" + figures, nil
	case summary.Stopped != nil:
		return figures, fmt.Errorf("the run has stopped: %w", summary.Stopped)
	case summary.InDoubt() && !opts.Accept:
		return figures, errors.New("the run is in doubt, and has replaced nothing; if its result is right, give accept")
	case summary.Failed > 0:
		return figures, errors.New("the run has finished with failures; why explains a URL")
	}
	return "The " + map[bool]string{true: "trial", false: "run"}[opts.IsTrial()] + " has finished.\n" + figures, nil
}
