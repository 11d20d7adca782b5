// Cars on a circuit, seen from above.

import { Car, INPUTS } from "./car.js";
import { type Driver, joyrider, racer } from "./drivers.js";
import { seeded } from "./random.js";
import { ahead, bearing } from "./track.js";
import { PLAYER, type Simulation, STEPS_PER_SECOND, type World, yawOf } from "./world.js";

function race(drivers: Driver[]): Simulation {
  const cars = drivers.map((_, index) => {
    const [place, next] = [ahead(0, 16 * index), ahead(0, 16 * index + 8)];
    return new Car({ x: place.x, z: place.z + (index % 2 ? 3 : -3) }, bearing(place, next));
  });
  return (time) => {
    cars.forEach((car, index) => {
      car.controls = drivers[index]?.(car, time) ?? car.controls;
      for (const other of cars.slice(index + 1)) car.bump(other, 1 / STEPS_PER_SECOND);
      car.step(1 / STEPS_PER_SECOND);
    });
    return cars.map((car) => car.state);
  };
}

export const RACE: World = {
  kind: "car",
  inputs: INPUTS,
  options: {},
  start(keys) {
    const [drivers, pilot] = [Array.from({ length: 8 }, (_, index) => racer(seeded(index + 1))), racer(seeded(9))];
    return race(drivers.with(PLAYER, (car, time) => keys() ?? pilot(car, time)));
  },
  rehearse: () =>
    race(Array.from({ length: 10 }, (_, index) => (index % 5 < 2 ? racer : joyrider)(seeded(1000 + index)))),
  sprite: ([x, , z], orientation) => ({ x, z, yaw: yawOf(orientation) }),
};
