// One method's part of the page: its picture, its figures and its chart.

import type { Lane } from "../net/lane.js";
import { Meter, type Reading, WINDOW_STEPS } from "../net/meter.js";
import type { Settings } from "../net/methods.js";
import { type Moment, PLAYER, type Sprite } from "../world/world.js";
import { colourOf, find, freshContext } from "./dom.js";
import type { Painter } from "./scene.js";

/** The chart's scale is logarithmic, from 1 cm to 10 m. */
const CHART_DECADES = [-2, 1] as const;

const length = (metres: number): string => (metres < 1 ? `${(100 * metres).toFixed(1)} cm` : `${metres.toFixed(2)} m`);
const degrees = (radians: number): string => `${((180 * radians) / Math.PI).toFixed(1)}°`;
const byteRate = (bytes: number): string => `${bytes.toFixed(0)} B/s`;

const FORMATS: Record<keyof Reading, (value: number) => string> = {
  wireBytes: byteRate,
  bytes: byteRate,
  error: length,
  errorP99: length,
  angle: degrees,
  angleP99: degrees,
  pathError: length,
  pathErrorP99: length,
  delay: (delay) => `${delay.toFixed(0)} ms`,
  updates: (updates) => updates.toFixed(1),
};

export class Panel {
  readonly #lane: Lane;
  readonly #meter = new Meter();
  readonly #section: HTMLElement;

  constructor(id: string, lane: Lane) {
    [this.#lane, this.#section] = [lane, find(HTMLElement, `#${id}`)];
    const figures = find(HTMLTemplateElement, "#figures").content.cloneNode(true);
    find(HTMLElement, ".figures", this.#section).replaceChildren(figures);
  }

  step(moment: Moment, truths: Sprite[], settings: Settings): void {
    this.#lane.step(moment, settings);
    this.#meter.step(truths, this.#lane);
  }

  draw(painter: Painter, truths: Sprite[]): void {
    const [{ samples }, truth] = [this.#meter, truths[PLAYER]];
    const sent = samples.filter((sample, index) => sample.updates > (samples[index - 1] ?? sample).updates);
    const scene = truth && { truth, sprites: this.#lane.sprites, marks: sent.map((sample) => sample.drawn) };
    if (scene) painter.scene(find(HTMLCanvasElement, ".scene", this.#section), scene);
  }

  showFigures(): void {
    const reading = this.#meter.read();
    for (const key of Object.keys(FORMATS) as (keyof Reading)[]) {
      const figure = find(HTMLElement, `[data-figure=${key}]`, this.#section);
      figure.textContent = reading ? FORMATS[key](reading[key]) : "–";
    }
    this.#drawChart(find(HTMLCanvasElement, ".chart", this.#section));
  }

  dispose(): void {
    this.#lane.dispose();
  }

  #drawChart(canvas: HTMLCanvasElement): void {
    const [context, { clientWidth: width, clientHeight: height }] = [freshContext(canvas), canvas];
    const [[least, most], left, margin] = [CHART_DECADES, 38, 6];
    const level = (decade: number): number =>
      margin + ((height - 2 * margin) * (most - Math.max(least, Math.min(most, decade)))) / (most - least);
    context.font = "11px system-ui, sans-serif";
    context.textBaseline = "middle";
    ["1 cm", "10 cm", "1 m", "10 m"].forEach((label, index) => {
      context.fillStyle = colourOf(canvas, "muted");
      context.fillText(label, 0, level(least + index));
      context.fillStyle = colourOf(canvas, "rule");
      context.fillRect(left, level(least + index), width, 1);
    });
    const { samples } = this.#meter;
    context.beginPath();
    samples.forEach(({ error }, index) => {
      context.lineTo(width - ((width - left) * (samples.length - index)) / WINDOW_STEPS, level(Math.log10(error)));
    });
    context.strokeStyle = colourOf(canvas, "ink");
    context.lineWidth = 1.5;
    context.lineJoin = "round";
    context.stroke();
  }
}
