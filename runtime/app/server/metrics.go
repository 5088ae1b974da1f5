package server

import (
	"cmp"
	"maps"
	"net/http"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (s *server) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), figures{s})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// figures reads the server's state at each collection, so that a site that is gone leaves no series.
type figures struct{ *server }

// Describe implements prometheus.Collector, as one whose series vary.
func (figures) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (f figures) Collect(out chan<- prometheus.Metric) {
	send := func(name, help string, value float64, labels prometheus.Labels) {
		kind := prometheus.GaugeValue
		if strings.HasSuffix(name, "_total") {
			kind = prometheus.CounterValue
		}
		if metric, err := prometheus.NewConstMetric(prometheus.NewDesc("scrape_"+name, help, nil, labels), kind, value); err == nil {
			out <- metric // it fails only for a name that is not UTF-8
		}
	}
	for _, site := range f.all() {
		site.collect(send)
	}
	open := 0.0
	for _, host := range f.Session.Options.Gates.States() {
		open += oneIf(host.Breaker != "closed")
	}
	send("open_breakers", "Hosts whose breaker is open.", open, nil)
	send("team_cache_bytes", "The team cache's size on disk.", float64(f.team.Cache.Size()), nil)
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (s *servedSite) collect(send func(name, help string, value float64, labels prometheus.Labels)) {
	d, site := s.describe(), prometheus.Labels{"site": s.name}
	var counts map[Outcome]int64
	s.locked(func() { counts = maps.Clone(s.ledger.Counts) })
	for _, outcome := range outcomes {
		send("runs_total", "Runs that have ended.", float64(counts[outcome]), prometheus.Labels{"site": s.name, "outcome": string(outcome)})
	}
	send("site_running", "1 during a run.", oneIf(d.State == Running), site)
	send("site_broken", "1 while the script does not load.", oneIf(d.Error != ""), site)
	if d.NextRun != nil {
		send("next_run_timestamp_seconds", "When the next run is due.", float64(d.NextRun.Unix()), site)
	}
	if p := d.Progress; p != nil {
		send("run_pages", "Pages that the present run has done.", float64(p.Pages), site)
		send("run_queued_pages", "Pages that the present run has queued.", float64(p.Queued), site)
		send("run_items", "Items of the present run.", float64(p.Items), site)
	}
	run := d.LastRun
	if run == nil {
		return
	}
	send("last_run_ok", "1 if the last run's outcome was ok.", oneIf(run.Outcome == OK), site)
	send("last_run_timestamp_seconds", "When the last run ended.", float64(run.Ended.Unix()), site)
	send("last_run_duration_seconds", "How long the last run took.", run.Ended.Sub(run.Started).Seconds(), site)
	send("last_run_pages", "Pages of the last run.", float64(run.Pages), site)
	send("last_run_failed_pages", "Failed pages of the last run.", float64(run.Failed), site)
	send("last_run_items", "Items of the last run.", float64(run.Items), site)
	for _, field := range run.Fills {
		if items := run.itemsOf(field); run.Finished && items > 0 {
			send("last_run_fill_ratio", "The share of the last run's items in which a field has a value.",
				float64(field.Filled)/float64(items), prometheus.Labels{"site": s.name, "field": health.FieldLabel(cmp.Or(field.Dataset, output.DefaultDataset), field.Name)})
		}
	}
}
