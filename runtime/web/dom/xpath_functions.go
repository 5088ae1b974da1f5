package dom

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"scrape/runtime/suggest"
)

type xpathFunction struct {
	kind xtype
	// least and most count the arguments. Where they are 0 and 1, the argument defaults to the context node.
	least, most int
	takesNodes  bool
	apply       func(f focus, args []xvalue) xvalue
}

func ofTwoStrings[T string | bool](kind xtype, apply func(a, b string) T) xpathFunction {
	return xpathFunction{kind, 2, 2, false, func(_ focus, args []xvalue) xvalue { return apply(toString(args[0]), toString(args[1])) }}
}

func ofOne[T string | bool | float64](kind xtype, least int, apply func(xvalue) T) xpathFunction {
	return xpathFunction{kind, least, 1, false, func(_ focus, args []xvalue) xvalue { return apply(args[0]) }}
}

func ofNumber(apply func(float64) float64) xpathFunction {
	return ofOne(numberType, 1, func(v xvalue) float64 { return apply(toNumber(v)) })
}

func ofFirstNode(apply func(*Document, xnode) string) xpathFunction {
	return xpathFunction{stringType, 0, 1, true, func(f focus, args []xvalue) xvalue {
		if nodes := args[0].(nodeSet); len(nodes) > 0 {
			return apply(f.doc, nodes[0])
		}
		return ""
	}}
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(xmlSpaces, r) })
}

func roundHalfUp(n float64) float64 { return math.Copysign(math.Floor(n+0.5), n) }

var xpathFunctions = map[string]xpathFunction{
	"last":     {kind: numberType, apply: func(f focus, _ []xvalue) xvalue { return float64(f.size) }},
	"position": {kind: numberType, apply: func(f focus, _ []xvalue) xvalue { return float64(f.position) }},
	"true":     {kind: boolType, apply: func(focus, []xvalue) xvalue { return true }},
	"false":    {kind: boolType, apply: func(focus, []xvalue) xvalue { return false }},

	"count":         {numberType, 1, 1, true, func(_ focus, args []xvalue) xvalue { return float64(len(args[0].(nodeSet))) }},
	"sum":           {numberType, 1, 1, true, sumOf},
	"id":            {setType, 1, 1, false, elementsByID},
	"lang":          {boolType, 1, 1, false, hasLanguage},
	"name":          ofFirstNode(func(_ *Document, x xnode) string { return x.name() }),
	"local-name":    ofFirstNode(func(_ *Document, x xnode) string { return localName(x.name()) }),
	"namespace-uri": ofFirstNode(namespaceOf),

	"string": ofOne(stringType, 0, toString), "number": ofOne(numberType, 0, toNumber), "boolean": ofOne(boolType, 1, toBool),
	"not":   ofOne(boolType, 1, func(v xvalue) bool { return !toBool(v) }),
	"floor": ofNumber(math.Floor), "ceiling": ofNumber(math.Ceil), "round": ofNumber(roundHalfUp),

	"string-length":   ofOne(numberType, 0, func(v xvalue) float64 { return float64(utf8.RuneCountInString(toString(v))) }),
	"normalize-space": ofOne(stringType, 0, func(v xvalue) string { return strings.Join(words(toString(v)), " ") }),
	"starts-with":     ofTwoStrings(boolType, strings.HasPrefix),
	"contains":        ofTwoStrings(boolType, strings.Contains),
	"substring-before": ofTwoStrings(stringType, func(text, mark string) string {
		return text[:max(0, strings.Index(text, mark))]
	}),
	"substring-after": ofTwoStrings(stringType, func(text, mark string) string {
		_, after, _ := strings.Cut(text, mark)
		return after
	}),
	"concat":    {stringType, 2, math.MaxInt, false, concatenate},
	"substring": {stringType, 2, 3, false, substring},
	"translate": {stringType, 3, 3, false, translate},
}

func (p *xpathParser) call(name string, args []expression) expression {
	function, known := xpathFunctions[name]
	switch {
	case !known:
		p.fail(fmt.Errorf("XPath 1.0 has no function %s%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(xpathFunctions)))))
	case len(args) < function.least || len(args) > function.most:
		p.fail(fmt.Errorf("%s cannot take %d arguments", name, len(args)))
	case len(args) == 0 && function.most == 1:
		args = []expression{contextNode}
	case function.takesNodes:
		p.needSet(args[0], name)
	}
	return expression{
		kind:       function.kind,
		positional: name == "last" || name == "position" || slices.ContainsFunc(args, func(e expression) bool { return e.positional }),
		evaluate: func(f focus) xvalue {
			values := make([]xvalue, len(args))
			for i, arg := range args {
				values[i] = arg.evaluate(f)
			}
			return function.apply(f, values)
		},
	}
}

func sumOf(_ focus, args []xvalue) xvalue {
	total := 0.0
	for _, x := range args[0].(nodeSet) {
		total += toNumber(x.text())
	}
	return total
}

func elementsByID(f focus, args []xvalue) xvalue {
	lists := []string{toString(args[0])}
	if nodes, isSet := args[0].(nodeSet); isSet {
		for _, x := range nodes {
			lists = append(lists, x.text())
		}
	}
	wanted := map[string]bool{}
	for _, id := range words(strings.Join(lists, " ")) {
		wanted[id] = true
	}
	var found nodeSet
	for n := f.doc.root; n != nil && len(wanted) > 0 && f.goesOn(); n = following(n, nil) {
		if id, _ := attribute(n, "id"); wanted[id] {
			delete(wanted, id)
			found = append(found, xnode{n, notAttribute})
		}
	}
	return found
}

// inherited returns an attribute of x or its nearest ancestor that has it.
func inherited(d *Document, x xnode, names ...string) (string, bool) {
	for n := x.node; n != nil; n = n.Parent {
		for _, name := range names {
			if value, found := d.attribute(n, name); found {
				return value, true
			}
		}
	}
	return "", false
}

func hasLanguage(f focus, args []xvalue) xvalue {
	names := []string{"xml:lang", "lang"}
	if f.doc.isXML {
		names = names[:1]
	}
	language, found := inherited(f.doc, f.node, names...)
	return found && strings.HasPrefix(strings.ToLower(language)+"-", strings.ToLower(toString(args[0]))+"-")
}

func namespaceOf(d *Document, x xnode) (uri string) {
	switch prefix, _, hasPrefix := strings.Cut(x.name(), ":"); {
	case !d.isXML:
	case hasPrefix && prefix == "xml":
		uri = "http://www.w3.org/XML/1998/namespace"
	case hasPrefix:
		uri, _ = inherited(d, x, "xmlns:"+prefix)
	case x.isElement():
		uri, _ = inherited(d, x, "xmlns")
	}
	return uri
}

func concatenate(_ focus, args []xvalue) xvalue {
	var joined strings.Builder
	for _, arg := range args {
		joined.WriteString(toString(arg))
	}
	return joined.String()
}

func substring(_ focus, args []xvalue) xvalue {
	from, until, place := roundHalfUp(toNumber(args[1])), math.Inf(1), 0.0
	if len(args) > 2 {
		until = from + roundHalfUp(toNumber(args[2]))
	}
	var part strings.Builder
	for _, r := range toString(args[0]) {
		place++
		if place >= from && place < until {
			part.WriteRune(r)
		}
	}
	return part.String()
}

func translate(_ focus, args []xvalue) xvalue {
	from, to := []rune(toString(args[1])), []rune(toString(args[2]))
	return strings.Map(func(r rune) rune {
		switch i := slices.Index(from, r); {
		case i < 0:
			return r
		case i < len(to):
			return to[i]
		}
		return -1
	}, toString(args[0]))
}
