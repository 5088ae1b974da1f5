package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"scrape/runtime/engine/deliver/output"
)

// outputFlags say where a command's items go.
type outputFlags struct {
	places           []string
	format, table    string
	appends, upserts bool
	rawCells         bool
}

func (f *outputFlags) addOutputsTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.places, "output", "o", nil, "write the items to `FILE`, in the format of its extension, or to a postgres:// URL; repeatable")
	flags.StringVar(&f.format, "format", "", "the output's `FORMAT`: "+strings.Join(output.Formats(), ", "))
	flags.BoolVar(&f.appends, "append", false, "in a database, add the run's rows to the earlier ones, with _run_at")
	flags.BoolVar(&f.upserts, "upsert", false, "in a database, replace rows by their key, and keep the others")
	flags.StringVar(&f.table, "table", "", "in a database, put the default dataset into the table `NAME`")
	flags.BoolVar(&f.rawCells, "raw-cells", false, "in CSV and TSV, add no ' before formulas and no byte order mark")
	completeFlag(command, "format", 0, output.Formats()...)
}

// targets returns standard output where there is no -o. Among several, --format is for those whose names tell none.
func (f *outputFlags) targets() (targets []output.Target, err error) {
	if f.appends && f.upserts {
		return nil, errors.New("--append and --upsert contradict each other")
	}
	places := f.places
	if len(places) == 0 {
		places = []string{""}
	}
	for _, place := range places {
		target := output.Target{To: place, RawCells: f.rawCells}
		if len(places) == 1 || output.FormatOf(place) == "" {
			target.Format = f.format
		}
		if target.IsDatabase() {
			target.Table, target.Mode = f.table, f.mode()
		}
		if err := target.Validate(); err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	if (f.mode() != output.Replace || f.table != "") && !slices.ContainsFunc(targets, output.Target.IsDatabase) {
		return nil, errors.New("--append, --upsert and --table are for a database; add -o shop.db, or -o postgres://…")
	}
	return targets, nil
}

func (f *outputFlags) mode() output.Mode {
	switch {
	case f.appends:
		return output.Append
	case f.upserts:
		return output.Upsert
	}
	return output.Replace
}
