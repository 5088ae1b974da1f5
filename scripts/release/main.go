// Command release builds the archives of a release, with their checksums. Run it from the top of the project.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"scrape/runtime/engine/settings"
	"scrape/runtime/extract/picture"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	out := flag.String("out", "dist", "the folder for the archives")
	targets := flag.String("targets", allTargets, "the systems to build for")
	flag.Parse()
	if err := release(*out, strings.Split(*targets, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(out string, targets []string) error {
	manual, err := readManual()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, target := range targets {
		system, architecture, _ := strings.Cut(target, "/")
		files, err := build(system, architecture)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		folder, pack, extension := fmt.Sprintf("scrape-%s-%s-%s", settings.Version, system, architecture), tarGzip, ".tar.gz"
		if system == "windows" {
			pack, extension = zipped, ".zip"
		}
		archive, err := pack(folder, append(files, manual...))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, folder+extension), archive, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), folder+extension)
		fmt.Println(filepath.Join(out, folder+extension))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o666)
}

func readManual() (files []file, err error) {
	pages, _ := filepath.Glob("docs/*.md")
	examples, _ := filepath.Glob("scripts/*.lua")
	if len(pages) == 0 {
		return nil, errors.New("run this from the top of the project")
	}
	for _, path := range slices.Concat([]string{"README.md"}, pages, examples) {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, file{filepath.ToSlash(path), content, 0o644})
	}
	return files, nil
}

// build returns the program for a target, the cascade for faces, and the licences of what is compiled into it.
func build(system, architecture string) ([]file, error) {
	goTool := func(args ...string) ([]byte, error) {
		command := exec.Command("go", args...)
		command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture), os.Stderr
		return command.Output()
	}
	folder, err := os.MkdirTemp("", "scrape-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	name := "scrape"
	if system == "windows" {
		name += ".exe"
	}
	if _, err := goTool("build", "-trimpath", "-ldflags=-s -w", "-o", filepath.Join(folder, name), "./cmd/scrape"); err != nil {
		return nil, err
	}
	program, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		return nil, err
	}
	modules, err := goTool("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "./cmd/scrape")
	if err != nil {
		return nil, err
	}
	root, err := goTool("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	pigo, err := goTool("list", "-m", "-f", "{{.Dir}}", "github.com/esimov/pigo")
	if err != nil {
		return nil, err
	}
	cascade, cascadeErr := os.ReadFile(filepath.Join(strings.TrimSpace(string(pigo)), "cascade", picture.CascadeFile))
	cascadeLicence, licenceErr := os.ReadFile(filepath.Join(strings.TrimSpace(string(pigo)), "LICENSE"))
	notices, err := licences(string(modules) + "Go " + string(root))
	return []file{
		{name, program, 0o755}, {"THIRD-PARTY-LICENSES.txt", notices, 0o644},
		{picture.CascadeFile, cascade, 0o644}, {picture.CascadeFile + "-LICENSE.txt", cascadeLicence, 0o644},
	}, errors.Join(cascadeErr, licenceErr, err)
}

// licences joins the licence files of modules that are given a line each, as a name and a folder.
func licences(modules string) ([]byte, error) {
	var notices bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(modules))) {
		name, folder, found := strings.Cut(strings.TrimSpace(line), " ")
		if !found {
			continue
		}
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if upper := strings.ToUpper(entry.Name()); !entry.IsDir() && slices.ContainsFunc([]string{"LICEN", "COPYING", "NOTICE"},
				func(prefix string) bool { return strings.HasPrefix(upper, prefix) }) {
				text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
				if err != nil {
					return nil, err
				}
				fmt.Fprintf(&notices, "==== %s: %s\n\n%s\n", name, entry.Name(), text)
			}
		}
	}
	return notices.Bytes(), nil
}
