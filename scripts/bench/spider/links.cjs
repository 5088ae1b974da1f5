// Follows every link from a URL with spider-rs, and prints an item for each page that it has asked for.

const { Website } = require("@spider-rs/spider-rs");

const site = new Website(process.argv[2]).build();
site.crawl().then(() => process.stdout.write(site.getLinks().map((url) => `${JSON.stringify({ url })}\n`).join("")));
