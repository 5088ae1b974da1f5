package mcp

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"scrape/runtime/web/weburl"
)

// AllowedHosts returns a fetch.Network's MayBePrivate, for hosts or URLs as a user types them. One with no port stands for all.
func AllowedHosts(typed []string) (func(host string) bool, error) {
	var hosts []string
	for _, text := range typed {
		_, address, hasScheme := strings.Cut(text, "://")
		if !hasScheme {
			address = text
		}
		url, err := weburl.Parse("http://" + address)
		if err != nil || url.Target() != "/" || strings.ContainsAny(url.Host, "*,") {
			return nil, fmt.Errorf("--allow: got %q, want one host, such as localhost:8080 or 10.0.0.5", text)
		}
		hosts = append(hosts, url.Host)
	}
	return func(host string) bool {
		name, _ := weburl.SplitHost(host)
		return slices.Contains(hosts, host) || slices.Contains(hosts, name)
	}, nil
}

// inFolder returns a path from the working folder, or refuses one that leads out of it, by a link too. It need not exist.
func inFolder(path string) (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	relative := filepath.Clean(path)
	if filepath.IsAbs(path) {
		relative, _ = filepath.Rel(folder, path) // "" is not local
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if _, err := root.Stat(relative); !filepath.IsLocal(relative) || (err != nil && !errors.Is(err, fs.ErrNotExist)) {
		return "", fmt.Errorf("%s is not within the server's folder, %s", path, folder)
	}
	return relative, nil
}

// scriptPath is inFolder for a script. Only a .lua file is one, so that no page that a script has saved can be run.
func scriptPath(path string) (string, error) {
	if filepath.Ext(path) == "" {
		path += ".lua"
	} else if filepath.Ext(path) != ".lua" {
		return "", fmt.Errorf("%s is no script; want a file such as shop.lua", path)
	}
	return inFolder(path)
}
