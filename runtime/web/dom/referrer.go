package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// ReferrerPolicy returns that of the last meta element in the head that names one, or "".
func (d *Document) ReferrerPolicy() (policy string) {
	for n := d.root; n != nil && n.DataAtom != atom.Body && !d.isXML; n = following(n, d.root) {
		if name, _ := attribute(n, "name"); n.DataAtom == atom.Meta && strings.EqualFold(name, "referrer") {
			policy, _ = attribute(n, "content")
		}
	}
	return policy
}

// ReferrerPolicy returns a link's own, or "".
func (n Node) ReferrerPolicy() string {
	if rel, _ := attribute(n.node, "rel"); hasWord(strings.ToLower(rel), "noreferrer") {
		return "no-referrer"
	}
	policy, _ := attribute(n.node, "referrerpolicy")
	return policy
}
