// Joins the controls to a session, and runs it.

import { initWithRigs } from "forerun/rigs";

import type { Settings } from "./net/methods.js";
import { type Game, Session } from "./session.js";
import { BLOCKS } from "./view/blocks.js";
import { CIRCUIT } from "./view/circuit.js";
import { find } from "./view/dom.js";
import { listenToKeys } from "./view/keys.js";
import { RACE } from "./world/race.js";
import { STEPS_PER_SECOND } from "./world/world.js";
import { YARD } from "./world/yard.js";

const STEP_MS = 1000 / STEPS_PER_SECOND;
/** A slow or hidden tab slows the world, and does not owe the time. */
const MOST_STEPS_IN_A_FRAME = 15;
const FIGURES_EVERY_MS = 200;

const input = (id: string): HTMLInputElement => find(HTMLInputElement, `#${id}`);
const choice = (id: string): HTMLSelectElement => find(HTMLSelectElement, `#${id}`);

function settings(): Settings {
  const [setting, delay] = [(id: string): number => input(id).valueAsNumber, choice("delay").value];
  return {
    latency: setting("latency"),
    jitter: setting("jitter"),
    loss: setting("loss") / 100,
    tolerance: setting("tolerance") / 100,
    delay: delay === "automatic" ? delay : Number(delay),
  };
}

function labelControls(): void {
  for (const slider of document.querySelectorAll<HTMLInputElement>("[type=range]")) {
    const text = `${slider.dataset.sign ?? ""}${slider.value}${slider.dataset.unit ?? ""}`;
    find(HTMLElement, `#${slider.id}-value`).textContent = text;
    slider.ariaValueText = text;
  }
  for (const words of document.querySelectorAll<HTMLElement>("[data-game]")) {
    words.hidden = words.dataset.game !== choice("game").value;
  }
}

async function download(address: URL): Promise<ArrayBuffer> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  return response.arrayBuffer();
}

async function load(): Promise<Record<"cars" | "runners", Game>> {
  const [cars, runners] = await Promise.all([
    download(new URL("cars.profile", import.meta.url)),
    download(new URL("runners.profile", import.meta.url)),
    initWithRigs(),
  ]);
  return {
    cars: { world: RACE, painter: CIRCUIT, profile: cars },
    runners: { world: YARD, painter: BLOCKS, profile: runners },
  };
}

function run(games: Record<"cars" | "runners", Game>): void {
  const [autopilot, paused] = [input("autopilot"), input("paused")];
  paused.checked = paused.defaultChecked = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const keys = listenToKeys(() => (autopilot.checked = paused.checked = false));
  let session: Session | undefined;
  let [steppedTo, figuresDue] = [performance.now(), 0];

  function restart(): void {
    session?.dispose();
    showFault("");
    const game = choice("game").value === "cars" ? games.cars : games.runners;
    session = new Session(game, () => (autopilot.checked ? undefined : keys()), settings());
    session.draw(true);
  }

  function frame(now: number): void {
    requestAnimationFrame(frame);
    steppedTo = paused.checked ? now : Math.max(steppedTo, now - MOST_STEPS_IN_A_FRAME * STEP_MS);
    for (; steppedTo + STEP_MS / 2 < now; steppedTo += STEP_MS) session?.step(settings());
    session?.draw(now >= figuresDue);
    if (now >= figuresDue) figuresDue = now + FIGURES_EVERY_MS;
  }

  addEventListener("error", ({ message }) => {
    session = undefined;
    showFault(`The playground has stopped. Press Reset to start it again, or else reload the page. ${message}`);
  });
  addEventListener("change", ({ target }) => {
    if (target === choice("game")) return restart();
    // A tolerance is part of a config. The link and the delay change under a running connection, as in a game.
    const isSetting = target !== autopilot && target !== paused;
    if (target === input("tolerance") || (isSetting && paused.checked)) session?.reconnect(settings());
    session?.draw(true);
  });
  find(HTMLButtonElement, "#restart").addEventListener("click", () => {
    const game = choice("game").value;
    find(HTMLFormElement, "form").reset();
    choice("game").value = game;
    labelControls();
    restart();
  });
  find(HTMLFieldSetElement, "fieldset").disabled = false;
  restart();
  requestAnimationFrame(frame);
}

function showFault(text: string): void {
  find(HTMLElement, "#loading").hidden = true;
  find(HTMLElement, "#fault").textContent = text;
}

labelControls();
addEventListener("input", labelControls);
load()
  .then(run)
  .catch((cause: unknown) =>
    showFault(`The playground did not start. Check your connection, and reload the page. ${String(cause)}`),
  );
