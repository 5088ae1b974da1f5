local check = require("check")
local same, raises = check.same, check.raises
local site = args.site

same(fetch(site .. "/p?a=1", { query = { q = "é &", n = { 1, 2.5 } } }).body, "GET|/p?a=1&q=%C3%A9+%26&n=1&n=2.5||||")
same(fetch(site, { form = { a = "b c" } }).body, "POST|/|application/x-www-form-urlencoded|a=b+c||")
same(fetch(site, { method = "put", json = { a = json.array() } }).body, 'PUT|/|application/json|{"a":[]}||')
same(fetch(site, { query = { body = '{"a":[1]}' } }):json(), { a = { 1 } })
local latin = fetch(site .. "/?body=%E8", { encoding = "iso-8859-2" })
same({ latin.body, #latin.bytes, latin.status, latin.from_cache, latin.depth }, { "č", 1, 200, false, 0 })
assert(math.abs(latin.fetched_at - os.time()) < 60 and latin.headers["X-NTH"] == "i")

local page, err = fetch.try(site .. "/?status=404")
same({ page, err.kind, err.status, err.retryable, err.url }, { nil, "http", 404, false, site .. "/?status=404" })
same("<" .. err .. ">", "<HTTP 404 Not Found for " .. err.url .. ">")
local pages, errors = fetch.all { site .. "/1", site .. "/?status=404", site .. "/3" }
same({ pages[1].url, pages[2], pages[3].url, errors[1], errors[2].status }, { site .. "/1", nil, site .. "/3", nil, 404 })

assert(cache.has(site .. "/1") and cache.get(site .. "/1").from_cache and robots.allowed(site .. "/1"))
cache.delete(site .. "/1")
assert(not cache.has(site .. "/1") and cache.get(site .. "/1") == nil)

raises("fetch: url: got nil, want a string", function() fetch(nil) end)
raises("begin it with https://", function() fetch("example.com/a") end)
raises("not an http or https URL", function() fetch("file:///etc/passwd") end)
raises("did you mean headers?", function() fetch(site, { header = {} }) end)
raises("headers.X: got a line break", function() fetch(site, { headers = { X = "a\r\nb" } }) end)
raises("only one of", function() fetch(site, { form = {}, json = {} }) end)
raises("this script has none", function() visit(site) end)

local http = require("http")
local reply = http.post(site .. "/h", { query = "a=1", form = "b=2", cookies = { c = "3" }, auth = { user = "u", pass = "p" }, timeout = "5s" })
same(reply.body, "POST|/h?a=1|application/x-www-form-urlencoded|b=2|c=3|Basic dTpw")
reply = http.request("get", site .. "/?status=500&body=no&cookie=k%3Dv")
same({ reply.status_code, reply.body, reply.body_size, reply.cookies.k }, { 500, "no", 2, "v" })
same({ http.head(site).body, http.delete(site).status_code, http.put(site).url, http.patch(site).status_code }, { "", 200, site .. "/", 200 })
local replies, messages = http.request_batch { { "get", site }, { "get", "nowhere" } }
assert(replies[1].status_code == 200 and replies[2] == nil and messages[1] == nil and messages[2]:find("nowhere"))
same({ type(select(2, http.get("nowhere"))) }, { "string" })
for _, bad in ipairs { {}, { "get" }, { "g t", site }, { "get", site, { timeout = "not a duration" } }, { "get", site, { auth = 5 } } } do
  local nothing, message = http.request(unpack(bad))
  same({ nothing == nil, message:find("http.request: ", 1, true) ~= nil }, { true, true })
end
