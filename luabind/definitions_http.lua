---@meta http
-- The module of require("http"), for editors. scrape new writes this file anew; do not edit it.

---@class (exact) scrape.HTTPOptions: scrape.FetchOptions
---@field auth? { user: string, pass: string }

---@class (exact) scrape.HTTPResponse
---@field body string
---@field body_size integer
---@field headers table<string, string>
---@field cookies table<string, string>
---@field status_code integer
---@field url string

local http = {}

---@param url string
---@param options? scrape.HTTPOptions
---@return scrape.HTTPResponse?
---@return string? message
function http.get(url, options) end

---@param url string
---@param options? scrape.HTTPOptions
---@return scrape.HTTPResponse?
---@return string? message
function http.post(url, options) end

---@param url string
---@param options? scrape.HTTPOptions
---@return scrape.HTTPResponse?
---@return string? message
function http.put(url, options) end

---@param url string
---@param options? scrape.HTTPOptions
---@return scrape.HTTPResponse?
---@return string? message
function http.patch(url, options) end

---@param url string
---@param options? scrape.HTTPOptions
---@return scrape.HTTPResponse?
---@return string? message
function http.delete(url, options) end

---@param url string
---@param options? scrape.HTTPOptions
---@return scrape.HTTPResponse?
---@return string? message
function http.head(url, options) end

---@param method string
---@param url string
---@param options? scrape.HTTPOptions
---@return scrape.HTTPResponse?
---@return string? message
function http.request(method, url, options) end

---@param requests [string, string, scrape.HTTPOptions?][] Each is { method, url, options }.
---@return table<integer, scrape.HTTPResponse> responses By position.
---@return table<integer, string>? messages By position, if any failed.
function http.request_batch(requests) end

return http
