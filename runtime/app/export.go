package app

import (
	"strings"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/inspect"
)

// Exported is what an export has done.
type Exported struct {
	// Status is that of the chosen run. Its Site is set even with an error.
	Status inspect.Status
	Items  int64
	// File is the one that was asked for, and Written the one that the items are in. Both are "" for standard output.
	File, Written string
	// Withheld is why the chosen run's items replace no file, or "".
	Withheld string
}

// Export writes the committed items of the run that a question of the kind RunItems chooses. {site} in the target's file stands for the
// site's name. With accepts, they replace that file whatever the run is worth.
func (p Place) Export(path string, question inspect.Question, target output.Target, accepts bool) (done Exported, err error) {
	spool, err := output.NewSpool()
	if err != nil {
		return done, err
	}
	defer spool.Close()
	status := &done.Status
	name, err := p.Ask(path, question, func(answer inspect.Answer) error {
		if answer.Status == nil {
			return spool.Add(answer.Item)
		}
		*status = *answer.Status
		return nil
	})
	status.Site = name
	if err != nil {
		return done, err
	}
	if !accepts && (!status.Trial || status.InDoubt) {
		done.Withheld = status.Verdict.Withheld
	}
	target.File = strings.ReplaceAll(target.File, "{site}", name)
	done.File, done.Items = target.File, spool.Count()
	done.Written, err = spool.Deliver(target, done.Withheld == "" || !status.Exported.IsZero())
	return done, err
}
