package engine

import (
	"fmt"
	"testing"

	"scrape/runtime/engine/settings"
	. "scrape/runtime/testenv"
)

func TestPlanResolvesTheModes(t *testing.T) {
	site := settings.Default("")
	site.MaxPages = 10
	for want, opts := range map[string]Options{
		"kept, whole, chosen freshness, 10 pages, waits 0":    {},
		"kept, whole, fixed freshness, 10 pages, waits 0":     {Changed: true},
		"trial, partial, chosen freshness, 3 pages, waits 0":  {Limit: 3},
		"trial, partial, chosen freshness, 10 pages, waits 0": {Limit: 30},
		"trial, whole, fixed freshness, 10 pages, waits 2":    {Offline: true},
		"trial, partial, fixed freshness, 10 pages, waits 1":  {Sample: &Sample{}},
		"trial, partial, fixed freshness, 10 pages, waits 0":  {Sample: Piecemeal()},
	} {
		p := newPlan(treeScript{settings: site}, &opts)
		either := func(holds bool, yes, no string) string { return map[bool]string{true: yes, false: no}[holds] }
		Equal(t, "plan", fmt.Sprintf("%s, %s, %s freshness, %d pages, waits %d", either(p.IsTrial, "trial", "kept"),
			either(p.IsWhole, "whole", "partial"), either(p.ChoosesFreshness, "chosen", "fixed"), p.PageLimit, p.Waits), want)
	}
}
