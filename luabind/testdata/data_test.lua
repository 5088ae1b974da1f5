local check = require("check")
local same, raises = check.same, check.raises

local text_in = '{"z":{},"b":[],"c":null,"n":[1,null,-2.5e-9],"s":"\\"\\n<é>"}'
assert(json.encode(json.decode(text_in)) == text_in)
assert(json.decode("[9007199254740992]")[1] == 2 ^ 53 and json.decode("-9007199254740993") == "-9007199254740993")
assert(url.build("http://example.com/", { id = json.decode('{"id":1618065507111835497}').id }):find("id=1618065507111835497$"))
assert(json.encode { 1, nil, 3 } == "[1,null,3]" and json.encode { [100] = 1 } == '{"100":1}' and json.encode(0.1 + 0.2) == "0.30000000000000004")
raises('at byte 6 near', function() json.decode('{"a":}') end)
raises("exceeded max depth", function() json.decode(("["):rep(100000)) end)

local loop = { a = {} }
loop.a[1] = loop
raises("emit: the field a[1] is a table that contains itself", function() emit(loop) end)
raises("the field f is a function", function() emit { f = print } end)
raises("the field deep.n is NaN", function() emit { deep = { n = 0 / 0 } } end)
raises("the field url is the module url", function() emit { url = url } end)
raises("this is a list", function() emit { 1, 2 } end)
assert(getmetatable { a = args.none } == nil and getmetatable(json.array()) == nil)

state.set("k", { [5] = "\255", third = 1 / 3, list = json.array(), no = false })
local kept = state.get("k")
assert(kept[5] == "\255" and kept.third == 1 / 3 and json.encode(kept.list) == "[]" and kept.no == false)
same({ state.incr("n"), state.incr("n", 2.5), state.get("none", "fallback") }, { 1, 3.5, "fallback" })
state.delete("n")
same(state.get("n"), nil)
raises("not a number", function() state.incr("k") end)

same(url.join("http://example.com/a/b?x", "../c d"), "http://example.com/c%20d")
local address = "https://u:p@example.com:8080/a%2Fb?q=a+b&t=1&t=2&bare#f"
local parts = url.parse(address)
same(parts, { scheme = "https", user = "u", password = "p", host = "example.com", port = 8080, path = "/a%2Fb",
  query = "q=a+b&t=1&t=2&bare", params = { q = "a b", t = { "1", "2" }, bare = "" }, fragment = "f" })
same(url.build(parts), address)
parts.params.t = 3
same(url.parse(url.build(parts)).query, "q=a+b&t=3&bare=")
parts.query = "own"
same(url.parse(url.build(parts)).query, "own")
same({ url.build { host = "example.com", query = { a = 1 } }, url.encode("a b/é"), url.decode("a+b%2F%zz"), (url.parse("no")) },
  { "https://example.com/?a=1", "a%20b%2F%C3%A9", "a b/%zz" })

same({ re.match("a12 b3", [[(\pL)(\d+)]]) }, { "a", "12" })
same({ re.match("abc", [[\d]]), re.find_all("a12 b3", [[\d+]]), re.find_all("a1", [[(\pL)(\d)]]) }, { nil, { "12", "3" }, { { "a", "1" } } })
same({ re.replace("a1", [[(\d)]], "$1x$$"), re.replace("ab", ".", string.upper), re.split("a, b", [[,\s*]]) }, { "a1x$", "AB", { "a", "b" } })
raises("re.match: error parsing regexp", function() re.match("", "(") end)
same({ text.trim("\194\160 a \n"), text.split(" a  b "), text.split("a,,b", ","), text.lower("ÉA"), text.upper("ß"), text.len("é") },
  { "a", { "a", "b" }, { "a", "", "b" }, "éa", "SS", 1 })
assert(require("json") == json and require("emit") == emit and require("check") == check)
