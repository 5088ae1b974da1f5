local check = require("check")
local same, raises = check.same, check.raises

same(parse.date("3 mars 2021 à 14h05"), "2021-03-03T14:05:00")
same(parse.date("03/04/2021", { order = "dmy" }), "2021-04-03")
same(parse.date("03/04/2021", { lang = "en-US" }), "2021-03-04")
same(parse.date("2 hours ago", { now = "2021-03-03 01:00:00" }), "2021-03-02T23:00:00")
same(parse.date("2 hours ago", { now = 7200 }), "1970-01-01T00:00:00+00:00")
same(parse.date("Friday", { now = "2021-03-03", prefer = "future" }), "2021-03-05")
same(parse.date("today"):sub(1, 3), os.date("!%Y"):sub(1, 3))
assert(parse.date("soon") == nil and parse.date(nil) == nil)
raises('order: got "DM"', function() parse.date("1/2/3", { order = "DM" }) end)
raises("parse.date: now: got", function() parse.date("today", { now = "noon" }) end)

same(parse.price("1.299,00 €"), { amount = 1299, currency = "€" })
same(parse.price("12", { currency = "Price in USD" }), { amount = 12, currency = "USD" })
same(parse.price("1.299", { decimal = "." }), { amount = 1.299 })
same(parse.price(1.299), { amount = 1.299 })
assert(parse.price("Call us") == nil and parse.price(nil) == nil)
raises("a node (take its :text()", function() parse.price(html.parse("<p>1"):find("p")) end)

same(parse.js("go({ a: 'x', b: [], c: null, })"), { a = "x", b = json.array(), c = json.null })
assert(parse.js("no data") == nil)

same({ fuzzy.ratio("this is a test", "this is a test!"), fuzzy.partial_ratio("test", "a test!") }, { 97, 100 })
same({ fuzzy.ratio("Ab", "ab"), fuzzy.ratio("Ab", "ab", { process = true }), fuzzy.token_sort_ratio("B, a", "a b") }, { 50, 100, 100 })
same({ fuzzy.best("moby dick", { "Emma", "Moby-Dick", "moby dick" }) }, { "Moby-Dick", 100, 2 })
assert(fuzzy.best("moby", { "Emma" }, { min = 80 }) == nil and fuzzy.best("a", {}) == nil and fuzzy.best(nil, { "a" }) == nil)
raises("choices[2]: got", function() fuzzy.best("a", { "a", {} }) end)
raises("want a list of strings", function() fuzzy.best("a", { a = 1 }) end)

local doc = html.parse([[<html lang=fr><title>Soupe - Le Site</title><h1>Soupe</h1>
  <script>window.shop = { stock: 3 }; var id = 7</script><script id=data type=application/json>[1]</script>
  <p>Une <b>soupe</b> se fait avec de l'eau, des légumes et du temps.
  <div id=pages><b>1</b> <a href="?page=2">2</a></div>
  <form method=post action=/echo><input name=q><input type=submit name=find>
  <input name=who><input type=password name=secret><button name=go value=1>Connexion</button></form>]], args.site .. "/a")
same(doc:article(), {
  title = "Soupe", text = "Une soupe se fait avec de l'eau, des légumes et du temps.",
  markdown = "Une **soupe** se fait avec de l'eau, des légumes et du temps.", lang = "fr",
})
same({ doc:js("shop"), doc:js("id"), doc:js("data") }, { { stock = 3 }, 7, { 1 } })
same(doc:pagination("#pages"), { { url = args.site .. "/a?page=2", kind = "page", number = 2 }, { url = args.site .. "/a?page=2", kind = "next" } })
same(doc:next_page(), args.site .. "/a?page=2")
local form = doc:login_form()
assert(form:submit({ [form.user_field] = "u", [form.password_field] = "p" }, { cache = false }).body:find("q=&who=u&secret=p&go=1", 1, true))
assert(doc:form().user_field == nil and doc:login_form("h1") == nil)
raises("type: got nil", function() doc:schema() end)

for _, source in ipairs { "", '{"text": "A sentence that is long enough to be prose, and it ends."}', ("\0\1\255<a \200b>\3 q. "):rep(99) } do
  doc = html.parse(source)
  assert(doc:article() == nil and doc:next_page() == nil and doc:login_form() == nil and doc:js("text") == nil)
  same({ doc:pagination(), doc:schema("Thing"), doc:structured().jsonld }, { json.array(), json.array(), json.array() })
end
