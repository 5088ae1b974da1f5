package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"scrape/cache/atomicfile"
	"scrape/runtime/engine"
	"scrape/runtime/extract/entity"
)

type trainFlags struct {
	entity.Training
	scriptFlags
	output string
}

func trainCommand() *cobra.Command {
	f := &trainFlags{}
	command := &cobra.Command{
		Use:   "train DIR -o MODEL",
		Short: "Train a model that finds entities, from marked pages",
		Long: `Train a model for page:entities("MODEL") on the HTML files in a folder.

Mark each entity as <span data-entity="TYPE">text</span>, or with WebAnnotator. Put each
site's pages in a subfolder: the scores are those of sites that the model has not seen.`,
		Example: "  scrape train pages -o jobs.model",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || f.output == "" {
				return errors.New("usage: scrape train DIR -o MODEL")
			}
			return f.train(args[0])
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.output, "output", "o", "", "write the model to `FILE`")
	flags.IntVar(&f.Folds, "folds", 5, "cross-validate in so many `PARTS`; 0 for not at all")
	flags.IntVar(&f.MinSites, "min-sites", 0, "keep only features seen on so many `SITES` (default 2, or 1 with fewer than 6 sites)")
	f.log.addTo(command)
	return command
}

func (f *trainFlags) check(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("there is no folder %s", dir)
	} else if info, err := os.Stat(filepath.Dir(f.output)); err != nil || !info.IsDir() {
		return fmt.Errorf("-o: there is no folder %s", filepath.Dir(f.output))
	} else if existing, err := os.ReadFile(f.output); !os.IsNotExist(err) && (err != nil || (len(existing) > 0 && !entity.IsModel(existing))) {
		return fmt.Errorf("-o: %s is there already, and is no model", f.output)
	} else if f.Folds < 0 || f.Folds == 1 || f.MinSites < 0 {
		return errors.New("--folds must be 0, or 2 or more, and --min-sites 1 or more")
	}
	return nil
}

func (f *trainFlags) train(dir string) error {
	if err := f.check(dir); err != nil {
		return err
	}
	return f.inSession(engine.Options{}, slog.LevelInfo, func(s *session) (err error) {
		if f.Samples, err = entity.ReadFolder(dir); err != nil {
			return err
		}
		sites, marked, unmarked := map[string]bool{}, 0, 0
		for _, sample := range f.Samples {
			count := len(sample.Entities())
			sites[sample.Site], marked, unmarked = true, marked+count, unmarked+1-min(count, 1)
		}
		const manySites = 6
		f.MinSites = cmp.Or(f.MinSites, min(1+len(sites)/manySites, 2))
		if f.MinSites > len(sites) {
			return fmt.Errorf("--min-sites is %d, and the pages are from %d", f.MinSites, len(sites))
		}
		log, tenths := s.Options.Log, 0
		log.Info("training", "pages", len(f.Samples), "sites", len(sites), "entities", marked, "unmarked_pages", unmarked)
		f.Progress = func(share float64) {
			if line := fmt.Sprintf("training: %.0f%%", 100*share); s.status != nil {
				s.status.Show(line)
			} else if int(10*share) > tenths {
				tenths = int(10 * share)
				log.Info(line)
			}
		}
		model, scores, err := f.Run(untilInterrupted(log))
		if err != nil {
			return err
		}
		if err := atomicfile.Write(f.output, model.Save(), true); err != nil {
			return err
		}
		log.Info("the model is in " + f.output)
		if len(scores) > 0 {
			_, err = fmt.Fprint(s.stdout, scores)
		} else if f.Folds > 0 {
			log.Warn("there are no scores, since all pages are from one site")
		}
		return err
	})
}
