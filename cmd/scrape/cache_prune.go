package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"scrape/cache"
	"scrape/runtime/app"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/engine/settings/option"
)

func (f *cacheFlags) pruneCommand() *cobra.Command {
	var olderThan, maxSize string
	command := f.subcommand("prune SCRIPT", "Remove old pages, and give their disk space back", 0, 0, func(command *cobra.Command, args []string) error {
		question := inspect.Question{Kind: inspect.PruneCache}
		var err error
		if olderThan == "" && maxSize == "" {
			question.SparesUnfinished = true
			question.Policy, err = app.PrunePolicy(args[0])
		} else {
			question.Policy, err = flagsPolicy(olderThan, maxSize)
		}
		if err != nil {
			return err
		}
		var pruned cache.Pruned
		if err := f.ask(args[0], question, func(answer inspect.Answer) { pruned = *answer.Pruned }); err != nil {
			return err
		}
		command.Printf("removed %d and kept %d; the cache went from %s to %s\n", pruned.Removed, pruned.Kept, byteSize(pruned.Before), byteSize(pruned.After))
		return nil
	})
	command.Long = `Remove old pages, and give their disk space back.

With no flag it removes what the script's cache.max_age and cache.max_size no longer allow,
but no page that an unfinished run has fetched. It needs room for a copy of what stays.`
	command.Flags().StringVar(&olderThan, "older-than", "", "remove the pages fetched longer ago than `DURATION`, such as 30d")
	command.Flags().StringVar(&maxSize, "max-size", "", "remove the oldest pages until the rest fit in `SIZE`, such as 500MB")
	return command
}

func flagsPolicy(olderThan, maxSize string) (policy cache.Policy, err error) {
	if olderThan != "" {
		age, err := option.Duration(option.Typed(olderThan))
		if err != nil {
			return policy, fmt.Errorf("--older-than: %w", err)
		}
		policy.FetchedBefore = time.Now().Add(-age)
	}
	if maxSize != "" {
		if policy.MaxSize, err = option.Size(option.Typed(maxSize)); err != nil {
			return policy, fmt.Errorf("--max-size: %w", err)
		}
	}
	return policy, nil
}
