//! Codes an update's numbers as their differences from what the baseline's curve predicts.
//!
//! Each group of numbers is context for the next, so the order matters. A car that has turned further than predicted is
//! probably also spinning faster, heading another way, and off to that side.

use glam::{Quat, Vec3};

use super::codec::KindCodec;
use super::coder::Coder;
use super::entropy::{Context, LEADS, lead, size_class};
use super::part::Part;
use super::quantiser::{Codes, Grid, vector, whole};
use super::update::{Predicted, Update};
use crate::seams::predict::Classical;
use crate::seams::predict::batch::CurveKind;
use crate::values::math::{rotation_between, share};
use crate::values::{Freedom, Kind, Motion, Placement};

/// The index of each coding table. A group of numbers has one table for each.
pub(super) mod field {
    pub const CHANGED: u8 = 0;
    pub const AGE: u8 = 1;
    pub const CURVE: u8 = 2;
    pub const FINE: u8 = 3;
    pub const ANGLES: u8 = 4;
    pub const SPIN: u8 = 7;
    pub const VELOCITY: u8 = 10;
    pub const POSITION: u8 = 13;
    pub const ACCELERATION: u8 = 16;
    pub const TREND: u8 = 19;
    pub const INPUTS: u8 = 22;
    pub const EXTRAS: u8 = 30;
    pub const HINTS: u8 = 34;
    /// These are for channels.
    pub const MOVING: u8 = 46;
    pub const ANY_CHANGED: u8 = 47;
    pub const CHANGE: u8 = 48;
    pub const PULSES: u8 = 49;
    pub const PULSE_AGE: u8 = 50;
    pub const STIRRED: u8 = 51;
    pub const SWITCHED: u8 = 52;
    /// Whether a sample has a bulge, and its height.
    pub const HAS_BULGE: u8 = 53;
    pub const BULGE: u8 = 54;
}

/// The part that a group or a list of numbers is, by its first table.
fn part_of(field: u8) -> Part {
    match field {
        field::ANGLES => Part::Orientation,
        field::POSITION => Part::Position,
        field::INPUTS => Part::Inputs,
        field::EXTRAS => Part::Extras,
        field::HINTS => Part::Curve,
        _ => Part::Rates,
    }
}

/// The vertical goes first: whether the entity has left the ground says the most about the rest.
const AXES: [usize; 3] = [1, 0, 2];

pub(super) fn code(coder: &mut dyn Coder, kind_codec: &KindCodec, update: &mut Update, baseline: &Predicted) {
    let parts = kind_codec.parts(update.choice.curve);
    let before = baseline.update.motion(kind_codec);
    let elapsed_ms = update.time_ms.wrapping_sub(baseline.update.time_ms);
    let mut residuals_coder = Residuals {
        coder,
        kind_codec,
        kind: update.identity.kind,
        grid: update.grid(kind_codec),
        expected: baseline.curve.at(update.time()),
        elapsed: (elapsed_ms as f32 / 1000.0).clamp(0.01, 10.0),
        elapsed_class: size_class(elapsed_ms / 20),
        precision: if update.choice.fine { 15 } else { (update.identity.levels[0] + 21).clamp(0, 14) as u8 },
        freedom: update.identity.freedom,
        before,
        orientation: Quat::IDENTITY,
        last_group: 0,
        total: 0,
    };
    let (codes, old) = (&mut update.codes, &baseline.update.codes);
    let turn_residual = residuals_coder.angles(codes);
    let mut velocity_residual = Vec3::ZERO;
    if parts.velocities {
        residuals_coder.spin(codes, turn_residual);
        velocity_residual = residuals_coder.velocity(codes, turn_residual);
    }
    residuals_coder.position(codes, velocity_residual);
    if parts.acceleration {
        residuals_coder.acceleration(
            codes,
            velocity_residual,
            update.choice.curve == CurveKind::Classical(Classical::Accelerating),
        );
    }
    if parts.trend {
        residuals_coder.trend(codes, velocity_residual);
    }

    // Controls show in the motion, which is known by now.
    let body_residual = residuals_coder.orientation.conjugate() * velocity_residual / residuals_coder.grid.velocity;
    let leads = |old: i32| [old as f32, codes.spin[1] as f32, body_residual.z, body_residual.y];
    let mut scalar = |field: u8, index: usize, value: i32, old: i32| {
        part_of(field).begin(residuals_coder.coder);
        residuals_coder.scalar(field + index as u8, value, old, leads(old))
    };
    let (mut inputs, mut extras, mut hints) = (codes.inputs, codes.extras, codes.hints);
    for index in 0..parts.inputs.into() {
        inputs[index] = scalar(field::INPUTS, index, inputs[index], old.inputs[index]);
    }
    for index in 0..kind_codec.extras.len() {
        extras[index] = scalar(field::EXTRAS, index, extras[index], old.extras[index]);
    }
    for hint in hints.iter_mut().take(parts.hints.into()).enumerate() {
        *hint.1 = scalar(field::HINTS, hint.0, (*hint.1).into(), 0) as i16;
    }
    (codes.inputs, codes.extras, codes.hints) = (inputs, extras, hints);
}

struct Residuals<'a> {
    coder: &'a mut dyn Coder,
    kind_codec: &'a KindCodec,
    kind: Kind,
    grid: Grid,
    freedom: Freedom,
    before: Motion,
    expected: Placement,
    /// The update's own, once its angles are coded.
    orientation: Quat,
    elapsed: f32,
    elapsed_class: u8,
    precision: u8,
    /// The sum of the residuals' sizes in the last group, and in all so far.
    last_group: i64,
    total: i64,
}

/// What is known about three numbers before they are coded, in steps.
struct Group {
    field: u8,
    /// Which axes are coded.
    present: [bool; 3],
    /// Axes on which nothing has been happening.
    quiet: [bool; 3],
    /// A class for each axis that says how it lies.
    geometry: [u8; 3],
    leads: [Vec3; LEADS - 1],
    /// A direction that residuals tend to lie along or across, which ties their signs together.
    direction: Vec3,
}

impl Residuals<'_> {
    fn group(&mut self, group: &Group, residuals: [i64; 3]) -> [i64; 3] {
        part_of(group.field).begin(self.coder);
        let (mut coded, mut so_far, mut count) = ([0; 3], 0_i64, 0);
        for axis in AXES.into_iter().filter(|&axis| group.present[axis]) {
            let typical = if count == 0 || so_far == 0 { self.last_group / 3 } else { so_far / count };
            let expected = match (group.quiet[axis], self.precision == 15) {
                (true, _) => u8::from(count > 0 && coded[1] != 0),
                (false, true) => size_class(typical).max(5) + 2,
                (false, false) => size_class(typical.max(1)) + 2,
            };
            let sizes = [
                expected.min(15),
                self.elapsed_class,
                if count == 0 { size_class(self.total) } else { size_class(so_far) },
                group.geometry[axis],
                size_class(self.last_group),
                self.precision,
            ];
            let along = Vec3::from(coded.map(|code| code as f32)).dot(group.direction) * group.direction[axis] * 2.0;
            let [a, b, c] = group.leads.map(|steps| steps[axis]);
            let context = Context {
                field: group.field + axis as u8,
                sizes,
                leads: [lead(a), lead(b), lead(c), lead(along)],
                unsigned: false,
            };
            coded[axis] = self.kind_codec.entropy.code(self.coder, Some(self.kind), &context, residuals[axis]);
            so_far += coded[axis].unsigned_abs().min(1 << 20) as i64;
            count += 1;
        }
        (self.last_group, self.total) = (so_far, self.total + so_far);
        coded
    }

    /// Codes `codes` against `predicted`, and returns the residuals.
    fn rates(&mut self, group: &Group, codes: &mut [i32; 3], predicted: Vec3) -> Vec3 {
        let predicted = whole(predicted);
        let coded = self.group(group, std::array::from_fn(|axis| i64::from(codes[axis]) - i64::from(predicted[axis])));
        for axis in (0..3).filter(|&axis| group.present[axis]) {
            codes[axis] = predicted[axis].wrapping_add(coded[axis] as i32);
        }
        vector(coded.map(|code| code as i32))
    }

    fn scalar(&mut self, field: u8, value: i32, predicted: i32, leads: [f32; LEADS]) -> i32 {
        let sizes = [1, self.elapsed_class, size_class(self.total), 0, size_class(self.last_group), 0];
        let context = Context { field, sizes, leads: leads.map(lead), unsigned: false };
        let coded = self.kind_codec.entropy.code(
            self.coder,
            Some(self.kind),
            &context,
            i64::from(value) - i64::from(predicted),
        );
        self.last_group = coded;
        predicted.wrapping_add(coded as i32)
    }

    /// A group in the world's axes, each classed by how it lies to the body's up axis and to the direction of travel.
    fn linear(&self, field: u8, codes: &Codes, leads: [Vec3; LEADS - 1]) -> Group {
        let up = self.orientation * Vec3::Y;
        let direction = self.expected.velocity.normalize_or_zero();
        let class = |cosine: f32, bounds: [f32; 3]| bounds.iter().filter(|&&bound| cosine.abs() > bound).count() as u8;
        let is_level = self.before.placement.velocity.y == 0.0 && (field == field::VELOCITY || codes.velocity[1] == 0);
        Group {
            field,
            present: [true; 3],
            quiet: [false, is_level, false],
            geometry: std::array::from_fn(|axis| {
                4 * class(up[axis], [0.1, 0.8, 0.99]) + class(direction[axis], [0.02, 0.4, 0.85])
            }),
            leads,
            direction,
        }
    }

    /// A group of rotations, classed by how fast the entity was spinning and whether it was upright.
    fn angular(&self, field: u8, leads: [Vec3; LEADS - 1], direction: Vec3) -> Group {
        let before = &self.before.placement;
        let tilt = [0.9999, 0.9, 0.0].iter().filter(|&&bound| (before.orientation * Vec3::Y).y < bound).count() as u8;
        let spin = [0.01, 2.0, 5.0].iter().filter(|&&bound| before.angular_velocity.length() > bound).count() as u8;
        let is_level = tilt == 0 && before.velocity.y == 0.0;
        Group {
            field,
            present: std::array::from_fn(|axis| self.freedom.allows(axis)),
            quiet: [is_level, false, is_level],
            geometry: [4 * tilt + spin; 3],
            leads,
            direction,
        }
    }

    /// Returns the rotation from the predicted orientation to the real one.
    fn angles(&mut self, codes: &mut Codes) -> Vec3 {
        let grid = self.grid;
        let predicted = grid.angles(self.expected.orientation, self.freedom);
        let old = grid.angles(self.before.placement.orientation, self.freedom);
        let difference =
            |a: [i32; 3], b: [i32; 3]| [0, 1, 2].map(|axis| grid.wrap(i64::from(a[axis]) - i64::from(b[axis])));
        // Near a pole, yaw and roll turn about the same axis and so trade against each other.
        let lift = (self.expected.orientation * Vec3::NEG_Z).y;
        let leads = [vector(predicted), vector(difference(predicted, old)), Vec3::splat(lift * lift * 10.0)];
        let group = self.angular(field::ANGLES, leads, Vec3::new(0.0, 1.0, lift / 2.0));
        let coded = self.group(&group, difference(codes.angles, predicted).map(i64::from));
        codes.angles = [0, 1, 2].map(|axis| grid.wrap(coded[axis].wrapping_add(predicted[axis].into())));
        self.orientation = grid.orientation(codes.angles);
        rotation_between(self.expected.orientation, self.orientation)
    }

    fn spin(&mut self, codes: &mut Codes, turn_residual: Vec3) {
        let to_frame = self.grid.spin_frame(codes.angles, self.freedom, || self.orientation).conjugate();
        let [predicted, old, extra] =
            [self.expected.angular_velocity, self.before.placement.angular_velocity, turn_residual / self.elapsed]
                .map(|spin| to_frame * spin / self.grid.spin);
        let group = self.angular(field::SPIN, [predicted, extra, old - predicted], predicted.normalize_or_zero());
        self.rates(&group, &mut codes.spin, predicted + extra * 0.7);
    }

    /// Returns the velocity's residual in m/s.
    fn velocity(&mut self, codes: &mut Codes, turn_residual: Vec3) -> Vec3 {
        let (step, expected) = (self.grid.velocity, self.expected.velocity);
        let change = expected - self.before.placement.velocity;
        let group = self.linear(
            field::VELOCITY,
            codes,
            [expected, turn_residual.cross(expected), change].map(|lead| lead / step),
        );
        self.rates(&group, &mut codes.velocity, expected / step);
        vector(codes.velocity) * step - expected
    }

    fn position(&mut self, codes: &mut Codes, velocity_residual: Vec3) {
        let step = self.grid.position;
        // A change of velocity has acted for a part of the time since the baseline, and a large one only briefly,
        // or the update would have been sent sooner.
        let shift = velocity_residual * (self.elapsed * 0.35).min(0.1)
            / (1.0 + velocity_residual.length() * 0.02 / step).sqrt();
        let exact = (self.expected.position + shift.as_dvec3()) / f64::from(step);
        let predicted = exact.to_array().map(|steps| steps.round() as i64);
        let fraction = (exact - exact.round()).as_vec3() * 8.0;
        let back = ((self.before.placement.position / f64::from(step)).round() - exact.round()).as_vec3();
        let mut group = self.linear(field::POSITION, codes, [fraction, velocity_residual / self.grid.velocity, back]);
        group.direction = velocity_residual.normalize_or_zero();
        let coded = self.group(&group, [0, 1, 2].map(|axis| codes.position[axis].wrapping_sub(predicted[axis])));
        codes.position = [0, 1, 2].map(|axis| predicted[axis].wrapping_add(coded[axis]));
    }

    fn acceleration(&mut self, codes: &mut Codes, velocity_residual: Vec3, is_steady: bool) {
        let (step, velocity) = (self.grid.acceleration, vector(codes.velocity) * self.grid.velocity);
        let mean = (velocity - self.before.placement.velocity) / self.elapsed;
        let leads = [self.before.acceleration, velocity_residual / self.elapsed, mean].map(|lead| lead / step);
        let group = self.linear(field::ACCELERATION, codes, leads);
        self.rates(&group, &mut codes.acceleration, if is_steady { mean / step } else { mean * 0.7 / step });
    }

    fn trend(&mut self, codes: &mut Codes, velocity_residual: Vec3) {
        let (step, before) = (self.grid.trend, &self.before);
        let travelled = (self.grid.point(codes.position) - before.placement.position).as_vec3() / self.elapsed;
        let weight = share(self.elapsed, self.elapsed / 2.0 + self.kind_codec.tuning.windows.trend);
        let average = (before.placement.velocity - before.trend).lerp(travelled, weight);
        let predicted = (vector(codes.velocity) * self.grid.velocity - average) / step;
        let leads = [(predicted - predicted.round()) * 8.0, velocity_residual / step, predicted];
        let group = self.linear(field::TREND, codes, leads);
        self.rates(&group, &mut codes.trend, predicted);
    }
}
