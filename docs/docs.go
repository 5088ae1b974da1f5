// Package docs holds the pages of the manual that the binary offers to programs.
package docs

import "embed"

// Pages has those about writing a script.
//
//go:embed lua.md scripts.md real-sites.md browser.md extraction.md data.md
var Pages embed.FS
