"""The benchmark's jobs in Scrapy, with as many connections as the other tools have."""

from urllib.parse import urlsplit

import scrapy


def texts(response, css):
    return [" ".join("".join(node.css("::text").getall()).split()) for node in response.css(css)]


def text(response, css):
    return next(iter(texts(response, css)), "")


class Bench(scrapy.Spider):
    name = "bench"
    custom_settings = {
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "DOWNLOAD_DELAY": 0,
        "LOG_LEVEL": "ERROR",
        "METAREFRESH_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
    }

    def __init__(self, job, start_url):
        super().__init__()
        self.start_url = start_url
        self.allowed_domains = [urlsplit(start_url).hostname]
        self.first_callback = getattr(self, job)

    def start_requests(self):  # for Scrapy before 2.13
        yield scrapy.Request(self.start_url, self.first_callback)

    async def start(self):
        yield scrapy.Request(self.start_url, self.first_callback)

    def catalogue(self, response):
        yield from response.follow_all(css="a.list", callback=self.catalogue)
        yield from response.follow_all(css="a.product", callback=self.product)

    def product(self, response):
        yield {
            "title": text(response, "h1"),
            "price": text(response, ".price"),
            "sku": text(response, "table.details .sku"),
            "photo": response.css("img.photo::attr(src)").get(),
            "tags": texts(response, ".tags .tag"),
        }

    def docs(self, response):
        hrefs = response.css('a[href*=".html"]::attr(href)').getall()
        for url in {response.urljoin(href.partition("#")[0]) for href in hrefs}:
            if url.startswith("http"):
                yield scrapy.Request(url, self.docs)
        yield {
            "url": response.url,
            "title": text(response, "title"),
            "functions": response.css("dl.function > dt::attr(id)").getall(),
        }

    def articles(self, response):
        yield from response.follow_all(css="a", callback=self.article)

    def article(self, response):
        yield {
            "url": response.url,
            "title": text(response, "title"),
            "summary": response.css('meta[property="og:description"]::attr(content)').get(""),
            "dates": response.css("time::attr(datetime)").getall(),
            "scripts": response.css("script::attr(src)").getall(),
        }
