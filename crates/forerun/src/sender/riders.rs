//! Keeps each rider's place on its parent and its place in the world in step.

use glam::Vec3;

use super::entity::{ASLEEP_AFTER_S, Entity};
use super::status::{News, Status};
use super::world::{Index, World};
use crate::config::KindRules;
use crate::seams::predict::tracker::Tracker;
use crate::values::{Freedom, Motion, State, Time};

/// A parent's state is carried on to the time of its rider's for at most this many seconds.
const LONGEST_COAST_S: f32 = 0.25;
/// A rider that is this near to its place, in metres and in the parts of a quaternion, has not been carried.
const UNMOVED: f32 = 1e-4;

/// What a rider has besides what every entity has.
#[derive(Debug)]
pub(super) struct Ride {
    /// Its estimates in the parent's frame. They are fed once a tick, when the parent's state is known too.
    pub tracker: Tracker,
    /// They have yet to see the newest state.
    pub is_behind: bool,
}

pub(super) fn place_all(world: &mut World) {
    for index in (0..world.entities.len() as Index).take(if world.riders > 0 { usize::MAX } else { 0 }) {
        if world.status(index).parent.is_some() {
            place(world, index);
        }
    }
}

/// Brings an entity up to this tick, after its ancestors.
fn place(world: &mut World, index: Index) {
    world.catch_up(index);
    let Some(parent) = world.status(index).parent else { return };
    place(world, parent);
    let (frame, parent_state) = (*world.get(parent).in_world.motion(), world.status(parent).state);
    let has_jumped = world.lineage(parent).any(|ancestor| world.news[ancestor as usize].has_any(News::CHANGED));
    let (now, trail_size) = (world.game_time(), world.trail_size());
    let (Some(entity), status) = (&mut world.entities[index as usize], &mut world.statuses[index as usize]) else {
        return;
    };
    let rules = world.config.rules(entity.rules);
    if !follow(entity, &status.state, (&frame, &parent_state), rules)
        && let Some(time) = carry(entity, status, &frame, now)
    {
        if has_jumped {
            entity.in_world.reset();
        }
        entity.observe(time, &status.state, rules, trail_size);
        world.moved_tick = world.ticks + 1;
    }
}

/// Gives the newest state to the estimates in the parent's frame. Says whether they had yet to see it.
fn follow(entity: &mut Entity, own: &State, (parent, parent_state): (&Motion, &State), rules: &KindRules) -> bool {
    let Some(Ride { tracker, is_behind }) = entity.ride.as_deref_mut().filter(|ride| ride.is_behind) else {
        return false;
    };
    *is_behind = false;
    let world = entity.in_world.motion();
    // The two need not have states for the same moment. If they are far apart, one of them is asleep.
    let apart = Some(world.time.secs_since(parent.time) as f32).filter(|apart| apart.abs() <= ASLEEP_AFTER_S);
    let frame = parent.placement.coasted(apart.map_or(0.0, |apart| apart.clamp(-LONGEST_COAST_S, LONGEST_COAST_S)));
    let mut local = world.placement.relative_to(&frame);
    let mut state = *own;
    state.position = local.position();
    state.orientation = (world.freedom != Freedom::None).then(|| local.orientation());
    // A rate that is given for one and estimated for the other would not cancel, so then both are estimated.
    let spins = parent.freedom == Freedom::None || parent_state.angular_velocity.is_some();
    state.velocity = state.velocity.filter(|_| spins && parent_state.velocity.is_some()).map(|_| local.velocity());
    state.angular_velocity = state.angular_velocity.filter(|_| spins).map(|_| local.angular_velocity());
    if state.orientation.is_none() {
        local.angular_velocity = Vec3::ZERO;
    }
    let windows = &rules.codec.tuning.windows;
    if tracker.has_state() || !entity.in_world.has_rates(own) {
        tracker.observe(world.time, &state, windows);
    } else {
        tracker.restart(world.time, &local, &state, windows);
    }
    true
}

/// Moves the state of a rider that stands still and has no new one to where its viewers draw it. Returns that state's
/// time, if it moved.
fn carry(entity: &Entity, status: &mut Status, parent: &Motion, now: Time) -> Option<Time> {
    let (local, world) = (entity.tracker().motion(), entity.in_world.motion());
    let is_left_behind = parent.time > world.time || now.secs_since(status.observed) as f32 > ASLEEP_AFTER_S;
    if !entity.tracker().is_still() || !is_left_behind {
        return None;
    }
    let carried = local.placement.in_world(Some(&parent.placement), local.freedom);
    let is_unturned = |old| carried.orientation.abs_diff_eq(glam::Quat::from_array(old), UNMOVED);
    let state = &mut status.state;
    let orientation = Some(carried.orientation()).filter(|_| local.freedom != Freedom::None);
    if carried.position.abs_diff_eq(state.position.into(), UNMOVED.into())
        && (orientation.is_none() || state.orientation.is_some_and(is_unturned))
    {
        return None;
    }
    (state.position, state.orientation) = (carried.position(), orientation);
    state.velocity = state.velocity.map(|_| carried.velocity());
    state.angular_velocity = state.angular_velocity.map(|_| carried.angular_velocity());
    Some(parent.time.max(world.time))
}
