local check = {}

--- Raises, at the caller's line, unless the two values have the same JSON.
---@param got any
---@param want any
function check.same(got, want)
  got, want = json.encode(got), json.encode(want)
  if got ~= want then error("got " .. got .. ", want " .. want, 2) end
end

--- Raises unless the function raises an error whose text contains `want`.
---@param want string
---@param body fun()
function check.raises(want, body)
  local ok, err = pcall(body)
  if ok or not tostring(err):find(want, 1, true) then error("got " .. tostring(err) .. ", want " .. want, 2) end
end

return check
