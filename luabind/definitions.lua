---@meta
-- The Lua API of scrape, for editors. scrape new writes this file anew; do not edit it.

---@alias scrape.Duration number|string Seconds, or text such as "90s", "12h" or "7d".
---@alias scrape.Span scrape.Duration|scrape.Duration[] A duration, or a { min, max } pair for a random one.
---@alias scrape.Size integer|string Bytes, or text such as "64MB".
---@alias scrape.Parameters string|table<string, string|number|boolean|(string|number)[]> Encoded text, or values by name.

---@class (exact) scrape.Site
---@field name? string The site's folder; a literal. The default is the file's name.
---@field start? string|string[]|fun() The first pages, for on.start; or a function that calls visit.
---@field hosts? string|string[] Where follow may go: "example.com", "*.example.com" or "*".
---@field user_agent? string
---@field headers? table<string, string> Sent with every request.
---@field timeout? scrape.Duration For one request. The default is 30 s.
---@field robots? boolean False ignores robots.txt.
---@field delay? scrape.Span Between two requests to a host. The default is 1 s.
---@field concurrency? integer Requests at once to a host. The default is 1.
---@field retry? scrape.RetrySettings|boolean
---@field breaker? scrape.BreakerSettings
---@field cache? scrape.CacheSettings|boolean
---@field tls? scrape.TLSSettings
---@field expect? scrape.Expect The least that a run must give; less is exit code 1.
---@field schedule? scrape.Duration|false For serve: a duration, or a cron line such as "30 3 * * * Europe/Oslo".
---@field output? string|scrape.Output|(string|scrape.Output)[] For serve: where the items go, with {site}, {dataset}, {date} and {time}.
---@field changed? boolean For serve: deliver only what has changed, and alert to it.
---@field notify? string|string[] For serve: webhooks that are told of failures and recoveries.
---@field keep? scrape.KeepSettings What is kept of past runs.
---@field blocked? fun(page: scrape.Page): any True for a block page that is sent as 200.
---@field failed? fun(request: scrape.FailedRequest, err: scrape.Error): boolean? Told of a page that has failed for good; true says that it is handled.
---@field login? fun(): { headers: table<string, string> }? Logs in, before the first request that needs the network and again when logged out. The headers go to the script's own hosts.
---@field logged_out? fun(page: scrape.Page): any True for a page that shows the session to have ended.
---@field session? string Names who asks, in place of the headers, proxies, cookies and login: the cookie jar and the cached pages go by it.
---@field cookies? string The path of a cookies.txt.
---@field proxies? string|string[]|false HTTP, HTTPS or SOCKS5 URLs. The default is those of the environment.
---@field render? scrape.Render|boolean Runs every page in Chromium.
---@field browser? string Chromium's path. The default is to search.
---@field cascade? string The file with which page:image finds faces.
---@field key? string|string[] The fields that identify an item.
---@field ignore? string|string[] The fields that --changed does not compare.
---@field datasets? table<string, scrape.Dataset> The settings of named datasets.
---@field finish? fun() Runs once after the last page; it may read items() and emit.
---@field traps? scrape.TrapSettings|boolean False follows endless links, and keeps tracking parameters apart.
---@field order? "breadth"|"depth"|"yield"|"importance"
---@field max_depth? integer Start pages have depth 0.
---@field max_pages? integer
---@field max_pages_per_host? integer
---@field max_time? scrape.Duration Stops the command, resumable.
---@field max_body? scrape.Size The default is 64 MB.
---@field max_robots? scrape.Size The default is 512 KB.
---@field max_redirects? integer The default is 20.
---@field reset? boolean Allows handlers to change top-level variables, though each change is lost after its page.
---@field max_memory? scrape.Size What one handler, or a plain script, may hold. The default is a quarter of the available memory.
---@field max_compute? scrape.Duration The script's own computing between two fetches. The default is 60 s.

---@class (exact) scrape.RetrySettings
---@field attempts? integer The default is 5.
---@field backoff? scrape.Duration The first wait, which then doubles. The default is 1 s.
---@field wait? scrape.Span Replaces the backoff.
---@field max_wait? scrape.Duration The default is 1 h.
---@field statuses? integer|integer[] Retried besides 408, 429 and 5xx.
---@field post? boolean True repeats POST and PATCH too.

---@class (exact) scrape.BreakerSettings
---@field failures? integer Failures in a row that open a host's breaker. The default is 5.
---@field reset? scrape.Duration Until the next probe. The default is 60 s.
---@field give_up? integer Failed probes after which the host's pages fail. The default is 10.
---@field wait? boolean False fails a request to an open host at once.

---@class (exact) scrape.CacheSettings
---@field max_age? scrape.Duration|"auto" Older pages are revalidated.
---@field max_size? scrape.Size Beyond it the oldest pages are removed.
---@field share? boolean False keeps the site's pages out of the team cache, and true shares them despite its cookies.

---@class (exact) scrape.KeepSettings
---@field args? integer How many sets of -a values keep their items in any case. The default is 3.
---@field runs? integer How many records of past runs; 100 by default.
---@field outputs? integer How many output files; all by default.
---@field cache? scrape.Duration How long a page stays cached without being fetched; 30 days by default.

---@class (exact) scrape.TLSSettings
---@field ca? string A PEM file of further authorities.
---@field verify? boolean False checks no certificate.

---@class (exact) scrape.TrapSettings
---@field ignore? string|string[] Further parameters that do not make a URL another page.

---The steps run in this order.
---@class (exact) scrape.Render
---@field click? string|string[] Selectors, each clicked once it is there.
---@field scroll? boolean|integer Scrolls to the end while that brings more: at most so many times, or 50.
---@field wait_for? string A selector that must match.
---@field eval? string JavaScript, whose value becomes page.result.

---@class (exact) scrape.Output
---@field to string A file, or a postgres:// URL.
---@field mode? "replace"|"append"|"upsert" For a database.
---@field table? string That of the default dataset.

---@class (exact) scrape.Dataset
---@field key? string|string[]
---@field ignore? string|string[]
---@field expect? scrape.Expect

---@class (exact) scrape.Expect
---@field items? integer The least count.
---@field fields? table<string, number> For each field, the least share of the items in which it has a value.

---@class (exact) scrape.FailedRequest
---@field url string
---@field method string
---@field handler string
---@field depth integer
---@field data any

---@class (exact) scrape.FetchOptions
---@field method? string The default is GET, or POST with a body.
---@field query? scrape.Parameters Added to the URL's own.
---@field form? scrape.Parameters Sent as a form's body.
---@field json? any Sent as a JSON body.
---@field body? string
---@field headers? table<string, string>
---@field cookies? table<string, string>
---@field timeout? scrape.Duration
---@field max_age? scrape.Duration|"auto"
---@field render? scrape.Render|boolean Runs the page in Chromium.
---@field cache? boolean False for a request that has effects.
---@field encoding? string Overrides the page's charset.
---@field retry? scrape.RetrySettings|boolean
---@field allow? integer|integer[] Statuses to return, not raise.

---@class (exact) scrape.VisitOptions: scrape.FetchOptions
---@field key? string|number|boolean|table Visits that differ in it are each handled, on one download.
---@field data? any Becomes page.data.
---@field priority? number Higher goes first.
---@field all? boolean True has follow take links to archives and media too.

---@class (exact) scrape.SitemapOptions: scrape.VisitOptions
---@field pattern? string A regular expression that a page's URL must match.
---@field lastmod? string|number Leaves out what is older: a date, a time from os.time(), or an age such as "7d".

---@class (exact) scrape.SubmitOptions: scrape.FetchOptions
---@field click? string|false A button's name, value, text or selector. The default is the first.

---@class (exact) scrape.Upload
---@field file? string A path.
---@field content? string In place of a path.
---@field filename? string
---@field type? string

---@class scrape.Form
---@field action? string
---@field method "GET"|"POST"
---@field fields table<string, string|string[]> What it would send. Changes are sent.
---@field user_field? string Of a login form.
---@field password_field? string Of a login form.
local Form = {}

---Sends the form as a browser would, and returns the page that answers.
---@param values? table<string, string|number|boolean|string[]|scrape.Upload>
---@param opts? scrape.SubmitOptions
---@return scrape.Page
function Form:submit(values, opts) end

---A JSON response that a rendered page has fetched.
---@class (exact) scrape.Reply
---@field url string
---@field method string
---@field status integer
---@field json any

---It prints and concatenates as its message.
---@class (exact) scrape.Error
---@field kind "timeout"|"connection"|"http"|"robots"|"blocked"|"breaker"|"offline"|"limit"|"rejected"|"script"
---@field message string
---@field status? integer
---@field url? string
---@field retryable boolean
---@field page? scrape.Page The response that was refused, for its status or as a block page.

---An element, or a whole document.
---@class scrape.Node
---@field tag? string The element's name.
local Node = {}

---The first match.
---@param css string
---@return scrape.Node?
function Node:find(css) end

---Every match.
---@param css string
---@return scrape.Node[]
function Node:all(css) end

---The visible text of the first match, or of the node itself, on one line.
---@param css? string
---@return string?
function Node:text(css) end

---The visible text of every match.
---@param css? string
---@return string[]
function Node:texts(css) end

---The text of the first match, or of the node itself, without that of its child elements.
---@param css? string
---@return string?
function Node:own_text(css) end

---The first piece of text after the first match, or after the node itself, as a value follows its label.
---@param css? string
---@return string?
function Node:text_after(css) end

---An attribute of the first match, or of the node itself.
---@param css string
---@param name string
---@return string?
---@overload fun(self: scrape.Node, name: string): string?
function Node:attr(css, name) end

---An attribute of every match that has it.
---@param css string
---@param name string
---@return string[]
---@overload fun(self: scrape.Node, name: string): string[]
function Node:attrs(css, name) end

---The inner HTML of the first match, or of the node itself.
---@param css? string
---@return string?
function Node:html(css) end

---The absolute URL in the href or src of the first match, or of the node itself.
---@param css? string
---@return string?
function Node:link(css) end

---The absolute URLs of every match.
---@param css? string
---@return string[]
function Node:links(css) end

---The result of an XPath 1.0 expression: a list of nodes or strings, a number, a string or a boolean.
---@param expr string
---@return any
function Node:xpath(expr) end

---@class scrape.TableOptions
---@field header? boolean|integer Whether the first row has the headings, or the number of the row that does.
---@field separator? string What parts the cells of a CSV file.
---@field sheet? string The name of a workbook's sheet.

---The rows of an HTML table, a CSV or TSV file or an xlsx workbook, each keyed by its header.
---@param css? string
---@param opts? scrape.TableOptions
---@return table<string, string>[]
---@overload fun(self: scrape.Node, opts: scrape.TableOptions): table<string, string>[]
function Node:table(css, opts) end

---All that a reader sees of the first match, as Markdown with absolute URLs.
---@param css? string
---@return string?
function Node:markdown(css) end

---The form that the first match, or the node itself, is, belongs to or holds.
---@param css? string
---@return scrape.Form?
function Node:form(css) end

---Queues the links among the matches that lie within hosts.
---@param css string
---@param handler? string The default is the running one.
---@param opts? scrape.VisitOptions
---@return integer count
---@overload fun(self: scrape.Node, css: string, opts: scrape.VisitOptions): integer
function Node:follow(css, handler, opts) end

---Selectors for the elements that show some text, the most stable first.
---@param text string
---@return string[]
function Node:suggest(text) end

---@class scrape.Article
---@field title? string
---@field text string
---@field markdown string
---@field author? string
---@field date? string When it was published, in ISO 8601.
---@field lang? string

---The main text, without menus, adverts and comments.
---@param css? string
---@return scrape.Article?
function Node:article(css) end

---@class scrape.Entity
---@field type string Such as "ORG" or "TEL".
---@field text string

---The named entities, in order: contact details, or those of a model from `scrape train`.
---@param model? string A path from the script's folder.
---@return scrape.Entity[]
function Node:entities(model) end

---@class scrape.Structured
---@field jsonld table[]
---@field microdata table[]
---@field rdfa table[]
---@field opengraph { namespace: table<string, string>, properties: string[][] }[]
---@field microformats table[]
---@field rels table<string, string[]>
---@field rel_urls table<string, table>

---The data that a page states for machines, each syntax in its own shape.
---@return scrape.Structured
---@overload fun(self: scrape.Node, css: string): scrape.Structured?
function Node:structured() end

---The things of a schema.org type, from any syntax, in one shape.
---@param type string Such as "Product".
---@return table<string, any>[]
function Node:schema(type) end

---The literal that a script gives a variable or a key, or the JSON of the script with that id. No code is run.
---@param name string
---@return any
function Node:js(name) end

---The URL of a list's next page.
---@param css? string
---@return string?
function Node:next_page(css) end

---@class scrape.PageLink
---@field url string
---@field kind "first"|"prev"|"page"|"next"|"last"
---@field number? integer Of the kind "page".

---The links to a list's other pages.
---@return scrape.PageLink[]
---@overload fun(self: scrape.Node, css: string): scrape.PageLink[]?
function Node:pagination() end

---The form that logs in, with the names of its fields.
---@param css? string
---@return scrape.Form?
function Node:login_form(css) end

---@return scrape.Node?
function Node:parent() end

---@return scrape.Node[]
function Node:children() end

---The following sibling element.
---@return scrape.Node?
function Node:next() end

---The preceding sibling element.
---@return scrape.Node?
function Node:prev() end

---The nearest of the node and its ancestors that matches.
---@param css string
---@return scrape.Node?
function Node:closest(css) end

---@class scrape.Page: scrape.Node
---@field url string After redirects.
---@field status integer
---@field headers table<string, string> By name, in any letter case.
---@field body string As UTF-8.
---@field bytes string As sent.
---@field data any From the visit.
---@field depth integer
---@field from_cache boolean
---@field replies scrape.Reply[] Of a rendered page.
---@field result any The value of render's eval.
---@field fetched_at integer Seconds, as from os.time.
local Page = {}

---The body, decoded as JSON.
---@return any
function Page:json() end

---The text of each page of a PDF.
---@return string[]
function Page:pages() end

---@class (exact) scrape.Image
---@field format "jpeg"|"png"|"gif"|"webp"|"bmp"|"tiff"|"svg"|"avif"|"heic"
---@field width integer
---@field height integer
---@field faces { x: integer, y: integer, width: integer, height: integer }[] The largest first.
---@field portrait boolean Whether one or two faces are its subject.

---The body as a picture, or nil if it is none.
---@return scrape.Image?
function Page:image() end

---The site's settings.
---@param settings scrape.Site
function site(settings) end

---The handlers: function on.start(page), and any others.
---@type table<string, fun(page: scrape.Page)>
on = {}

---The values of -a NAME=VALUE.
---@type table<string, string>
args = {}

---Gives an item. Its fields keep their order.
---@param item table
---@param dataset? string The default is "items".
function emit(item, dataset) end

---In finish: iterates over the items that the run has committed.
---@param dataset? string The default is "items".
---@return fun(): table?
function items(dataset) end

---@class (exact) scrape.RowsOptions: scrape.TableOptions
---@field encoding? string That of a text which is not UTF-8 and has no byte order mark.

---Iterates over a CSV, TSV, xlsx or JSON Lines file, giving each row and the number of its line.
---@param path string
---@param opts? scrape.RowsOptions
---@return fun(): table?, integer?
function rows(path, opts) end

---Writes a file atomically, making its folders.
---@param path string
---@param text string
---@return string path
---@return integer size
function save(path, text) end

---Queues a page, once a run for each request and handler.
---@param url string With json.null, nothing is queued.
---@param handler? string The default is the running one, or "start".
---@param opts? scrape.VisitOptions
---@overload fun(url: string, opts: scrape.VisitOptions)
function visit(url, handler, opts) end

---Queues the pages of a sitemap, an index of sitemaps, a feed, or the sitemaps that a robots.txt names.
---@param url string A site's front page stands for its robots.txt.
---@param handler? string
---@param opts? scrape.SitemapOptions
function sitemap(url, handler, opts) end

---Streams a response into a file.
---@param url string
---@param path? string A file, or a folder with a final "/". The default is "downloads/".
---@param opts? scrape.FetchOptions
---@return string path
---@return integer size
function download(url, path, opts) end

---A page in the browser, or a frame of one. Each action returns once the page has settled.
---@class scrape.Tab
local Tab = {}

---@param url string It may be relative to where the tab is.
function Tab:go(url) end

---Goes to the page before, or closes a window that a click has opened.
function Tab:back() end

---Clicks the first visible, enabled match. A new window becomes the tab.
---@param css string
---@return boolean clicked False if the settled page has none.
function Tab:click(css) end

---Types into a field, in place of its text.
---@param css string
---@param text string|number
function Tab:fill(css, text) end

---@param css string
---@param value string|number An option's value, or its text.
function Tab:select(css, value) end

---@param key string Such as "Enter", "a" or "Control+a".
function Tab:press(key) end

---@param css string
function Tab:hover(css) end

---Scrolls one screen of an element, or of the page.
---@param css? string
---@return boolean moved False at the end, once nothing more comes.
function Tab:scroll(css) end

---Waits until a selector matches. Requests of the page that have failed so far are then no fault.
---@param css string
function Tab:wait_for(css) end

---Runs JavaScript. A function is called with the further arguments, and a promise is awaited.
---@param js string
---@param ... any
---@return any
function Tab:eval(js, ...) end

---@param css string
---@return scrape.Tab
function Tab:frame(css) end

---A snapshot, with the replies since the last one.
---@return scrape.Page
function Tab:page() end

---@class (exact) scrape.ScreenshotOptions
---@field css? string Takes only this element.
---@field full? boolean Takes the whole page.

---Writes a PNG.
---@param path string
---@param opts? scrape.ScreenshotOptions
---@return string path
---@return integer size
function Tab:screenshot(path, opts) end

---@param path string
---@return string path
---@return integer size
function Tab:pdf(path) end

---Clicks an element, and saves the file that this brings.
---@param css string
---@param path? string A file, or a folder with a final "/". The default is "downloads/".
---@return string path
---@return integer size
function Tab:download(css, path) end

---@class (exact) scrape.BrowseOptions
---@field query? scrape.Parameters Added to the URL's own.
---@field headers? table<string, string> For the URL's origin.
---@field cookies? table<string, string> For the URL's origin.
---@field timeout? scrape.Duration Of each call.
---@field max_age? scrape.Duration|"auto"
---@field cache? boolean False for calls that have effects.
---@field encoding? string Overrides the pages' charset.
---@field retry? scrape.RetrySettings|boolean For the page's requests.
---@field allow? integer|integer[] Statuses of a page that do not raise.

---Opens a page in Chromium, and returns what the function does. The calls and their answers are cached.
---@param url string
---@param fn fun(tab: scrape.Tab): any...
---@param opts? scrape.BrowseOptions
---@return any ...
function browse(url, fn, opts) end

---@param duration scrape.Span
function sleep(duration) end

---Gets a page now. It raises for a failure, or a status of 400 or more.
---@class scrape.fetch
---@overload fun(url: string, opts?: scrape.FetchOptions): scrape.Page
fetch = {}

---Like fetch, but returns nil and the error.
---@param url string
---@param opts? scrape.FetchOptions
---@return scrape.Page?
---@return scrape.Error?
function fetch.try(url, opts) end

---Gets pages side by side.
---@param urls string[]
---@param opts? scrape.FetchOptions
---@return table<integer, scrape.Page> pages By position.
---@return table<integer, scrape.Error> errors By position.
function fetch.all(urls, opts) end

---@class (exact) scrape.Loop
---@field try fun(attempt: integer): any
---@field accept? fun(...): any False or nil fails the attempt.
---@field catch? fun(err: scrape.Error|string, attempt: integer): boolean? False ends the loop; true goes on even after a 404.
---@field otherwise? fun(err: scrape.Error|string): any Gives the values when no attempt succeeds.
---@field attempts? integer The default is 5.
---@field wait? scrape.Span
---@field backoff? scrape.Duration
---@field max_wait? scrape.Duration

---Runs try until it succeeds, and returns its values.
---@param loop scrape.Loop
---@return any ...
function retry(loop) end

---@class (exact) scrape.BreakerOptions
---@field failures? integer The default is 5.
---@field reset? scrape.Duration The default is 60 s.
---@field name? string Shares it across the run. The default is the call's file and line.

---@class scrape.Breaker
local Breaker = {}

---Returns the function's values, or raises at once while the breaker is open.
---@param fn function
---@param ... any
---@return any ...
function Breaker:call(fn, ...) end

---@return "closed"|"open"|"half_open"
function Breaker:state() end

breaker = {}

---@param opts? scrape.BreakerOptions
---@return scrape.Breaker
function breaker.new(opts) end

cache = {}

---The stored page, at any age.
---@param url string
---@param opts? scrape.FetchOptions
---@return scrape.Page?
function cache.get(url, opts) end

---@param url string
---@param opts? scrape.FetchOptions
---@return boolean
function cache.has(url, opts) end

---@param url string
---@param opts? scrape.FetchOptions
function cache.delete(url, opts) end

---Values that last across pages and runs.
state = {}

---@param key string
---@param default? any
---@return any
function state.get(key, default) end

---@param key string
---@param value any
function state.set(key, value) end

---@param key string
---@param n? number The default is 1.
---@return number count
function state.incr(key, n) end

---@param key string
function state.delete(key) end

robots = {}

---@param url string
---@return boolean
function robots.allowed(url) end

html = {}

---@param text string
---@param base_url? string
---@return scrape.Node
function html.parse(text, base_url) end

xml = {}

---@param text string
---@param base_url? string
---@return scrape.Node
function xml.parse(text, base_url) end

json = {}

---JSON's null. It is true in a condition.
---@type userdata
json.null = nil

---@param value any
---@return string
function json.encode(value) end

---@param text string
---@return any
function json.decode(text) end

---A table that is a list even when it is empty.
---@param list? any[]
---@return any[]
function json.array(list) end

---@class (exact) scrape.URL
---@field scheme? string
---@field user? string
---@field password? string
---@field host? string
---@field port? integer
---@field path? string
---@field query? string
---@field params? table<string, string|string[]> The decoded query.
---@field fragment? string

url = {}

---@param base string
---@param reference string
---@return string? url
---@return string? message
function url.join(base, reference) end

---@param address string
---@return scrape.URL?
---@return string? message
function url.parse(address) end

---@param parts scrape.URL
---@return string
---@overload fun(address: string, params: scrape.Parameters): string
function url.build(parts) end

---Percent-encodes text, or makes a query of a table.
---@param value scrape.Parameters
---@return string
function url.encode(value) end

---@param text string
---@return string
function url.decode(text) end

---Regular expressions in RE2's syntax.
re = {}

---The groups, or the whole match.
---@param text string
---@param pattern string
---@return string? ...
function re.match(text, pattern) end

---Every match; with several groups, a list for each.
---@param text string
---@param pattern string
---@return (string|string[])[]
function re.find_all(text, pattern) end

---@param text string
---@param pattern string
---@param replacement string|fun(...: string): string? Text with $1 or ${name}, or a function of the groups.
---@return string
function re.replace(text, pattern, replacement) end

---@param text string
---@param pattern string
---@return string[]
function re.split(text, pattern) end

curl = {}

---Reads a curl command, so that fetch(curl.parse(command)) sends what curl would.
---@param command string
---@return string url
---@return scrape.FetchOptions opts
function curl.parse(command) end

base64 = {}

---@param text string
---@param alphabet? "standard"|"url" The second has no padding.
---@return string
function base64.encode(text, alphabet) end

---Takes either alphabet, with or without padding.
---@param text string
---@return string
function base64.decode(text) end

---@alias scrape.DigestForm "hex"|"base64"|"raw"

hash = {}

---@param text string
---@param form? scrape.DigestForm
---@return string
function hash.md5(text, form) end

---@param text string
---@param form? scrape.DigestForm
---@return string
function hash.sha1(text, form) end

---@param text string
---@param form? scrape.DigestForm
---@return string
function hash.sha256(text, form) end

---@param text string
---@param form? scrape.DigestForm
---@return string
function hash.sha512(text, form) end

---@param algorithm "md5"|"sha1"|"sha256"|"sha512"
---@param key string
---@param text string
---@param form? scrape.DigestForm
---@return string
function hash.hmac(algorithm, key, text, form) end

---Unicode text.
text = {}

---@param s string
---@return string
function text.trim(s) end

---@param s string
---@param separator? string Without it, the words.
---@return string[]
function text.split(s, separator) end

---@param s string
---@return string
function text.lower(s) end

---@param s string
---@return string
function text.upper(s) end

---The count of characters.
---@param s string
---@return integer
function text.len(s) end

parse = {}

---@class scrape.DateOptions
---@field now? number|string What relative dates count from; by default, when the handler's page was fetched.
---@field lang? string Such as "fr" or "en-GB".
---@field order? "DMY"|"MDY"|"YMD"|"YDM"|"MYD"|"DYM"
---@field prefer? "past"|"future"

---ISO 8601 text, or nil for what is no date or could be two.
---@param s string?
---@param opts? scrape.DateOptions
---@return string?
function parse.date(s, opts) end

---@class scrape.PriceOptions
---@field currency? string Any nearby text that may name the currency.
---@field decimal? "."|","

---@param s string|number?
---@param opts? scrape.PriceOptions
---@return { amount: number, currency: string? }?
function parse.price(s, opts) end

---The first object or array in JavaScript source. No code is run.
---@param s string?
---@return table?
function parse.js(s) end

fuzzy = {}

---@class scrape.FuzzyOptions
---@field process? boolean Whether to ignore letter case and punctuation.

---How alike two texts are, from 0 to 100.
---@param a string
---@param b string
---@param opts? scrape.FuzzyOptions
---@return integer?
function fuzzy.ratio(a, b, opts) end

---The best ratio of the shorter text to a part of the longer.
---@param a string
---@param b string
---@param opts? scrape.FuzzyOptions
---@return integer?
function fuzzy.partial_ratio(a, b, opts) end

---The ratio with the words sorted.
---@param a string
---@param b string
---@param opts? scrape.FuzzyOptions
---@return integer?
function fuzzy.token_sort_ratio(a, b, opts) end

---100 where one text's words are all in the other.
---@param a string
---@param b string
---@param opts? scrape.FuzzyOptions
---@return integer?
function fuzzy.token_set_ratio(a, b, opts) end

---The partial ratio with the words sorted.
---@param a string
---@param b string
---@param opts? scrape.FuzzyOptions
---@return integer?
function fuzzy.partial_token_sort_ratio(a, b, opts) end

---100 where the texts share a word.
---@param a string
---@param b string
---@param opts? scrape.FuzzyOptions
---@return integer?
function fuzzy.partial_token_set_ratio(a, b, opts) end

---The best of the other measures, with the looser ones discounted.
---@param a string
---@param b string
---@param opts? scrape.FuzzyOptions
---@return integer?
function fuzzy.weighted_ratio(a, b, opts) end

---@class scrape.BestOptions: scrape.FuzzyOptions
---@field min? number The least score that counts.
---@field scorer? string The name of a measure; by default "weighted_ratio".

---@param s string?
---@param choices string[]
---@param opts? scrape.BestOptions
---@return string? choice
---@return integer? score
---@return integer? position
function fuzzy.best(s, choices, opts) end

log = {}

---@param ... any
function log.debug(...) end

---@param ... any
function log.info(...) end

---@param ... any
function log.warn(...) end

---@param ... any
function log.error(...) end
