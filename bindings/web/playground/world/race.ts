// The true world, which every method is trying to show.

import { Car } from "./car.js";
import type { Driver } from "./drivers.js";
import { ahead, bearing } from "./track.js";

export const STEPS_PER_SECOND = 60;
export const KIND = "car";

export class Race {
  /** A car's index is its entity id. */
  readonly cars: Car[];
  /** One for each car. They may be replaced. */
  readonly drivers: Driver[];
  steps = 0;

  constructor(drivers: Driver[]) {
    this.drivers = drivers;
    this.cars = drivers.map((_, index) => {
      const [place, next] = [ahead(0, 16 * index), ahead(0, 16 * index + 8)];
      return new Car({ x: place.x, z: place.z + (index % 2 ? 3 : -3) }, bearing(place, next));
    });
  }

  /** Milliseconds since the start. */
  get now(): number {
    return (1000 * this.steps) / STEPS_PER_SECOND;
  }

  step(): void {
    this.steps++;
    this.cars.forEach((car, index) => {
      car.controls = this.drivers[index]?.(car, this.now / 1000) ?? car.controls;
      for (const other of this.cars.slice(index + 1)) car.bump(other, 1 / STEPS_PER_SECOND);
      car.step(1 / STEPS_PER_SECOND);
    });
  }
}
