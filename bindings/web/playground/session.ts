// One run of a world, with each method's panel and the hand.

import { Lane } from "./net/lane.js";
import { WARM_UP_STEPS, WINDOW_STEPS } from "./net/meter.js";
import { METHODS, type Settings } from "./net/methods.js";
import { find } from "./view/dom.js";
import { Panel } from "./view/panel.js";
import { RemoteHand } from "./view/remote-hand.js";
import type { Painter } from "./view/scene.js";
import type { Controls } from "./world/car.js";
import { type Moment, momentsOf, PLAYER, spritesOf, STEPS_PER_SECOND, type World } from "./world/world.js";

export interface Game {
  world: World;
  painter: Painter;
  profile: ArrayBuffer;
}

export class Session {
  readonly #game: Game;
  readonly #moments: Generator<Moment, never>;
  /** Enough to warm a new connection up and fill its figures, oldest first. */
  readonly #past: Moment[] = [];
  readonly #hand = new RemoteHand();
  #panels: Panel[] = [];

  constructor(game: Game, keys: () => Controls | undefined, settings: Settings) {
    [this.#game, this.#moments] = [game, momentsOf(game.world.start(keys))];
    // So that even a page that starts paused has something to show.
    for (let count = 0; count < 3 * STEPS_PER_SECOND; count++) this.step(settings);
    this.reconnect(settings);
  }

  /** Plays the last seconds again over new connections, so that a new setting shows at once. */
  reconnect(settings: Settings): void {
    const [{ world, profile }, [first, ...later]] = [this.#game, this.#past];
    if (!first) return;
    for (const panel of this.#panels) panel.dispose();
    this.#panels = METHODS.map(
      (method) => new Panel(method.id, new Lane(world, first, method, profile, settings.tolerance)),
    );
    for (const moment of later) this.#follow(moment, settings);
  }

  step(settings: Settings): void {
    const moment = this.#moments.next().value;
    if (this.#past.push(moment) > WARM_UP_STEPS + WINDOW_STEPS) this.#past.shift();
    this.#follow(moment, settings);
    this.#hand.step(moment.now, settings);
  }

  draw(showsFigures: boolean): void {
    const [{ world, painter }, moment] = [this.#game, this.#past.at(-1)];
    const truths = moment ? spritesOf(world, moment) : [];
    const truth = truths[PLAYER];
    if (!moment || !truth) return;
    painter.scene(find(HTMLCanvasElement, "#truth .scene"), { truth, sprites: truths.entries(), marks: [] });
    for (const panel of this.#panels) panel.draw(painter, truths);
    this.#hand.draw();
    if (!showsFigures) return;
    for (const part of [...this.#panels, this.#hand]) part.showFigures();
    painter.map(find(HTMLCanvasElement, "#map"), truths);
    const speed = Math.hypot(...Array.from(moment.states[PLAYER]?.velocity ?? []));
    find(HTMLElement, "#speed").textContent = `${(3.6 * speed).toFixed(0)} km/h`;
    find(HTMLElement, "#clock").textContent = `${(moment.now / 1000).toFixed(1)} s`;
  }

  dispose(): void {
    for (const part of [...this.#panels, this.#hand]) part.dispose();
  }

  #follow(moment: Moment, settings: Settings): void {
    const truths = spritesOf(this.#game.world, moment);
    for (const panel of this.#panels) panel.step(moment, truths, settings);
  }
}
