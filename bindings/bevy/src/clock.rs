//! Converts Bevy's clocks to forerun's times: the frame's time, the network tick, and the time of the latest fixed
//! step.

use std::time::Duration;

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use bevy::time::TimeSystems;

/// The fastest that a sender's game clock may run.
const FASTEST: f64 = 64.0;

#[derive(Resource, Debug, Default)]
pub(crate) struct Clock {
    /// This frame and the last, in real time.
    pub now: forerun::Time,
    pub before: forerun::Time,
    /// How fast the game ran between them.
    pub speed: f64,
    /// Whether packets are made in this frame.
    pub is_tick: bool,
    tick: Duration,
    next_tick: forerun::Time,
    fixed_loop_began: Tick,
    last_step: Option<Step>,
}

/// The latest frame in which `FixedUpdate` ran.
#[derive(Clone, Copy, Debug)]
struct Step {
    /// Bevy's change ticks before and after its steps.
    changes: (Tick, Tick),
    /// The fixed clock's reading after the steps, and the real time that corresponds to it.
    elapsed: Duration,
    time: forerun::Time,
}

impl Clock {
    pub fn new(tick: Duration) -> Self {
        Self { tick, ..default() }
    }

    /// Whether a change was made by the latest fixed steps.
    pub fn is_from_step(&self, changed: Tick) -> bool {
        self.last_step.is_some_and(|Step { changes: (began, ended), .. }| {
            changed.get().wrapping_sub(began.get()) <= ended.get().wrapping_sub(began.get())
        })
    }

    /// The real time that the latest fixed step simulated up to. It is up to one step before the frame.
    pub fn step_time(&self) -> forerun::Time {
        self.last_step.map_or(self.now, |step| step.time)
    }
}

pub(crate) fn plugin(app: &mut App) {
    use RunFixedMainLoopSystems::{AfterFixedMainLoop, BeforeFixedMainLoop, FixedMainLoop};

    let around_steps = (
        begin_steps.after(BeforeFixedMainLoop).before(FixedMainLoop),
        end_steps.after(FixedMainLoop).before(AfterFixedMainLoop),
    );
    app.add_systems(First, begin_frame.after(TimeSystems)).add_systems(RunFixedMainLoop, around_steps);
}

fn begin_frame(mut clock: ResMut<Clock>, real: Res<Time<Real>>, game: Res<Time<Virtual>>) {
    let now = forerun::Time::ZERO + real.elapsed();
    (clock.before, clock.now, clock.speed) = (clock.now, now, game.effective_speed_f64().min(FASTEST));
    // Tick on the frame nearest the due time. Otherwise a tick of two frames would take three whenever a frame came a
    // little early.
    clock.is_tick = now + real.delta() / 2 >= clock.next_tick;
    if clock.is_tick {
        clock.next_tick = (clock.next_tick + clock.tick).max(now + clock.tick / 2);
    }
}

fn begin_steps(mut clock: ResMut<Clock>, ticks: SystemChangeTick) {
    clock.fixed_loop_began = ticks.this_run();
}

fn end_steps(mut clock: ResMut<Clock>, fixed: Res<Time<Fixed>>, ticks: SystemChangeTick) {
    if fixed.elapsed() != clock.last_step.map_or(Duration::ZERO, |step| step.elapsed) {
        let unspent = Duration::try_from_secs_f64(fixed.overstep().as_secs_f64() / clock.speed).unwrap_or_default();
        let changes = (clock.fixed_loop_began, ticks.this_run());
        clock.last_step = Some(Step { changes, elapsed: fixed.elapsed(), time: clock.now - unspent });
    }
}
