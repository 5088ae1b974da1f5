package engine

import (
	"cmp"
	"errors"

	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/engine/script"
	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// WithImporter holds a script's site, and calls use with an importer into its cache, under its identity. It closes the site.
func WithImporter(s script.Script, opts *Options, use func(*fetch.Importer) error) (err error) {
	defer func() { err = cmp.Or(err, opts.Site.Close()) }()
	if err := opts.Site.Open(); err != nil {
		return err
	}
	if damage := opts.Site.TakeDamage(); damage != nil {
		opts.Log.Warn(damage.Error())
	}
	site := s.Settings()
	if site.NoCache {
		return errors.New("the script has cache = false, so no run would read the pages")
	}
	id, err := identify(opts.Site.Store, site, s.Files())
	if err != nil {
		return err
	}
	fetcher, err := fetch.New(fetch.Options{
		Config: site.Config, Freshness: fetch.Freshness{Offline: true}, Identity: id.hash,
		Cache: opts.Site.Cache, Gates: opts.Gates, Meta: opts.Site.Store, Log: opts.Log,
	})
	if err != nil {
		return err
	}
	return use(&fetch.Importer{Fetcher: fetcher, KeyURL: func(url *weburl.URL) *weburl.URL {
		if site.IgnoreTraps {
			return nil
		}
		return trap.WithoutTracking(url, site.IgnoredParameters)
	}})
}
