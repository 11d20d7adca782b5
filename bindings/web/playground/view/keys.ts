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
  if (code === "Space") return target instanceof HTMLElement && target.matches("button, summary, [type=checkbox]");
  return code.startsWith("Arrow") && target instanceof HTMLElement && target.matches("[type=range]");
}

/** Starts listening. Calls `onPress` at each press, and returns a function that says what is held. */
export function listenToKeys(onPress: () => void): () => Controls {
  const held = new Set<string>();
  const press = (action: string): void => {
    held.add(action);
    onPress();
  };
  addEventListener("keydown", (event) => {
    const action = ACTIONS[event.code];
    if (!action || isTaken(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(action);
  });
  addEventListener("keyup", (event) => held.delete(ACTIONS[event.code] ?? ""));
  addEventListener("blur", () => held.clear());
  // After a click on a control, the arrows and the space bar should drive again.
  addEventListener("pointerup", () => setTimeout(() => document.querySelector<HTMLElement>("form :focus")?.blur()));

  for (const button of document.querySelectorAll<HTMLElement>("[data-action]")) {
    const action = button.dataset.action ?? "";
    button.addEventListener("pointerdown", () => press(action));
    for (const end of ["pointerup", "pointerleave", "pointercancel"]) {
      button.addEventListener(end, () => held.delete(action));
    }
  }
  const axis = (more: string, less: string): number => Number(held.has(more)) - Number(held.has(less));
  return () => ({ steer: axis("right", "left"), throttle: axis("go", "brake"), handbrake: held.has("handbrake") });
}
