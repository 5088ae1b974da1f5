local function sent(markup, values, opts)
  local form = html.parse(markup, args.site .. "/page?x=1"):form()
  opts = opts or {}
  opts.cache = false
  local method, target, kind, body = form:submit(values, opts).body:match("^(.-)|(.-)|(.-)|(.*)||$")
  return method == "GET" and target or body, kind, target
end
local function check(got, want) assert(got == want, tostring(got) .. " is not " .. want) end

check(sent [[<form><input type=checkbox name=a checked><input type=checkbox name=b><input name=c disabled>
  <fieldset disabled><input name=d></fieldset><input value=nameless>]], "/page?a=on")
check(sent [[<table><form method=post><tr><td><input name=user value=u></td></tr></form></table><input name=after>]], "user=u")
check(sent [[<div><form method=post id=f></div><input name=a value=1></form><input name=b form=f value=2><input name=c>]], "a=1&b=2")
check(sent [[<form action=/s><select name=a><option disabled>0<option> x  y </select><select name=b multiple><option selected>1<option>2
  <option selected value=3>c</select><input type=radio name=r value=1 checked><input type=radio name=r value=2 checked><textarea name=t>
l1
l2</textarea>]], "/s?a=x+y&b=1&b=3&r=2&t=l1%0D%0Al2")

local buttons = [[<form method=post><input type=hidden name=h value=0><input type=checkbox name=h value=1><input name=q>
  <select name=s><option value=1>One<option value=2>Two</select><button type=button name=no>x</button>
  <button name=do value=save>Save</button><button name=do value=drop formaction=/drop>Drop</button><input type=image name=i>]]
check(sent(buttons), "h=0&q=&s=1&do=save")
check(sent(buttons, { h = true, q = "é &", s = "Two", extra = { 1, 2 } }, { click = false }), "h=0&h=1&q=%C3%A9+%26&s=2&extra=1&extra=2")
check(select(3, sent(buttons, { ["do"] = "drop" })), "/drop")
check(sent(buttons, nil, { click = "Drop" }), "h=0&q=&s=1&do=drop")
check(sent(buttons, nil, { click = "[type=image]" }), "h=0&q=&s=1&i.x=0&i.y=0")
assert(select(2, pcall(sent, buttons, nil, { click = "Nope" })):find("no submit button"))

check(sent([[<form accept-charset=windows-1251><input type=hidden name=_charset_><input name=q>]], { q = "я♥" }),
  "/page?_charset_=WINDOWS-1251&q=%FF%26%239829%3B")

local body, kind = sent([[<form method=post enctype=multipart/form-data><input name=a value=1><input type=file name=f><input type=file name=g>]],
  { f = { content = "x\ny", filename = 'n".txt', type = "text/plain" } })
local boundary = "--" .. kind:match("boundary=(.*)")
check(body, boundary .. '\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n' ..
  boundary .. '\r\nContent-Disposition: form-data; name="f"; filename="n%22.txt"\r\nContent-Type: text/plain\r\n\r\nx\ny\r\n' ..
  boundary .. '\r\nContent-Disposition: form-data; name="g"; filename=""\r\nContent-Type: application/octet-stream\r\n\r\n\r\n' ..
  boundary .. "--\r\n")

local doc = html.parse([[<form id=one></form><div><form action=b method=POST><input name=a value=1><input name=b><p>]], args.site .. "/")
local form = doc:form("p")
assert(doc:form("table") == nil and doc:form("div").action == form.action and doc:form("[name=a]").method == "POST")
emit(form.fields)
form.fields.a, form.fields.b = "2", nil
check(form:submit().body:match("urlencoded|(.-)|"), "a=2")
--> {"a":"1","b":""}

check(table.concat(html.parse([[<select><option disabled>a<option>b<option>c</select><select><option selected>d<option selected>e</select>
  <select multiple><option>f</select>]]):texts("option:checked"), " "), "b e")
