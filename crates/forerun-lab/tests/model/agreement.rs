//! What each viewer must hold once its link has been clean for a while.

use std::collections::BTreeSet;

use forerun::{EntityId, Interest, Silence, ViewerId};
use glam::{DVec3, Quat};

use crate::case::{KINDS, TIERS};
use crate::game::Game;
use crate::screen::{Known, require};

/// The grid of an entity at rest, in metres and radians, with some to spare.
const REST_STEPS: [f64; 2] = [0.005, 0.006];

impl Game {
    /// While things move, those that are on no parent are near the truth, and the ends are in touch.
    pub fn check_in_motion(&self, viewer: usize) -> Result<(), String> {
        let (screen, setup) = (&self.screens[viewer], &self.setup);
        // The other blenders lag, and a short budget may leave anything out.
        if setup.blender.is_some() || setup.predictor == Some("hold") || screen.settings.budget.is_some() {
            return Ok(());
        }
        require!(screen.receiver.silence() != Silence::Stale, "viewer {viewer} is stale");
        for (entity, pose) in screen.receiver.poses() {
            let Some(body) = self.bodies.0.get(&entity.0) else {
                return Err(format!("{viewer} draws a dead {entity}"));
            };
            let token = screen.receiver.token(entity).unwrap();
            let truth = self.sender.rewind_to_truth(self.clock(), ViewerId(viewer as u64), &token);
            // The longest delay is as long as the window. What has fallen silent goes on for a while.
            if screen.receiver.delay(KINDS[body.habits.kind]).as_millis() < 900
                && body.parent.is_none()
                && !body.is_mute
            {
                let truth = truth.map_err(|error| format!("viewer {viewer}, {entity}: {error}"))?.pose;
                let error = (DVec3::from(pose.position) + screen.origin - self.origin).distance(truth.position.into());
                require!(error < 2.5, "viewer {viewer} draws a moving {entity} {error:.2} m off");
            }
        }
        Ok(())
    }

    /// The viewer knows what it should and no more, and draws it where it is.
    pub fn check_at_rest(&self, viewer: usize) -> Result<(), String> {
        let (screen, [due, allowed]) = (&self.screens[viewer], [false, true].map(|most| self.in_view(viewer, most)));
        let known: BTreeSet<u64> = screen.known.keys().copied().collect();
        require!(due.is_subset(&known) && known.is_subset(&allowed), "viewer {viewer} knows {known:?}, not {due:?}");
        let silence = screen.receiver.silence();
        require!(silence == Silence::OnCurve, "viewer {viewer}'s silence is {silence:?}");
        known.into_iter().try_for_each(|id| {
            self.check_entity(viewer, id).map_err(|error| format!("viewer {viewer}, entity {id}: {error}"))
        })
    }

    fn check_entity(&self, viewer: usize, id: u64) -> Result<(), String> {
        let (screen, body, entity) = (&self.screens[viewer], &self.bodies.0[&id], EntityId(id));
        let is_controlled = body.owner == Some(viewer) && body.is_controlled;
        let owned = (body.owner == Some(viewer) && !is_controlled).then(|| self.sender.epoch(entity).unwrap());
        let expected = Known { kind: KINDS[body.habits.kind], is_hidden: false, owned, is_controlled };
        require!(screen.known[&id] == expected, "its events say {:?}, not {expected:?}", screen.known[&id]);
        let factor = if self.setup.has_tiers { f64::from(TIERS[1].1) } else { 1.0 };
        if owned.is_none() && !body.is_mute {
            let (channels, [secret, age]) =
                (screen.receiver.channels(entity).map(|it| it.1).collect::<Vec<_>>(), body.extras());
            let is_near = channels.len() == 3
                && channels[0] == f64::from(secret)
                && (channels[1] - f64::from(age)).abs() <= 0.051 * factor;
            require!(is_near, "its channels are {channels:?}, not {secret} and {age}");
        }
        if is_controlled && !body.is_mute {
            let confirmed = screen.receiver.confirmed(entity).ok_or("it is not confirmed")?.state;
            let error = (DVec3::from(confirmed.position) + screen.origin).distance(self.bodies.pose(id).0);
            require!(error < 1e-6, "its confirmed state is {error} m off");
        }
        if body.owner == Some(viewer) {
            return Ok(());
        }
        let pose = screen.receiver.pose(entity).ok_or("it is not drawn")?;
        let state = screen.receiver.state(entity).ok_or("it has no state")?;
        let (mut position, mut orientation, mut extras) =
            (self.bodies.pose(id).0, self.bodies.pose(id).1, body.extras());
        if body.is_mute {
            // It is wherever the sender last had it, or has carried it to.
            let token = screen.receiver.token(entity).unwrap();
            let clock = self.clock() - screen.receiver.delay(expected.kind) / 2;
            let truth = self.sender.rewind_to_truth(clock, ViewerId(viewer as u64), &token);
            let truth = truth.map_err(|error| error.to_string())?.pose;
            (position, extras) = (DVec3::from(truth.position) + self.origin, [truth.extras[0], truth.extras[1]]);
            orientation = truth.orientation.map_or(orientation, |parts| Quat::from_array(parts).as_dquat());
        }

        let (mut metres, mut radians, mut below) = (0.0, 0.0, position);
        for ancestor in self.bodies.lineage(id) {
            let here = if ancestor == id { position } else { self.true_position(viewer, ancestor) };
            radians += factor * REST_STEPS[1];
            metres += factor * REST_STEPS[0] + 3.0 * factor * REST_STEPS[1] * here.distance(below);
            below = here;
        }
        for (what, drawn, turned) in
            [("pose", pose.position, pose.orientation), ("state", state.position, state.orientation)]
        {
            let error = (DVec3::from(drawn) + screen.origin).distance(position);
            require!(error <= metres, "its {what} is {error:.4} m off: {drawn:.3?}, not {position:.3}");
            require!(turned.is_some() == body.shows_orientation(), "its {what} has the orientation {turned:?}");
            let turn = turned.map(|parts| Quat::from_array(parts).as_dquat() * orientation.inverse());
            let error = turn.map_or(0.0, |turn| 2.0 * turn.xyz().length());
            require!(error <= radians, "its {what} is {error:.4} radians off");
        }
        let is_near = pose.extras[0] == extras[0] && f64::from(pose.extras[1] - extras[1]).abs() <= 0.051 * factor;
        require!(is_near && !pose.stale, "its extra numbers are not {extras:?}, or it is stale: {pose:?}");
        Ok(())
    }

    /// One that is mute may have been carried elsewhere than its body was.
    fn true_position(&self, viewer: usize, id: u64) -> DVec3 {
        let screen = &self.screens[viewer];
        let state = screen.receiver.state(EntityId(id)).filter(|_| self.bodies.0[&id].is_mute);
        state.map_or(self.bodies.pose(id).0, |state| DVec3::from(state.position) + screen.origin)
    }

    /// The least that a viewer sees, or the `most`.
    fn in_view(&self, viewer: usize, most: bool) -> BTreeSet<u64> {
        let (settings, bodies) = (&self.screens[viewer].settings, &self.bodies);
        let is_wanted = |id: &u64| {
            let body = &bodies.0[id];
            let is_of_interest = match (settings.interest.unwrap_or(Interest::Everything), settings.focus) {
                (Interest::Everything, _) => !settings.hidden.contains(id),
                (Interest::Within(_), Some(_)) if body.is_mute => most,
                (Interest::Within(radius), Some(focus)) => {
                    bodies.pose(*id).0.distance(focus) <= radius * if most { 1.101 } else { 0.999 }
                }
                _ => false,
            };
            (is_of_interest || settings.shown.contains(id) || body.habits.kind == 1 || body.owner == Some(viewer))
                && !bodies.lineage(*id).any(|id| settings.concealed.contains(&id))
        };
        bodies.ids().into_iter().filter(is_wanted).flat_map(|id| bodies.lineage(id)).collect()
    }
}
