local check = require("check")
local same, raises = check.same, check.raises

local doc = html.parse([[<ul id=list><li class=a><a href="x" rel=next>One</a><li><a>Two</a> <img src="/i.png"><li></ul>
<script type="application/ld+json">{"a": "x  < y"}</script>]], "https://example.com/d/p")
local first = doc:find("li")
same({ doc:text("li"), doc:text("h1"), doc:texts("li"), doc:texts("h1") }, { "One", nil, { "One", "Two", "" }, json.array() })
same({ doc:attr("a", "rel"), doc:attrs("a", "href"), first:attr("CLASS"), first:attr("id") }, { "next", { "x" }, "a" })
same({ doc:link("a"), doc:links("a, img"), first:find("a"):link() },
  { "https://example.com/d/x", { "https://example.com/d/x", "https://example.com/i.png" }, "https://example.com/d/x" })
same({ first:html(), first.tag, first:parent():attr("id"), first:next():text(), #first:parent():children() },
  { '<a href="x" rel="next">One</a>', "li", "list", "Two", 3 })
assert(first:prev() == nil and first:next():prev() == first and first:find("a"):closest("ul") == doc:find("ul"))
same(json.decode(doc:text("script")), { a = "x  < y" })
same(doc:html("script"), '{"a": "x  < y"}')

raises("node:text: css: got nil, want a selector", function() doc:text(nil) end)
raises('invalid selector "a[": it ends too early', function() doc:find("a[") end)
raises("html_test.lua:19: node:txet is not a method; did you mean text?", function() doc:txet() end)
raises("call it with a colon", function() doc.text("a") end)
raises("the field title is a node (take its :text()", function() emit { title = first } end)
