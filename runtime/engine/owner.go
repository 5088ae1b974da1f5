package engine

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/script"
	"scrape/runtime/store"
)

// ownerMeta is the kind of SiteMeta that holds each variant's siteOwner.
const ownerMeta = "owner"

// siteOwner is the script that a site's runs are of.
type siteOwner struct {
	Path   string   `json:"path"`
	Source string   `json:"source"`
	Hosts  []string `json:"hosts"`
}

// checkOwner refuses another file with another text and other start hosts, which has only the site's name in common.
func (r *Runner) checkOwner() error {
	folder, path := r.opts.Site, r.plan.Settings.Path
	if path == "" || r.plan.Sample != nil {
		return nil
	}
	own := siteOwner{Path: folder.Relative(path), Source: r.script.Files().Sources()[script.MainSource], Hosts: r.startHosts()}
	last := siteOwner{Path: own.Path, Source: own.Source}
	if err := store.ReadJSON(folder.Store, ownerMeta, r.plan.Variant, &last); err != nil {
		return err
	}
	if last.Path != own.Path && last.Source != own.Source && !slices.Equal(last.Hosts, own.Hosts) {
		name := filepath.Base(filepath.Dir(filepath.Join(folder.Root, folder.Group, last.Path))) + "/" + filepath.Base(last.Path)
		return fmt.Errorf("the site %s belongs to another script, %s, which starts at %s; give this one a name of its own in site { }, or another --dir. "+
			"If it is the same script, run it once under its old path, or with its old hosts",
			folder.Name, name, strings.Join(last.Hosts[:min(len(last.Hosts), 3)], ", "))
	}
	if r.plan.IsTrial {
		return nil
	}
	return store.PutJSON(folder.Store, ownerMeta, r.plan.Variant, own)
}

// startHosts returns those of the start URLs, or else of all the URLs in the script and its arguments.
func (r *Runner) startHosts() (hosts []string) {
	for _, url := range r.plan.Settings.Start {
		hosts = append(hosts, frontier.WithoutWWW(url.Host))
	}
	if hosts == nil {
		r.parts.recorder.takeScriptNews()
		hosts = r.parts.Own.InURLs()
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}
