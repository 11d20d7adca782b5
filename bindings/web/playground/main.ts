// Joins the controls, the race and the panels, and runs them.

import { initWithRigs } from "forerun/rigs";

import { METHODS } from "./net/methods.js";
import { find } from "./view/dom.js";
import { listenToKeys } from "./view/keys.js";
import { Panel } from "./view/panel.js";
import { RemoteHand } from "./view/remote-hand.js";
import { drawMap, drawScene } from "./view/scene.js";
import { racer } from "./world/drivers.js";
import { Race, STEPS_PER_SECOND } from "./world/race.js";
import { seeded } from "./world/random.js";

const [CARS, PLAYER] = [8, 3];
const STEP_MS = 1000 / STEPS_PER_SECOND;
/** A slow or hidden tab slows the race, and does not owe the time. */
const MOST_STEPS_IN_A_FRAME = 15;
const FIGURES_EVERY_MS = 200;

const input = (id: string): HTMLInputElement => find(HTMLInputElement, `#${id}`);
const setting = (id: string): number => input(id).valueAsNumber;

function labelSliders(): void {
  for (const slider of document.querySelectorAll<HTMLInputElement>("[type=range]")) {
    const text = `${slider.dataset.sign ?? ""}${slider.value}${slider.dataset.unit ?? ""}`;
    find(HTMLElement, `#${slider.id}-value`).textContent = text;
    slider.ariaValueText = text;
  }
}

async function loadProfile(): Promise<ArrayBuffer> {
  const [response] = await Promise.all([fetch(new URL("cars.profile", import.meta.url)), initWithRigs()]);
  if (!response.ok) throw new Error(`cars.profile did not load: ${response.status}`);
  return response.arrayBuffer();
}

function run(profile: ArrayBuffer): void {
  const [autopilot, paused] = [input("autopilot"), input("paused")];
  paused.checked = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const keys = listenToKeys(() => (autopilot.checked = paused.checked = false));

  // The recording that the profile was fitted to has other seeds.
  const race = new Race(Array.from({ length: CARS }, (_, index) => racer(seeded(index + 1))));
  const pilot = racer(seeded(CARS + 1));
  race.drivers[PLAYER] = (car, time) => (autopilot.checked ? pilot(car, time) : keys());

  const connect = (): Panel[] =>
    METHODS.map((method) => new Panel(method, race, PLAYER, profile, setting("tolerance") / 100));
  let panels = connect();
  // A tolerance is part of a config, so a new one takes new connections.
  input("tolerance").addEventListener("change", () => {
    for (const panel of panels) panel.dispose();
    panels = connect();
  });

  const hand = new RemoteHand(race.now);

  function step(): void {
    race.step();
    const link = { latency: setting("latency"), jitter: setting("jitter"), loss: setting("loss") / 100 };
    for (const panel of panels) panel.step(link);
    hand.step(race.now, link);
  }

  function draw(showsFigures: boolean): void {
    const camera = race.cars[PLAYER];
    if (!camera) return;
    drawScene(find(HTMLCanvasElement, "#truth .scene"), { camera, cars: race.cars.entries(), player: PLAYER });
    for (const panel of panels) panel.draw(camera);
    hand.draw();
    if (!showsFigures) return;
    hand.showFigures();
    for (const panel of panels) panel.showFigures();
    drawMap(find(HTMLCanvasElement, "#map"), race.cars, PLAYER);
    find(HTMLElement, "#speed").textContent = `${(3.6 * camera.speed).toFixed(0)} km/h`;
    find(HTMLElement, "#clock").textContent = `${(race.now / 1000).toFixed(1)} s`;
  }

  let [steppedTo, figuresDue] = [performance.now(), 0];
  function frame(now: number): void {
    steppedTo = paused.checked ? now : Math.max(steppedTo, now - MOST_STEPS_IN_A_FRAME * STEP_MS);
    for (; steppedTo + STEP_MS / 2 < now; steppedTo += STEP_MS) step();
    draw(now >= figuresDue);
    if (now >= figuresDue) figuresDue = now + FIGURES_EVERY_MS;
    requestAnimationFrame(frame);
  }
  // So that even a page that starts paused has something to show.
  for (let count = 0; count < 3 * STEPS_PER_SECOND; count++) step();
  requestAnimationFrame(frame);
}

function showFault(cause: unknown): void {
  find(HTMLElement, "#fault").textContent = `The playground has stopped. ${String(cause)}`;
}

labelSliders();
addEventListener("input", labelSliders);
addEventListener("error", (event) => showFault(event.message));
loadProfile().then(run).catch(showFault);
