package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"scrape/cache/codec"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/store"
)

const (
	// identityMeta is the kind of RunMeta that holds the run's identity.hash.
	identityMeta = "identity"
	// accountMeta is the kind of SiteMeta that holds, for each Settings.Login, the accounts that it has been run for.
	accountMeta = "accounts"
)

// identity is who asks. Each has its own cached pages and cookies.
type identity struct {
	hash string
	// login is the Settings.Login, and account the Name of the account that it is run for.
	login, account string
	meta           store.SiteMeta
}

// account is a login together with the files and variables that it was seen to read, which its text need not show.
type account struct {
	// Name is "" for the first.
	Name   string            `json:"name"`
	Inputs map[string]string `json:"inputs"`
}

// identify works out who asks, before any login has run.
func identify(meta store.SiteMeta, site *settings.Settings, files script.Files) (identity, error) {
	id := identity{login: site.Login, meta: meta}
	accounts, err := id.accounts()
	if err != nil {
		return id, err
	}
	if i := slices.IndexFunc(accounts, func(a account) bool { return script.Version{Inputs: a.Inputs}.Change(files) == "" }); i >= 0 {
		id.account = accounts[i].Name
	} else if len(accounts) > 0 {
		present := map[string]string{}
		for _, known := range accounts {
			for name := range known.Inputs {
				present[name] = files.HashInput(name)
			}
		}
		id.account = codec.Hash(fmt.Append(nil, present))
	}
	id.hash = site.Identity(id.login + id.account)
	return id, nil
}

func (id identity) accounts() (accounts []account, err error) {
	if id.login != "" {
		err = store.ReadJSON(id.meta, accountMeta, id.login, &accounts)
	}
	return accounts, err
}

// saveLoginInputs records what a login has read.
func (id identity) saveLoginInputs(inputs map[string]string) error {
	if len(inputs) == 0 {
		return nil
	}
	accounts, err := id.accounts()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(accounts, func(a account) bool { return a.Name == id.account })
	if i < 0 {
		i, accounts = len(accounts), append(accounts, account{id.account, map[string]string{}})
	}
	maps.Copy(accounts[i].Inputs, inputs)
	return store.PutJSON(id.meta, accountMeta, id.login, accounts)
}

var errOtherIdentity = errors.New("the unfinished run was made under another identity (headers, user_agent, proxies, cookies, login or session), " +
	"and its pages may differ from this one's; --resume carries it on all the same, and --fresh starts over")

// differsFrom is false for a run of format 1, whose pages the first identity adopts.
func (id identity) differsFrom(run store.View) (differs bool, err error) {
	err = run.EachMeta(identityMeta, func(_, hash string) { differs = hash != id.hash })
	return differs, err
}
