package dom

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

// Both documents parse to the same tree here and in libxml2.
const (
	xpathBody = `<div class="t" id="a">one<p>1</p><!--note--><p n="2">2.5</p> two </div><div class="t"><ul><li>x</li><li n="10">y <b>z</b></li>` +
		`<li>3</li></ul></div><div class="t u" n="2"><div><p>4</p><p></p></div>end</div>`
	xpathHTML = "<html><head><title>T</title></head><body>" + xpathBody + "</body></html>"
	xpathXML  = `<html xmlns:q="urn:q" xml:lang="en-GB"><?pi some data?><body>` + xpathBody + `<q:p q:n="7">é</q:p><P>5</P></body></html>`
)

type xpathGenerator struct{ *rand.Rand }

func (g xpathGenerator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g xpathGenerator) step(depth int) string {
	step := g.pick("", "", "", "descendant::", "ancestor::", "ancestor-or-self::", "following::", "preceding::", "following-sibling::",
		"preceding-sibling::", "parent::", "self::", "descendant-or-self::") + g.pick("div", "p", "li", "*", "*", "node()", "text()")
	for range g.IntN(3) {
		if depth > 0 && g.IntN(2) == 0 {
			step += "[" + g.pick(g.step(depth-1), "not("+g.step(depth-1)+")", "count("+g.step(depth-1)+") > 1", g.step(0)+" = 4") + "]"
		} else if g.IntN(2) == 0 {
			step += "[" + g.pick("1", "2", "last()", "last() - 1", "position() > 1", `@class="t" and position()=1`, "@n or position()=last()",
				"position() mod 2 = 1", "@n > 2", "contains(., 1)", `starts-with(@class, "t")`, "string-length() > 2", ". != //p") + "]"
		}
	}
	return step
}

func (g xpathGenerator) path() string {
	path := "//" + g.pick("div", "p", "li", "*", "text()", "b", "li[2]", "div[last()]", "comment()") + g.pick("/", "/", "//") + g.step(1)
	return g.pick(path, path, path+"/"+g.step(0), path+"/@*", "("+path+")["+g.pick("1", "2", "last()")+"]", path+" | //li", path+"/..")
}

// describe turns any path into a string that tells its nodes and their order.
func describe(path string) string {
	return fmt.Sprintf(`concat(count(%[1]s), ":", name((%[1]s)[1]), (%[1]s)[1], ":", name((%[1]s)[2]), (%[1]s)[2], ":", (%[1]s)[last()])`, path)
}

var scalarExpressions = strings.Split(`sum(//@n);count(//p) * 2 div 4 - -1;7 mod -2;-7 mod 2;1 div 0;0 div 0;round(2.5);round(-2.5);floor(-1.5);`+
	`ceiling(1.2);number(" 12 ");number("x");number("+1");//p > //li;//p = //li;//@n = 2;//@n != 2;//none = false();"1" = 1;true() = "x";`+
	`"a" < "b";1 < 2 < 3;substring("12345", 1.5, 2.6);substring("12345", 0, 3);substring("12345", 0 div 0, 3);substring("12345", -42, 1 div 0);`+
	`substring-before("a/b", "/");substring-after("a/b", "");substring-before("a", "x");translate("--aaa--", "abc-", "ABC");`+
	`normalize-space(//div);string-length(//li[2]);boolean(//p[5]);concat(1, true(), //b);local-name(//*[last()]);name(/*);count(/);`+
	`count(//@*/..);count(//div/@n/ancestor::*);//div[1]/p[2]/@n * 2;count(//*[@*]);count(//div[div]|//ul);count(/ * / *);`+
	`count(//p[. = 2.5]);count(//node());count(//p[position() = 1 or . = ""]);count(//div[.//p][2]);(//p)[last() - 1];.5 + 1.`, ";")

var xmlExpressions = strings.Split(`count(//p);//P;name(//*[local-name() = "p"][namespace-uri() = "urn:q"]);namespace-uri(//@*[. = 7]);`+
	`//processing-instruction();count(//processing-instruction("no"));name(//processing-instruction("pi"));count(//li[lang("en")]);count(/*/@*)`, ";")

func TestXPathAgainstXmllint(t *testing.T) {
	xmllint := Tool(t, "xmllint")
	xmlDocument, err := ParseXML(xpathXML, nil)
	Must(t, err)
	g := xpathGenerator{rand.New(rand.NewPCG(1, 0))}
	compared, selecting := 0, 0
	for _, c := range []struct {
		root         Node
		markup, flag string
		extra        []string
	}{{parse(t, xpathHTML), xpathHTML, "--html", []string{`id("a b")/p`}}, {xmlDocument.Root(), xpathXML, "--nonet", xmlExpressions}} {
		var expressions []string
		for _, scalar := range append(c.extra, scalarExpressions...) {
			expressions = append(expressions, "string("+scalar+")")
		}
		for range Size(300, 1000) {
			expressions = append(expressions, describe(g.path()))
		}
		for _, expression := range expressions {
			command := exec.CommandContext(t.Context(), xmllint, c.flag, "--nodefdtd", "--xpath", expression, "-")
			command.Stdin = strings.NewReader(c.markup)
			want, err := command.Output()
			Must(t, err)
			Equal(t, c.flag+" "+expression, evaluate(t, c.root, expression), any(strings.TrimSuffix(string(want), "\n")))
			compared++
			if !strings.HasPrefix(string(want), "0:") {
				selecting++
			}
		}
	}
	t.Logf("%d expressions compared, %d with a result", compared, selecting)
}

func TestXPathResultsAndRefusals(t *testing.T) {
	root := parse(t, xpathHTML)
	matches := evaluate(t, root, `//DIV[@class="t" and position()=1]/@id | //b | //b/text()`).([]Match)
	Equal(t, "an attribute, an element and a text", fmt.Sprint(len(matches), matches[0].Text, matches[1].Node.Tag(), matches[2].Text), "3abz")
	Equal(t, "from a node", evaluate(t, matches[1].Node, "string(../@n)"), any("10"))
	for _, bad := range []string{"", "//", "//a[", "$x", "namespace::*", "ends-with(., 1)", "count(1)", "1/a", "a b", "'x", "contains(.)", "1 | 2"} {
		if _, err := CompileXPath(bad); err == nil {
			t.Errorf("%q compiles", bad)
		}
	}
	endless, err := CompileXPath(strings.Repeat("//*[", 12) + "1=0" + strings.Repeat("]", 12))
	Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = root.XPath(ctx, endless)
	Equal(t, "an endless expression", err, context.DeadlineExceeded)
}

func FuzzXPath(f *testing.F) {
	g := xpathGenerator{rand.New(rand.NewPCG(2, 0))}
	for _, expression := range append(scalarExpressions, g.path(), g.path(), g.path()) {
		f.Add(expression)
	}
	document, err := ParseXML(xpathXML, nil)
	Must(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		root, err := parseXPath(text)
		if err != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if nodes, isSet := root.evaluate(focus{&evaluation{doc: document, ctx: ctx}, xnode{document.root, notAttribute}, 1, 1}).(nodeSet); isSet {
			Equal(t, "in order and without repeats", fmt.Sprint(nodes), fmt.Sprint(document.inOrder(append(nodeSet{}, nodes...))))
		}
	})
}
