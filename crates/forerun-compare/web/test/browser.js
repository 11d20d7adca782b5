// Makes reports with the forerun binary named by FORERUN, and uses them in the Chromium named by CHROMIUM.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };
const DESKTOP = { viewport: { width: 1200, height: 800 }, colorScheme: "light" };

const folder = mkdtempSync(join(tmpdir(), "forerun-report-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const forerun = (...args) => execFileSync(process.env.FORERUN, args, { cwd: folder, encoding: "utf8" });

/** Runs `use` on the report, then checks that the page raised no error and asked for nothing but itself. */
async function withReport(name, device, use) {
  const path = join(folder, name);
  assert.ok(statSync(path).size < 5e6);
  const page = await browser.newPage({ ...device, offline: true });
  const [url, faults] = [pathToFileURL(path).href, []];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().split("#")[0] !== url && faults.push(request.url()));
  await page.goto(url);
  await use(page);
  assert.deepEqual(faults, []);
  await page.close();
}

const pictureOf = (canvas) => canvas.evaluate((element) => element.toDataURL());

/** Counts the pixels that have a hue. Axes and grids are grey, so these are data. */
const colouredPixels = (canvas) =>
  canvas.evaluate((element) => {
    const copy = new OffscreenCanvas(element.width, element.height).getContext("2d");
    copy.drawImage(element, 0, 0);
    const { data } = copy.getImageData(0, 0, element.width, element.height);
    let count = 0;
    for (let at = 0; at < data.length; at += 4) {
      const channels = data.subarray(at, at + 3);
      if (data[at + 3] > 200 && Math.max(...channels) - Math.min(...channels) > 60) count++;
    }
    return count;
  });

async function checkDrawn(page, canvases, least) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  assert.ok((await canvases.count()) >= least);
  for (const canvas of await canvases.all()) assert.ok((await colouredPixels(canvas)) > 20);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page scrolls sideways");
}

async function workThePlayer(part) {
  const [scrubber, clock] = [part.getByRole("slider"), part.locator("output")];
  const screen = part.locator(".screens canvas").nth(1);
  await scrubber.fill("30");
  const [early, earlyTime] = [await pictureOf(screen), parseFloat(await clock.textContent())];
  await scrubber.fill("90");
  assert.ok(Math.abs(parseFloat(await clock.textContent()) - earlyTime - 1) < 0.011);
  assert.notEqual(await pictureOf(screen), early);
  await scrubber.fill("30");
  assert.equal(await pictureOf(screen), early);

  await part.getByRole("button", { name: "Play" }).click();
  await part.page().waitForFunction((input) => input.value !== "30", await scrubber.elementHandle());
  await part.getByRole("button", { name: "Pause" }).click();

  const third = part.getByLabel("Screen 3");
  const [rival, beside] = [await third.inputValue(), part.locator(".screens canvas").nth(2)];
  await third.selectOption({ index: 1 });
  assert.equal(await part.locator(".error").nth(2).textContent(), await part.locator(".error").nth(1).textContent());
  await third.selectOption("Mirror model");
  assert.match(await beside.getAttribute("aria-label"), /^Mirror model: .* behind/);
  assert.ok((await colouredPixels(beside)) > 20);
  await third.selectOption(rival);

  // The player works the error out from the packed paths, so it checks them against the table.
  const worst = part.locator(".player tbody tr").first();
  await worst.getByRole("button").click();
  const listed = parseFloat(await worst.locator("td").nth(4).textContent());
  const played = parseFloat((await part.locator(".error").nth(1).textContent()).replace("off by ", ""));
  assert.ok(Math.abs(played - listed) <= 0.01 * listed + 0.5, `${played} against ${listed}`);
}

test("the demo's report draws every part, and its player follows the scrubber", async () => {
  assert.match(forerun("demo"), /forerun, sampled[^]*forerun, no profile[^]*forerun, linear[^]*Mirror model/);
  for (const device of [DESKTOP, PHONE]) {
    await withReport("report.html", device, async (page) => {
      for (const name of ["Cars", "Town", "Hands"]) {
        await page.getByRole("button", { name, exact: true }).click();
        const part = page.locator("article:visible");
        await checkDrawn(page, part.locator(".chart canvas, .map canvas"), 5);
        await workThePlayer(part);
      }
      const chart = page.locator("article:visible .chart").first();
      const before = await pictureOf(chart.locator("canvas"));
      await chart.locator(".legend button").first().click();
      assert.notEqual(await pictureOf(chart.locator("canvas")), before);
    });
  }
});

test("the report keeps its game in the address, its colours across games, and its setting in each language", async () => {
  await withReport("report.html", { ...DESKTOP, permissions: ["clipboard-read", "clipboard-write"] }, async (page) => {
    const part = page.locator("article:visible");
    const chart = part.locator(".chart").first();
    const inkOf = (name) => chart.locator(".legend button", { hasText: name }).locator(".key").first().getAttribute("style");
    const inks = () => Promise.all(["snapshot netcode", "Mirror model", "forerun, no profile"].map(inkOf));
    const inCars = await inks();
    assert.equal(new Set(inCars).size, 3);
    await page.getByRole("button", { name: "Town", exact: true }).click();
    await page.reload();
    assert.equal(await part.getAttribute("data-name"), "Town");
    assert.deepEqual(await inks(), inCars);

    const names = chart.locator(".legend button:visible");
    const few = await names.count();
    assert.ok(few <= 9 && (await names.allTextContents()).includes("recommended setting"));
    await chart.locator(".more").click();
    const before = await pictureOf(chart.locator("canvas"));
    await chart.getByRole("button", { name: "DIS model, our codec" }).click();
    assert.ok((await names.count()) > few + 3 && (await pictureOf(chart.locator("canvas"))) !== before);
    const { width, height } = await chart.locator(".u-over").boundingBox();
    for (let y = 10; y < height && (await chart.locator(".ring").isHidden()); y += 40) {
      await chart.locator(".u-over").hover({ position: { x: width / 2, y } });
    }
    assert.ok(await chart.locator(".ring").isVisible());
    assert.match(await chart.locator(".readout").textContent(), /mean error \(cm\)/);

    const code = part.locator(".code").first();
    await code.getByLabel("Language").selectOption("C#");
    await code.getByRole("button", { name: "Copy" }).click();
    await code.getByText("Copied.").waitFor();
    assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^using Forerun;[^]*Tolerance = [^]*}$/);
    await page.goBack();
    await page.locator("article[data-name=Cars]").waitFor();
  });
});

test("names from a log stay text", async () => {
  const name = "</script><img src=x onerror=alert(1)><!--&amp;";
  const rows = Array.from({ length: 240 }, (_, n) => `${n / 30},${name},${5 * Math.sin(n / 15)},0,${n / 10}`);
  writeFileSync(join(folder, "<b>.csv"), ["time,entity,x,y,z", ...rows, ""].join("\n"));
  forerun("compare", "<b>.csv", "--no-fit", "--report", "names.html");
  await withReport("names.html", PHONE, async (page) => {
    assert.equal(await page.locator("img, b").count(), 0);
    assert.equal(await page.locator(".player td").nth(1).textContent(), name);
    assert.equal(await page.getByLabel("Follow").locator("option:checked").textContent(), name);
    assert.equal(await page.title(), "forerun on <b>.csv");
    await workThePlayer(page.locator("article"));
  });
});

test("a paper's figures are drawn the same way", async () => {
  forerun("reproduce", "xr", "--untimed", "--effort", "0.01", "--report", "paper.html");
  await withReport("paper.html", DESKTOP, (page) => checkDrawn(page, page.locator(".chart canvas"), 1));
});
