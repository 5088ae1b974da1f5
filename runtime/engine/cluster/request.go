package cluster

import (
	"encoding/json"
	"errors"
	"time"

	"scrape/runtime/engine"
	"scrape/runtime/engine/script"
)

// RunRequest is all that a worker needs to know of a run. It is stored as JSON, as part of the database's schema.
type RunRequest struct {
	Site        string            `json:"site"`
	Script      *script.Package   `json:"script"`
	Args        map[string]string `json:"args"`
	Identity    string            `json:"identity"`
	Offline     bool              `json:"offline"`
	Refresh     bool              `json:"refresh"`
	RetryFailed bool              `json:"retry_failed"`
	Limit       int               `json:"limit"`
	Opened      time.Time         `json:"opened"`
}

// requestFor returns the stored request for the run that some parts are for.
func requestFor(parts *engine.Parts) ([]byte, error) {
	portable, isPortable := parts.Script.(script.Portable)
	if !isPortable {
		return nil, errors.New("this kind of script runs on one machine only")
	}
	packed, err := portable.Pack()
	if err != nil {
		return nil, err
	}
	opts, fetcher := parts.Options, parts.Fetcher
	return json.Marshal(RunRequest{
		Site: opts.Site.Name, Script: packed, Args: opts.Args, Identity: fetcher.Identity,
		Offline: opts.Offline, Refresh: fetcher.Refresh, RetryFailed: opts.RetryFailed, Limit: opts.Limit, Opened: fetcher.Opened,
	})
}

// apply makes a worker's options those of the request.
func (r *RunRequest) apply(opts *engine.Options) {
	opts.Args, opts.Offline, opts.Refresh, opts.RetryFailed, opts.Limit = r.Args, r.Offline, r.Refresh, r.RetryFailed, r.Limit
}
