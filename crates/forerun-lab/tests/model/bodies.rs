//! The truth: things that move, and ride on each other.

use std::collections::BTreeMap;

use forerun::State;
use glam::{DQuat, DVec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gait {
    Rest,
    Line,
    Weave,
    Tumble,
    Hop,
    Creep,
}

/// What the game gives of a body, and which of the kinds it is.
#[derive(Clone, Copy, Debug)]
pub struct Habits {
    pub kind: usize,
    pub is_oriented: bool,
    pub has_rates: bool,
}

#[derive(Clone, Debug)]
pub struct Body {
    pub habits: Habits,
    pub gait: Gait,
    pub is_mute: bool,
    pub parent: Option<u64>,
    /// Its owner, or else its controller.
    pub owner: Option<usize>,
    pub is_controlled: bool,
    /// Its first extra number. It is new whenever some viewer is not to see what follows.
    pub secret: u32,
    /// On its parent.
    local: (DVec3, DQuat),
    /// In the world.
    velocity: DVec3,
    spin: DVec3,
    age: f64,
}

#[derive(Debug, Default)]
pub struct Bodies(pub BTreeMap<u64, Body>);

impl Body {
    pub fn new(position: DVec3, gait: Gait, habits: Habits, secret: u32) -> Self {
        let (local, velocity, spin) = ((position, DQuat::from_rotation_y(position.x)), DVec3::ZERO, DVec3::ZERO);
        Self {
            habits,
            gait,
            is_mute: false,
            parent: None,
            owner: None,
            is_controlled: false,
            secret,
            local,
            velocity,
            spin,
            age: 0.0,
        }
    }

    /// Whether its viewers are sent an orientation.
    pub fn shows_orientation(&self) -> bool {
        self.habits.is_oriented && self.habits.kind != 1
    }

    pub fn extras(&self) -> [f32; 2] {
        [self.secret as f32, self.age.sin() as f32]
    }

    fn advance(&mut self, seconds: f64) {
        let t = self.age;
        let weave = DVec3::new(5.0 * (1.3 * t).cos(), 0.0, 4.0 * (2.1 * t).sin());
        let (velocity, spin) = match self.gait {
            _ if self.is_mute => return,
            Gait::Rest => return,
            Gait::Line => (DVec3::new(6.0, 0.0, -2.0), DVec3::ZERO),
            Gait::Weave => (weave, DVec3::Y * 0.8 * t.cos()),
            Gait::Tumble => (weave / 2.0, DVec3::new(0.7, 0.3, 0.4 * t.sin())),
            Gait::Hop => (DVec3::new(1.0, 4.0 - 10.0 * (t % 0.8), 0.0), DVec3::ZERO),
            Gait::Creep => (DVec3::Z * 0.02, DVec3::Y * 0.005),
        };
        self.age += seconds;
        self.local = (self.local.0 + velocity * seconds, DQuat::from_scaled_axis(spin * seconds) * self.local.1);
    }
}

impl Bodies {
    /// A body and its ancestors.
    pub fn lineage(&self, id: u64) -> impl Iterator<Item = u64> {
        std::iter::successors(Some(id), |id| self.0[id].parent)
    }

    pub fn pose(&self, id: u64) -> (DVec3, DQuat) {
        let (body, (position, orientation)) = (&self.0[&id], self.frame_of(id));
        (position + orientation * body.local.0, orientation * body.local.1)
    }

    /// That of its parent, as viewers can know it.
    fn frame_of(&self, id: u64) -> (DVec3, DQuat) {
        self.0[&id].parent.map_or(Default::default(), |parent| {
            let (position, orientation) = self.pose(parent);
            (position, if self.0[&parent].shows_orientation() { orientation } else { DQuat::IDENTITY })
        })
    }

    /// Puts it on a parent, or in the world, at this pose in the world.
    pub fn put(&mut self, id: u64, parent: Option<u64>, (position, orientation): (DVec3, DQuat)) {
        self.0.get_mut(&id).unwrap().parent = parent;
        let (origin, axes) = self.frame_of(id);
        self.0.get_mut(&id).unwrap().local = (axes.inverse() * (position - origin), axes.inverse() * orientation);
    }

    pub fn remove(&mut self, id: u64) {
        for child in self.ids() {
            if self.0[&child].parent == Some(id) {
                self.put(child, None, self.pose(child));
            }
        }
        self.0.remove(&id);
    }

    pub fn ids(&self) -> Vec<u64> {
        self.0.keys().copied().collect()
    }

    pub fn advance(&mut self, seconds: f64) {
        if seconds == 0.0 {
            return;
        }
        let before: Vec<_> = self.0.keys().map(|&id| (id, self.pose(id))).collect();
        self.0.values_mut().for_each(|body| body.advance(seconds));
        for (id, old) in before {
            let (new, body) = (self.pose(id), self.0.get_mut(&id).unwrap());
            let turn = if new.1 == old.1 { DVec3::ZERO } else { (new.1 * old.1.inverse()).to_scaled_axis() };
            (body.velocity, body.spin) = ((new.0 - old.0) / seconds, turn / seconds);
        }
    }

    /// With its position less `origin`.
    pub fn state(&self, id: u64, origin: DVec3) -> State {
        let (body, (position, orientation)) = (&self.0[&id], self.pose(id));
        let mut state = State::at((position - origin).into()).with_extras(&body.extras());
        let Habits { is_oriented, has_rates, .. } = body.habits;
        state.orientation = is_oriented.then(|| orientation.normalize().as_quat().to_array());
        state.velocity = has_rates.then(|| body.velocity.as_vec3().into());
        state.angular_velocity = (has_rates && is_oriented).then(|| body.spin.as_vec3().into());
        state
    }
}
