import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const read = (path) => readFileSync(new URL(`../../../crates/${path}`, import.meta.url));

test("the setting that the report gives makes a config", async () => {
  // The fixture is outside this package, where its imports would not be found.
  const source = String(read("forerun-compare/tests/fixtures/setting.mjs"));
  const resolved = source.replace(/from "(.*)"/g, (_, name) => `from "${import.meta.resolve(name)}"`);
  const { newConfig } = await import(`data:text/javascript,${encodeURIComponent(resolved)}`);
  const config = await newConfig(read("forerun/tests/fixtures/cars-v1.profile"));
  assert.ok(config.profileFingerprint);
  config.dispose();
});
