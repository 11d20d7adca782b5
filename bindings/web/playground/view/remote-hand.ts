// The part of the page that shows a hand, and that hand as another player would see it.

import { Config, type JointPose, Receiver, Sender, type Vector } from "forerun";

import { Link, type LinkSettings } from "../net/link.js";
import { HAND, Hand, type Tracked } from "../world/hand.js";
import { seeded } from "../world/random.js";
import { STEPS_PER_SECOND } from "../world/world.js";
import { colourOf, find, freshContext } from "./dom.js";

const [VIEWER, ENTITY] = [1, 1];
const STEPS_IN_A_TICK = 3;
/** The figures are means over this many steps. */
const WINDOW_STEPS = 5 * STEPS_PER_SECOND;
/** The metres that a picture's height shows, and how far the wrist rests below its middle. */
const [VIEW, DROP] = [0.3, 0.09];

export class RemoteHand {
  readonly #section = find(HTMLElement, "#hand");
  readonly #hand = new Hand();
  readonly #sender: Sender;
  readonly #receiver: Receiver;
  readonly #down = new Link(seeded(3));
  readonly #up = new Link(seeded(4));
  /** Newest first. */
  readonly #history: { joints: Tracked[]; bytes: number; error: number | undefined }[] = [];
  #drawn: (JointPose | undefined)[] = [];
  #steps = 0;

  constructor() {
    const config = new Config({ preset: "hand", rig: HAND });
    [this.#sender, this.#receiver] = [new Sender(config), new Receiver(config)];
    config.dispose();
    this.#sender.addViewer(VIEWER);
    this.#sender.spawn(0, ENTITY, "", { position: [0, 0, 0] });

    const canvas = find(HTMLCanvasElement, "#own-hand");
    const follow = ({ offsetX, offsetY, buttons }: PointerEvent): void => {
      const [x, y] = [offsetX - canvas.clientWidth / 2, canvas.clientHeight / 2 - offsetY];
      this.#hand.goal = [(VIEW * x) / canvas.clientHeight, (VIEW * y) / canvas.clientHeight, Number(buttons > 0)];
    };
    canvas.onpointermove = canvas.onpointerdown = canvas.onpointerup = follow;
    canvas.onpointerleave = () => (this.#hand.goal = undefined);
  }

  dispose(): void {
    this.#sender.dispose();
    this.#receiver.dispose();
  }

  step(now: number, link: LinkSettings): void {
    const joints = this.#hand.step(now);
    this.#up.step(now, (arrival, packet) => this.#sender.receive(arrival, VIEWER, packet));
    this.#sender.setJoints(now, ENTITY, joints);
    if (this.#steps++ % STEPS_IN_A_TICK === 0) this.#sender.tick(now);
    const packets = this.#sender.packets(VIEWER);
    for (const packet of packets) this.#down.send(now, packet, link);

    this.#down.step(now, (arrival, packet) => this.#receiver.receive(arrival, packet));
    this.#receiver.advance(now);
    this.#drawn = this.#receiver.joints(ENTITY);
    const ack = this.#receiver.packet(now);
    if (ack) this.#up.send(now, ack, link);

    const bytes = packets.reduce((sum, packet) => sum + packet.length, 0);
    this.#history.unshift({ joints, bytes, error: this.#error(joints) });
    this.#history.length = Math.min(this.#history.length, WINDOW_STEPS);
  }

  draw(): void {
    drawHand(find(HTMLCanvasElement, "#own-hand"), this.#history[0]?.joints ?? [], "text");
    drawHand(find(HTMLCanvasElement, "#remote-hand"), this.#drawn, "forerun");
  }

  showFigures(): void {
    const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
    const figures = {
      bytes: `${(STEPS_PER_SECOND * mean(this.#history.map((step) => step.bytes))).toFixed(0)} B/s`,
      error: `${(1000 * mean(this.#history.flatMap((step) => step.error ?? []))).toFixed(1)} mm`,
      delay: `${this.#receiver.delay("").toFixed(0)} ms`,
    };
    for (const [name, text] of Object.entries(figures)) {
      find(HTMLElement, `[data-figure=${name}]`, this.#section).textContent = text;
    }
  }

  /** The mean metres from each drawn joint to where it was at the drawn moment. */
  #error(present: Tracked[]): number | undefined {
    const back = (this.#receiver.delay("") * STEPS_PER_SECOND) / 1000;
    const [later, earlier] = [0, 1]
      .map((more) => Math.floor(back) + more)
      .map((steps) => (steps === 0 ? present : this.#history[steps - 1]?.joints));
    if (!later || !earlier || this.#drawn.length === 0) return undefined;
    const misses = later.map(({ position }, joint) => {
      const then = position.map((part, axis) => part + (back % 1) * ((earlier[joint]?.position[axis] ?? part) - part));
      return Math.hypot(...then.map((part, axis) => part - (this.#drawn[joint]?.position[axis] ?? part)));
    });
    return misses.reduce((sum, miss) => sum + miss) / misses.length;
  }
}

function drawHand(canvas: HTMLCanvasElement, joints: readonly ({ position: Vector } | undefined)[], ink: string): void {
  const [context, scale] = [freshContext(canvas), canvas.clientHeight / VIEW];
  // What is further away is drawn a little aside, so that a closed finger shows its curl.
  const place = ([x, y, z]: Vector): [number, number] => [
    canvas.clientWidth / 2 + scale * (x + 0.4 * z),
    canvas.clientHeight / 2 - scale * (y - DROP),
  ];
  [context.strokeStyle, context.lineWidth, context.lineCap] = [colourOf(canvas, ink), 0.007 * scale, "round"];
  context.beginPath();
  joints.forEach((joint, index) => {
    const parent = joints[HAND[index]?.parent ?? index];
    if (!joint || !parent) return;
    context.moveTo(...place(parent.position));
    context.lineTo(...place(joint.position));
  });
  context.stroke();
}
