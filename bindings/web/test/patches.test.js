import assert from "node:assert/strict";
import { test } from "node:test";

import { assertNear, assertRefused, circling, Game, PROFILE, VIEWER } from "./support.js";

test("a viewer that lacks the profile plays without it, and takes it in play", () => {
  const game = new Game({ profile: PROFILE }, {});
  const { sender, receiver } = game;
  const drive = () => {
    game.run(1000, (now) => sender.update(now, 7, circling(now)));
    assertNear(receiver.pose(7).position, circling(game.now).position, 0.3);
    return [sender.stats(VIEWER).lacksProfile, receiver.stats().lacksProfile];
  };
  sender.spawn(0, 7, "", circling(0));
  assert.deepEqual(drive(), [true, true]);
  assertRefused("profile", /cut short/, () => receiver.setProfile(PROFILE.subarray(0, -1)));
  receiver.setProfile(PROFILE);
  assert.deepEqual([drive(), game.events.length], [[false, false], 1]);
});

test("both ends name the kind and the setting that they disagree on", () => {
  const { sender, receiver } = new Game({ kinds: { car: { extras: ["stepped"] } } }, { kinds: { car: {} } });
  sender.spawn(0, 7, "car", circling(0));
  sender.tick(0);
  const message = /the extra numbers of the kind `car`/;
  assertRefused("mismatch", message, () => receiver.receive(0, sender.packets(VIEWER)[0]));
  assertRefused("mismatch", message, () => sender.receive(0, VIEWER, receiver.packet(0)));
});
