package server

import (
	"cmp"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"scrape/runtime/fetch/polite"
)

// State is what a site is doing.
type State string

// The states. A waiting site has a run that is to begin, or a script that is loading.
const (
	Idle    State = "idle"
	Waiting State = "waiting"
	Running State = "running"
	Broken  State = "broken"
)

// Description is a site as the API gives it.
type Description struct {
	Name     string     `json:"name"`
	Script   string     `json:"script"`
	State    State      `json:"state"`
	Error    string     `json:"error,omitempty"`
	Schedule string     `json:"schedule,omitempty"`
	NextRun  *time.Time `json:"next_run"`
	LastRun  *Run       `json:"last_run"`
	Progress *Progress  `json:"progress"`
	// CanAccept says that the last run can be taken as normal.
	CanAccept bool `json:"can_accept"`
	// IsMonitor says that the script has the setting changed.
	IsMonitor bool `json:"is_monitor,omitempty"`
	// StartsOver says that the script has been edited since its unfinished run was stopped.
	StartsOver bool `json:"starts_over,omitempty"`
	// RecentItems counts the items of the latest finished runs, oldest first.
	RecentItems []int64 `json:"recent_items"`
}

// Progress is where a run stands.
type Progress struct {
	Started time.Time `json:"started"`
	Pages   int64     `json:"pages"`
	Queued  int64     `json:"queued"`
	Failed  int64     `json:"failed"`
	Items   int64     `json:"items"`
	// Rate is in pages a second.
	Rate    float64 `json:"rate"`
	Waiting string  `json:"waiting,omitempty"`
}

func (s *servedSite) describe() Description {
	const recent = 20
	s.mu.Lock()
	defer s.mu.Unlock()
	d := Description{Name: s.name, Script: filepath.Base(s.file.path), State: Idle, LastRun: s.ledger.last(), RecentItems: []int64{}}
	d.Error, d.StartsOver = faultText(s.fault), s.loaded && s.ledger.UnfinishedScript != "" && s.ledger.UnfinishedScript != s.version(s.file)
	d.CanAccept, d.IsMonitor = d.LastRun.isAcceptable(), s.serving.Changed
	if !s.loaded {
		d.Error = faultText(s.file.fault)
	}
	switch p := s.progress; {
	case p != nil:
		d.State, d.Progress = Running, &Progress{s.ledger.Current.Started, p.Pages, p.Queued, p.Failed, p.Items, p.Rate, p.Waiting}
	case d.Error != "":
		d.State = Broken
	case s.asked != "" || s.ledger.Current != nil || s.stopLoading != nil || !s.loaded:
		d.State = Waiting
	}
	if plan := s.serving.Schedule; plan != nil {
		d.Schedule = plan.Text
		if d.Error == "" {
			d.NextRun = new(slices.MaxFunc([]time.Time{s.nextScheduled(), time.Now()}, time.Time.Compare))
		}
	}
	for _, run := range s.ledger.Runs[max(0, len(s.ledger.Runs)-recent):] {
		if run.Finished {
			d.RecentItems = append(d.RecentItems, run.Items)
		}
	}
	return d
}

func (s *server) listSites(w http.ResponseWriter, _ *http.Request) {
	sites := []Description{}
	for _, site := range s.all() {
		sites = append(sites, site.describe())
	}
	writeJSON(w, http.StatusOK, sites)
}

// listHosts puts those in trouble first, and then the latest asked.
func (s *server) listHosts(w http.ResponseWriter, _ *http.Request) {
	const most = 1000
	hosts := append([]polite.HostState{}, s.Session.Options.Gates.States()...)
	slices.SortFunc(hosts, func(a, b polite.HostState) int {
		return cmp.Or(strings.Compare(b.Breaker, a.Breaker), b.LastRequest.Compare(a.LastRequest), strings.Compare(a.Host, b.Host))
	})
	writeJSON(w, http.StatusOK, hosts[:min(len(hosts), most)])
}

func (s *servedSite) show(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, s.describe())
}

func (s *servedSite) showLog(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, s.tail.all())
}

func (s *servedSite) listRuns(w http.ResponseWriter, _ *http.Request) {
	runs := []Run{}
	s.locked(func() { runs = append(runs, s.ledger.Runs...) })
	slices.Reverse(runs)
	writeJSON(w, http.StatusOK, runs)
}

func (s *servedSite) start(w http.ResponseWriter, _ *http.Request) { s.request(w, ByHand) }

func (s *servedSite) retry(w http.ResponseWriter, _ *http.Request) { s.request(w, ByRetry) }

func (s *servedSite) accept(w http.ResponseWriter, _ *http.Request) { s.request(w, ByAccept) }

func (s *servedSite) request(w http.ResponseWriter, trigger Trigger) {
	obstacle := ""
	s.locked(func() {
		switch last := s.ledger.last(); {
		case s.asked != "" || s.stop != nil:
			obstacle = "is running already"
		case s.fault != nil:
			obstacle = "is broken: " + faultText(s.fault)
		case trigger == ByRetry && (last == nil || last.Failed == 0):
			obstacle = "has no failed pages"
		case trigger == ByAccept && !last.isAcceptable():
			obstacle = "has no run to accept: one that is in doubt or has drifted, and has not merely failed"
		default:
			s.asked = trigger
		}
	})
	signal(s.wake)
	s.answerCommand(w, obstacle)
}

func (s *servedSite) halt(w http.ResponseWriter, _ *http.Request) {
	obstacle := ""
	s.locked(func() {
		if s.ledger.Current != nil {
			s.ledger.Current.IsStopped = true
			s.save()
		} else if s.asked == "" {
			obstacle = "is not running"
		}
		if s.stop != nil {
			s.stop(errStoppedByHand)
		}
		s.asked = ""
	})
	s.answerCommand(w, obstacle)
}

func (s *servedSite) answerCommand(w http.ResponseWriter, obstacle string) {
	if obstacle != "" {
		refuse(w, http.StatusConflict, s.name+" "+obstacle)
	} else {
		writeJSON(w, http.StatusAccepted, s.describe())
	}
}
