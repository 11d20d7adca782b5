// Uses the package and the playground in the Chromium named by CHROMIUM. With SCREENSHOTS set to a folder, it saves
// pictures there: playground.png is the one in docs/images.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";
import { build, preview } from "vite";

const DESKTOP = { viewport: { width: 1360, height: 830 }, colorScheme: "light" };
const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: "dark", hasTouch: true, reducedMotion: "reduce" };
const METHODS = ["snapshots", "reckoning", "forerun"];

const outDir = mkdtempSync(join(tmpdir(), "forerun-playground-"));
const vite = { root: join(import.meta.dirname, "../playground"), logLevel: "error", build: { outDir } };
await build(vite);
const server = await preview({ ...vite, preview: { host: "127.0.0.1", port: 0 } });
const [address] = server.resolvedUrls.local;
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
after(async () => {
  await Promise.all([browser.close(), server.close()]);
  rmSync(outDir, { recursive: true });
});

/** Runs `use` on the playground with its clock stopped, then checks that it raised no error and used no other host. */
async function withPlayground(device, use) {
  const [page, faults] = [await browser.newPage(device), []];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(60_000);
  await page.goto(address);
  await page.locator("#forerun dl").waitFor();
  await use(page);
  assert.deepEqual(faults, []);
  await page.close();
}

async function play(page, seconds) {
  for (let frame = 0; frame < 4 * seconds; frame++) await page.clock.fastForward(250);
}

const numberIn = async (page, selector) => parseFloat(await page.locator(selector).textContent());

/** One figure for each method, with lengths in centimetres. */
async function figures(page, name) {
  const texts = await Promise.all(METHODS.map((id) => page.locator(`#${id} [data-figure=${name}]`).textContent()));
  return Object.fromEntries(texts.map((text, at) => [METHODS[at], parseFloat(text) * (text.endsWith(" m") ? 100 : 1)]));
}

async function checkLooks(page, picture) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, picture), fullPage: true });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "the page scrolls sideways");
  await checkPictures(page);
  await page.getByLabel("Pause").check();
  await page.clock.resume();
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  assert.deepEqual(
    violations.map(({ help, nodes }) => `${help}: ${nodes[0].html}`),
    [],
  );
}

async function checkPictures(page) {
  for (const id of ["truth", ...METHODS]) {
    const inked = await page.locator(`#${id} .scene`).evaluate((canvas) => {
      const ink = getComputedStyle(canvas.previousElementSibling).color.match(/\d+/g).map(Number);
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((_, at) => at % 4 === 0 && ink.every((level, channel) => data[at + channel] === level)).length;
    });
    assert.ok(inked > 60, `${id} has ${inked} pixels of the player's car`);
  }
}

test("the playground's profile fits its car, and the page is accessible", (t) =>
  withPlayground(DESKTOP, async (page) => {
    await play(page, 10);
    const [bytes, error, pathError] = await Promise.all(["bytes", "error", "pathError"].map((n) => figures(page, n)));
    t.diagnostic(JSON.stringify({ bytes, error, pathError }));
    assert.ok(bytes.forerun < bytes.reckoning && bytes.reckoning < bytes.snapshots / 2);
    assert.ok(error.forerun < 15 && error.reckoning < 30 && error.snapshots > 100);
    assert.ok(pathError.snapshots < 5, "the snapshots are not being drawn between");
    // Each of the 20 snapshots a second has 28 bytes of headers, which the 8 cars share. The rest is acknowledgements.
    const acknowledgements = (await figures(page, "wireBytes")).snapshots - bytes.snapshots - (20 * 28) / 8;
    assert.ok(acknowledgements > 1 && acknowledgements < 40, `${acknowledgements}`);
    for (const name of ["error", "angle", "pathError"]) {
      const [mean, p99] = await Promise.all([figures(page, name), figures(page, `${name}P99`)]);
      for (const id of METHODS) assert.ok(mean[id] > 0 && p99[id] > mean[id], `${id}: ${name}`);
    }
    await checkLooks(page, "playground.png");
  }));

test("the keys drive, and the settings tell", () =>
  withPlayground(DESKTOP, async (page) => {
    await play(page, 1);
    const usual = await figures(page, "error");
    await page.getByLabel("Latency").fill("200");
    await page.getByLabel("Jitter").fill("30");
    await page.getByLabel("Loss").fill("30");
    await play(page, 4);
    assert.ok((await figures(page, "error")).forerun > 2 * usual.forerun);
    assert.equal((await figures(page, "delay")).snapshots, 280);

    const updates = (await figures(page, "updates")).forerun;
    await page.getByLabel("Tolerance").fill("2");
    await play(page, 2);
    assert.ok((await figures(page, "updates")).forerun > 1.3 * updates);

    // A slider that has the focus keeps its arrow keys.
    await page.getByLabel("Loss").press("ArrowLeft");
    assert.equal(await page.locator("#loss-value").textContent(), "29%");
    assert.ok(await page.getByLabel("Autopilot").isChecked());

    await page.locator("h1").click();
    await page.keyboard.down("Space");
    await play(page, 5);
    assert.ok((await numberIn(page, "#speed")) < 5 && !(await page.getByLabel("Autopilot").isChecked()));
    await page.keyboard.up("Space");
    await page.keyboard.down("ArrowUp");
    await play(page, 1.5);
    assert.ok((await numberIn(page, "#speed")) > 20);
  }));

async function set(page, settings) {
  for (const [label, value] of Object.entries(settings)) await page.getByLabel(label).fill(String(value));
}

for (const scene of ["Cars", "Runners"]) {
  test(`${scene} run for a minute at the sliders' extremes, and through a sudden fall in latency`, () =>
    withPlayground(PHONE, async (page) => {
      await page.getByLabel("Scene").selectOption(scene);
      await page.getByLabel("Pause").uncheck();
      for (const [Latency, Jitter, Loss, Tolerance, delay] of [
        [250, 80, 0, 2, "None"],
        [50, 10, 5, 2, "None"],
        [250, 80, 50, 2, "Automatic"],
        [0, 80, 50, 50, "200 ms"],
        [250, 0, 0, 50, "100 ms"],
        [0, 0, 0, 2, "None"],
      ]) {
        await set(page, { Latency, Jitter, Loss, Tolerance });
        await page.getByLabel("Delay").selectOption(delay);
        await play(page, 10);
      }
      assert.ok((await numberIn(page, "#clock")) > 60);
      await play(page, 4);
      assert.ok((await figures(page, "error")).forerun < 5);
    }));
}

test("a setting that is changed while paused shows at once, and Reset undoes it", () =>
  withPlayground(DESKTOP, async (page) => {
    await play(page, 5);
    await page.getByLabel("Pause").check();
    const read = async () =>
      Promise.all(["bytes", "pathError"].map(async (name) => (await figures(page, name)).forerun));
    const [bytes, error] = await read();
    await set(page, { Tolerance: 40 });
    const [looseBytes, looseError] = await read();
    assert.ok(looseBytes < 0.8 * bytes && looseError > error, `${[bytes, error, looseBytes, looseError]}`);
    await checkPictures(page);
    await page.getByLabel("Delay").selectOption("200 ms");
    assert.equal((await figures(page, "delay")).forerun, 200);

    await page.getByRole("button", { name: "Reset" }).click();
    assert.deepEqual([await numberIn(page, "#tolerance-value"), await numberIn(page, "#clock")], [10, 3]);
  }));

test("a runner jumps, and a control stays held while either of its two keys is", (t) =>
  withPlayground(DESKTOP, async (page) => {
    await page.getByLabel("Scene").selectOption("Runners");
    await play(page, 10);
    const [bytes, error] = await Promise.all(["bytes", "error"].map((name) => figures(page, name)));
    t.diagnostic(JSON.stringify({ bytes, error }));
    assert.ok(bytes.forerun < bytes.snapshots && error.forerun < error.snapshots / 2);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, "runners.png") });

    await page.getByRole("button", { name: "Reset" }).click();
    await page.locator("h1").click();
    await page.keyboard.press("KeyS");
    await play(page, 1.5);
    assert.equal(await numberIn(page, "#speed"), 0);
    for (const key of ["KeyW", "ArrowUp"]) await page.keyboard.down(key);
    await page.keyboard.up("KeyW");
    await play(page, 0.25);
    assert.ok((await numberIn(page, "#speed")) > 5);
  }));

test("after a real failure it says what to do, and that works", async () => {
  const page = await browser.newPage();
  await page.goto(address);
  await page.locator("#forerun dl").waitFor();
  await page.evaluate(() => {
    const { fill } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fill = () => {
      CanvasRenderingContext2D.prototype.fill = fill;
      throw new Error("a broken canvas");
    };
  });
  await page
    .getByRole("alert")
    .getByText(/Press Reset.*a broken canvas/)
    .waitFor();
  await page.getByRole("button", { name: "Reset" }).click();
  await page.waitForFunction(() => parseFloat(document.querySelector("#clock").textContent) > 3.2);
  assert.equal(await page.getByRole("alert").textContent(), "");
  await page.close();
});

test("a remote hand follows the pointer, for a small part of what floats cost", (t) =>
  withPlayground(DESKTOP, async (page) => {
    await play(page, 7);
    const [bytes, error] = await Promise.all(
      ["bytes", "error"].map((name) => numberIn(page, `#hand [data-figure=${name}]`)),
    );
    t.diagnostic(JSON.stringify({ bytes, error }));
    assert.ok(bytes > 20 && bytes < 700 && error > 0 && error < 4);
    const middle = () =>
      page.locator("#remote-hand").evaluate((canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const inked = [...data.keys()].filter((at) => at % 4 === 3 && data[at] > 0);
        return inked.reduce((sum, at) => sum + ((at >> 2) % canvas.width), 0) / inked.length / canvas.width;
      });
    await page.locator("#own-hand").hover({ position: { x: 150, y: 100 } });
    await play(page, 1);
    assert.ok((await middle()) < 0.3);
  }));

test("on a phone that asks for less motion, it starts paused and a touch starts it", () =>
  withPlayground(PHONE, async (page) => {
    await play(page, 1);
    assert.equal(await numberIn(page, "#clock"), 3);
    const [slider, picture] = await Promise.all(
      ["#latency", "#forerun .scene"].map((id) => page.locator(id).boundingBox()),
    );
    assert.ok(slider.y > 0 && picture.y + picture.height < (await page.locator(".pedals").boundingBox()).y);
    await page.getByRole("button", { name: "Go" }).tap();
    await play(page, 1);
    assert.ok((await numberIn(page, "#clock")) > 3.5);
    await checkLooks(page, "phone.png");
  }));

test("the playground says that it is loading, and what to do when the module is missing", async () => {
  const page = await browser.newPage();
  const asked = new Promise((resolve) => page.route("**/*.wasm", resolve));
  await page.goto(address);
  assert.ok(await page.getByText("Loading forerun").isVisible());
  await (await asked).fulfill({ status: 404 });
  await page
    .getByRole("alert")
    .getByText(/reload the page.*status 404/)
    .waitFor();
  await page.close();
});

test("the package works in a page with no bundler", async () => {
  const page = await browser.newPage();
  await page.route(`${address}plain/`, (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.route(`${address}plain/dist/*`, (route) =>
    route.fulfill({ path: join(import.meta.dirname, "../dist", route.request().url().split("/").at(-1)) }),
  );
  await page.goto(`${address}plain/`);
  const x = await page.evaluate(async () => {
    const { Config, init, Receiver, Sender } = await import(new URL("dist/index.js", location).href);
    await init();
    const [sender, receiver] = [new Sender(new Config()), new Receiver(new Config())];
    sender.addViewer(1);
    sender.spawn(0, 7, "", { position: [5, 0, 0] });
    sender.tick(0);
    for (const packet of sender.packets(1)) receiver.receive(0, packet.buffer);
    return receiver.advance(100).poses.positions[0];
  });
  assert.ok(Math.abs(x - 5) < 0.05);
  await page.close();
});
