// The keyboard, and the buttons that stand in for it on a touch screen.

import type { Controls } from "../world/car.js";

/** By the key's place, so that WASD keeps its shape on every layout. */
const ACTIONS: Record<string, string | undefined> = {
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "go",
  ArrowDown: "brake",
  KeyA: "left",
  KeyD: "right",
  KeyW: "go",
  KeyS: "brake",
  Space: "handbrake",
};

/** Whether the focused control has its own use for a key. */
function isTaken({ target, code }: KeyboardEvent): boolean {
  if (code === "Space")
    return target instanceof HTMLElement && target.matches("button, summary, select, [type=checkbox]");
  return code.startsWith("Arrow") && target instanceof HTMLElement && target.matches("[type=range], select");
}

/** Starts listening. Calls `onPress` at each press, and returns a function that says what is held. */
export function listenToKeys(onPress: () => void): () => Controls {
  /** The action of each key and each finger that is down. */
  const held = new Map<string | number, string>();
  const press = (source: string | number, action: string): void => {
    held.set(source, action);
    onPress();
  };
  addEventListener("keydown", (event) => {
    const action = ACTIONS[event.code];
    if (!action || isTaken(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(event.code, action);
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
  // After a click on a control, the arrows and the space bar should drive again.
  const release = (selector: string): void => document.querySelector<HTMLElement>(selector)?.blur();
  addEventListener("pointerup", () => setTimeout(() => release("form :focus:not(select)")));
  addEventListener("change", () => release("select:focus:hover"));

  for (const button of document.querySelectorAll<HTMLElement>("[data-action]")) {
    const action = button.dataset.action ?? "";
    button.addEventListener("pointerdown", (event) => press(event.pointerId, action));
    for (const end of ["pointerup", "pointerleave", "pointercancel"] as const) {
      button.addEventListener(end, (event) => held.delete(event.pointerId));
    }
  }
  const isHeld = (action: string): boolean => [...held.values()].includes(action);
  const axis = (more: string, less: string): number => Number(isHeld(more)) - Number(isHeld(less));
  return () => ({ steer: axis("right", "left"), throttle: axis("go", "brake"), handbrake: isHeld("handbrake") });
}
