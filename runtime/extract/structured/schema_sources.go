package structured

import (
	"cmp"
	"strings"

	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/microformats"
	"scrape/runtime/extract/value"
)

// fromMicrodata rewrites items as JSON-LD.
func fromMicrodata(v value.Value) value.Value {
	switch v := v.(type) {
	case value.List:
		return mapList(v, fromMicrodata)
	case *value.Object:
		if v.Get("properties") == nil {
			if plain := v.Get("value"); plain != nil {
				return cmp.Or[value.Value](v.Get("id"), plain)
			}
			return v
		}
		thing := value.Of("@type", v.Get("type")).With("@id", v.Get("id"))
		for name, member := range v.Child("properties").All() {
			thing.With(name, fromMicrodata(member))
		}
		return thing
	}
	return v
}

func mapList(list value.List, change func(value.Value) value.Value) value.List {
	changed := make(value.List, len(list))
	for i, member := range list {
		changed[i] = change(member)
	}
	return changed
}

// translations give, for a microformat or an og:type, the schema.org type and then "theirs=ours" for its properties.
var translations = map[string]string{
	"h-card":    "Person name url email photo=image tel=telephone job-title=jobTitle given-name=givenName family-name=familyName adr=address",
	"h-adr":     "PostalAddress street-address=streetAddress locality=addressLocality region=addressRegion postal-code=postalCode country-name=addressCountry",
	"h-entry":   "Article name=headline url author summary=description content=articleBody published=datePublished updated=dateModified photo=image",
	"h-event":   "Event name url description location start=startDate end=endDate",
	"h-product": "Product name url brand description category review photo=image identifier=productID price=offers.price",
	"h-recipe":  "Recipe name author photo=image summary=description ingredient=recipeIngredient instructions=recipeInstructions yield=recipeYield duration=totalTime",
	"h-review":  "Review name url author item=itemReviewed content=reviewBody published=datePublished rating=reviewRating.ratingValue",
	"article": "Article og:title=headline og:url=url og:image=image og:description=description article:author=author " +
		"article:published_time=datePublished article:modified_time=dateModified",
	"product": "Product og:title=name og:url=url og:image=image og:description=description product:brand=brand product:availability=offers.availability " +
		"product:price:amount=offers.price product:price:currency=offers.priceCurrency og:price:amount=offers.price og:price:currency=offers.priceCurrency",
	"book": "Book og:title=name og:url=url og:image=image og:description=description book:author=author book:isbn=isbn",
}

var detailTypes = map[string]string{"offers": "Offer", "reviewRating": "Rating"}

// translate returns JSON-LD, or nil for a kind that has no counterpart.
func translate(kind string, properties *value.Object) value.Value {
	entries := strings.Fields(translations[kind])
	if len(entries) == 0 {
		return nil
	}
	thing := value.Of("@type", entries[0])
	for _, entry := range entries[1:] {
		theirs, ours, _ := strings.Cut(entry, "=")
		member := properties.Get(theirs)
		if member == nil {
			continue
		}
		if outer, inner, isDetail := strings.Cut(cmp.Or(ours, theirs), "."); !isDetail {
			thing.With(outer, member)
		} else {
			thing.With(outer, cmp.Or(thing.Child(outer), value.Of("@type", detailTypes[outer])).With(inner, member))
		}
	}
	return thing
}

func fromMicroformats(r *markup.Reader) value.List {
	var children value.List
	var rewrite func(v value.Value) value.Value
	rewrite = func(v value.Value) value.Value {
		item, isItem := v.(*value.Object)
		if !isItem {
			return v
		}
		properties := &value.Object{}
		for name, members := range item.Child("properties").All() {
			properties.With(name, mapList(value.Several(members), rewrite))
		}
		inner := mapList(value.Several(item.Get("children")), rewrite)
		children = append(children, inner...)
		if thing := translate(item.Text("type"), properties); thing != nil {
			return thing
		}
		return rewrite(item.Get("value"))
	}
	items := mapList(microformats.Items(r), rewrite)
	return append(items, children...)
}

func fromOpenGraph(r *markup.Reader) value.Value {
	tags, _ := value.First(openGraph(r)).(*value.Object)
	properties := &value.Object{}
	for _, pair := range value.Several(tags.Get("properties")) {
		if name, isText := value.First(pair).(string); isText {
			properties.Append(name, value.Several(pair)[1])
		}
	}
	kind, _, _ := strings.Cut(strings.TrimPrefix(properties.Text("og:type"), "og:"), ".")
	return translate(kind, properties)
}
