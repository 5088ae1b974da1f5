-- Proxies in turn: set PROXIES to their URLs, and -a url= to a page that shows your address.
-- The practice site is inside this program, so it is always asked directly.
site { proxies = os.getenv("PROXIES"), cache = false, delay = 0.1 }

for n = 1, 3 do
  emit { n = n, page = fetch(args.url or "http://demo.scrape.test/whoami"):text("body") }
end
