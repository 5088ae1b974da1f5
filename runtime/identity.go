package runtime

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"scrape/runtime/store"
)

// loginNotes holds, for each Settings.Login, the accounts that it has been run for.
const loginNotes = "accounts"

// account is a login together with the files and variables that it was seen to read, which its text need not show.
type account struct {
	// Name is "" for the first.
	Name   string            `json:"name"`
	Inputs map[string]string `json:"inputs"`
}

// identify works out who asks, before any login has run.
func (e *engine) identify() error {
	var accounts []account
	if e.settings.Login != "" {
		if err := readNote(e.Site, loginNotes, e.settings.Login, &accounts); err != nil {
			return err
		}
	}
	if i := slices.IndexFunc(accounts, func(a account) bool { return e.changedInput(a.Inputs) == "" }); i >= 0 {
		e.account = accounts[i].Name
	} else if len(accounts) > 0 {
		present := map[string]string{}
		for _, known := range accounts {
			for name := range known.Inputs {
				present[name] = e.script.HashInput(name)
			}
		}
		e.account = SourceHash(fmt.Append(nil, present))
	}
	e.identity = e.settings.Identity(e.settings.Login + e.account)
	return nil
}

// saveAccount records what a login has read.
func (e *engine) saveAccount(inputs map[string]string) error {
	if e.isWorker || len(inputs) == 0 {
		return nil
	}
	var accounts []account
	if err := readNote(e.Site, loginNotes, e.settings.Login, &accounts); err != nil {
		return err
	}
	i := slices.IndexFunc(accounts, func(a account) bool { return a.Name == e.account })
	if i < 0 {
		i, accounts = len(accounts), append(accounts, account{e.account, map[string]string{}})
	}
	maps.Copy(accounts[i].Inputs, inputs)
	return putNote(e.Site, loginNotes, e.settings.Login, accounts)
}

var errOtherIdentity = errors.New("the unfinished run was made under another identity (headers, user_agent, proxies, cookies, login or session), " +
	"and its pages may differ from this one's; --resume carries it on all the same, and --fresh starts over")

// hasOtherIdentity is false for a run of format 1, whose pages the first identity adopts.
func (e *engine) hasOtherIdentity(run store.View) (isOther bool, err error) {
	err = run.EachMeta(identityFacts, func(_, identity string) { isOther = identity != e.identity })
	return isOther, err
}

// ownerNotes holds each variant's siteOwner.
const ownerNotes = "owner"

// siteOwner is the script that a site's runs are of.
type siteOwner struct {
	Path   string   `json:"path"`
	Source string   `json:"source"`
	Hosts  []string `json:"hosts"`
}

// checkOwner refuses another file with another text and other start hosts, which has only the name in common.
func (e *engine) checkOwner() error {
	if e.settings.Path == "" || e.Sample != nil {
		return nil
	}
	own := siteOwner{Path: e.Site.relative(e.settings.Path), Source: e.script.Sources()[MainSource]}
	for _, url := range e.settings.Start {
		own.Hosts = append(own.Hosts, withoutWWW(url.Host))
	}
	if e.hearScript(); own.Hosts == nil {
		for _, pattern := range slices.AppendSeq(e.writtenHosts(), maps.Keys(e.own.patterns)) {
			if _, host, isOrigin := strings.Cut(pattern, "://"); isOrigin {
				own.Hosts = append(own.Hosts, host)
			}
		}
	}
	own.Hosts = slices.Compact(slices.Sorted(slices.Values(own.Hosts)))
	last := own
	last.Hosts = nil
	if err := readNote(e.Site, ownerNotes, e.variant(), &last); err != nil {
		return err
	}
	if last.Path != own.Path && last.Source != own.Source && !slices.Equal(last.Hosts, own.Hosts) {
		return fmt.Errorf("the site %s belongs to another script, %s, which starts at %s; give this one a name of its own in site { }, or another --dir. "+
			"If it is the same script, run it once under its old path, or with its old hosts",
			e.Site.Name, filepath.Base(filepath.Dir(filepath.Join(e.Site.Root, last.Path)))+"/"+filepath.Base(last.Path), strings.Join(last.Hosts[:min(len(last.Hosts), 3)], ", "))
	}
	if e.isTrial() {
		return nil
	}
	return putNote(e.Site, ownerNotes, e.variant(), own)
}
