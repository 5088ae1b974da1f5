package mcp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"scrape/runtime/app"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/suggest"
	"scrape/runtime/web/secret"
)

// runChoice is the arguments that choose a run.
type runChoice struct {
	scriptChoice
	Args  map[string]string `json:"args,omitempty" jsonschema:"choose the run that was given these"`
	Trial bool              `json:"trial,omitempty" jsonschema:"choose the latest run with limit or offline, although there is a whole one"`
}

func (r runChoice) question(kind inspect.Kind) inspect.Question {
	return inspect.Question{Kind: kind, Args: r.Args, ByArgs: len(r.Args) > 0, Trial: r.Trial}
}

type whyArguments struct {
	runChoice
	URL string `json:"url"`
}

type itemsArguments struct {
	runChoice
	Offset  uint32 `json:"offset,omitempty" jsonschema:"the position of the first item, from 0"`
	Limit   uint16 `json:"limit,omitempty" jsonschema:"how many to give; 20 by default"`
	Search  string `json:"search,omitempty" jsonschema:"give only items that hold this text"`
	Dataset string `json:"dataset,omitempty"`
}

func (s *server) addResultTools() {
	addTool(s, &sdk.Tool{Name: "why", Annotations: readOnly(), Description: "Tell what became of a URL in a script's latest run: its link, attempts, items, and the selectors that found nothing."}, why)
	addTool(s, &sdk.Tool{Name: "items", Annotations: readOnly(), Description: "Give items of a script's latest run, as JSON Lines."}, items)
}

func why(c *call, a whyArguments) (string, error) {
	path, err := scriptPath(a.Script)
	if err != nil {
		return "", err
	}
	story, err := app.Place{Dir: c.Dir}.Why(path, a.URL, a.question(inspect.URLStory))
	if story == nil || story.Steps == nil {
		return "", err
	}
	return strings.Join(story.Lines(), "\n"), err
}

func items(c *call, a itemsArguments) (string, error) {
	path, err := scriptPath(a.Script)
	if err != nil {
		return "", err
	}
	question := a.question(inspect.RunItems)
	// One more than is wanted tells where to go on.
	wanted := int64(cmp.Or(a.Limit, 20))
	question.From, question.Limit, question.Search, question.Dataset = int64(a.Offset), wanted+1, a.Search, a.Dataset
	var head, more string
	var lines strings.Builder
	var datasets output.Datasets
	_, err = app.Place{Dir: c.Dir}.Ask(path, question, func(answer inspect.Answer) error {
		if status := answer.Status; status != nil {
			head, datasets = headingOf(status), status.Delivery.Datasets
		}
		if answer.Item == nil || more != "" {
			return nil
		}
		line := secret.MaskValues(string(output.ObjectOf(datasets.InStream(answer.Item))))
		if wanted == 0 || (lines.Len() > 0 && lines.Len()+len(line) > longestPart) {
			more = fmt.Sprintf(" For more, give the offset %d.", answer.Position)
			return nil
		}
		wanted--
		lines.WriteString("\n" + cut(line, longestPart))
		return nil
	})
	if err == nil && a.Dataset != "" && lines.Len() == 0 && !slices.Contains(datasets.All(), a.Dataset) {
		return "", fmt.Errorf("the run has no dataset %s%s", a.Dataset, suggest.Choice(a.Dataset, datasets.All()))
	}
	return head + more + lines.String(), err
}

func headingOf(status *inspect.Status) string {
	heading := fmt.Sprintf("The %s that began at %s is %s", map[bool]string{true: "trial", false: "run"}[status.Trial], status.Started.Local().Format(time.DateTime), status.State)
	if status.InDoubt {
		heading += ", and in doubt"
	}
	return fmt.Sprintf("%s. Items: %d. Failed pages: %d.", heading, status.Items, status.Failed)
}
