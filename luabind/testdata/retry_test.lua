local check = require("check")
local same, raises = check.same, check.raises
local function url(query) return args.site .. "/?" .. query end

local caught = {}
same({ retry {
  try = function(attempt)
    emit { attempt = attempt }
    state.incr("tries")
    if attempt < 3 then error("not yet", 0) end
    return "a", "b"
  end,
  catch = function(err, attempt) caught[attempt] = err end,
} }, { "a", "b" })
same(caught, { "not yet", "not yet" })
same(state.get("tries"), 1)
--> {"attempt":3}

--- Returns how often try ran, and what otherwise was given.
local function count(options, body)
  local attempts = 0
  options.try = function() attempts = attempts + 1; return body() end
  options.otherwise = function(err) return err.kind or "other" end
  local kind = retry(options)
  return { attempts, kind }
end
same(count({}, function() error("x") end), { 5, "other" })
same(count({ attempts = 1, wait = "1d" }, function() error("no wait follows the last attempt") end), { 1, "other" })
same(count({ attempts = 2, wait = { "1h", "2h" }, max_wait = 0 }, function() error("x") end), { 2, "other" })
same(count({ catch = function() return false end }, function() error("x") end), { 1, "other" })
same(count({ accept = function(n) return n > 1 end }, function() return 1 end), { 5, "rejected" })
same(count({}, function() fetch(url "status=404") end), { 1, "http" })
same(count({ catch = function() return true end }, function() fetch(url "status=404") end), { 5, "http" })
raises("global 'undefined'", function() count({ wait = "1d" }, function() undefined() end) end)
raises("retry_test.lua:35: last", function() retry { attempts = 2, try = function() error("last") end } end)

-- Inside try a fetch makes one attempt, unless it has its own retry.
count({ attempts = 2 }, function() fetch(url "status=500") end)
same(fetch(url "status=500", { allow = 500 }).headers["x-nth"], "iii")
count({ attempts = 2 }, function() fetch(url "status=500&own", { retry = { attempts = 2 } }) end)
same(fetch(url "status=500&own", { allow = 500 }).headers["x-nth"], "iiiii")

-- An outer failure undoes an inner success.
retry { try = function(outer)
  retry { try = function(inner) emit { outer = outer, inner = inner }; assert(inner == 2) end }
  assert(outer == 2)
end }
--> {"outer":2,"inner":2}

raises("retry: unknown key atempts; did you mean attempts?", function() retry { atempts = 2 } end)
raises("needs try", function() retry {} end)

local function guard() return breaker.new { failures = 2, reset = 0.2 } end
pcall(guard().call, guard(), error, "one")
same(guard():state(), "closed")
pcall(guard().call, guard(), error, "two")
same(guard():state(), "open")
same(select(2, pcall(guard().call, guard(), print)).kind, "breaker")
same(breaker.new():state(), "closed")
sleep(0.21)
same(guard():state(), "half_open")
same(guard():call(math.max, 1, 2), 2)
same(guard():state(), "closed")
