package server

import (
	"fmt"
	"testing"

	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/testenv"
)

func TestDriftLastsUntilRecoveryOrTenRuns(t *testing.T) {
	var w watch
	judge := func(items int64, script string) string {
		outcome, problems := w.judge(&engine.Summary{Report: health.Report{Fills: output.Fills{Items: items}}}, script)
		return fmt.Sprint(outcome, problems)
	}
	const drifted = "drifted[the items fell from 100 to 10 since the last healthy run]"
	testenv.Equal(t, "the first run", judge(100, "a"), "ok[]")
	testenv.Equal(t, "a fall", judge(10, "a"), drifted)
	testenv.Equal(t, "a recovery", judge(100, "a"), "ok[]")
	for range 10 {
		testenv.Equal(t, "a lasting fall", judge(10, "a"), drifted)
	}
	testenv.Equal(t, "the new normal", judge(10, "a"), "ok[]")
	testenv.Equal(t, "a fall after an edit", judge(1, "b"), "ok[]")
}
