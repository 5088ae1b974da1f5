// The job render in Playwright: node render.mjs CHROMIUM START_URL new|reused
import { chromium } from "playwright-core";

const [executablePath, start, tabs] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const context = await browser.newContext();
const index = await (await fetch(start)).text();
const urls = [...index.matchAll(/href="([^"]+)"/g)].map((match) => new URL(match[1], start).href);

/**
 * Takes URLs until there are none, each in a new tab or all in one.
 * @returns {Promise<void>}
 */
async function work() {
  let page;
  for (let url; (url = urls.shift()); ) {
    page ??= await context.newPage();
    await page.goto(url);
    await page.waitForSelector(".price");
    const item = await page.evaluate(() => ({
      name: document.querySelector("h1").textContent,
      price: document.querySelector(".price").textContent,
      tags: [...document.querySelectorAll(".tag")].map((tag) => tag.textContent),
    }));
    console.log(JSON.stringify(item));
    if (tabs == "new") page = await page.close();
  }
}

await Promise.all([work(), work(), work(), work()]);
await browser.close();
