//! A block of soft matter: particles on springs, which hands push aside.

use glam::Vec3;

/// The block, in front of a standing player: its lowest corner and its size, in metres.
const CORNER: Vec3 = Vec3::new(-0.45, 1.05, -0.6);
const SIZE: Vec3 = Vec3::new(0.9, 0.3, 0.35);
/// Metres. A particle this close to one of a hand's is touched, and pushed out to this distance.
const CONTACT_RADIUS: f32 = 0.006;
/// The grid of hand particles covers the block and this many metres around it.
const MARGIN: f32 = 0.2;
/// At least twice the reach, so that a hand particle reaches into at most eight cells.
const CELL: f32 = 0.016;
/// Radians a second of the critically damped spring that pulls a particle home.
const SPRING: f32 = 14.0;
/// Metres from home, and metres a second, under which a particle goes back to sleep.
const SLEEP_THRESHOLDS: [f32; 2] = [5e-4, 0.02];
const NONE: u32 = u32::MAX;

/// One simulated particle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// Metres.
    pub position: [f32; 3],
    /// A hand pushed it in the last step.
    pub touched: bool,
    /// It is away from its place of rest.
    pub awake: bool,
    home: Vec3,
    velocity: Vec3,
}

/// The server's simulation.
#[derive(Clone, Debug)]
pub struct Particles {
    particles: Vec<Particle>,
    cells: [usize; 3],
    /// For each grid cell, the index of the first entry in its linked list.
    heads: Vec<u32>,
    /// A hand particle, and the next entry in the same cell.
    entries: Vec<(Vec3, u32)>,
}

impl Particles {
    /// This many particles, spread evenly through the block.
    pub fn new(count: usize) -> Self {
        // Roberts's sequence fills a box evenly with any number of points: these are 1/g, 1/g², 1/g³ for g⁴ = g + 1.
        const STEPS: [f64; 3] = [0.819_172_513_396_164, 0.671_043_606_703_789, 0.549_700_477_901_970];
        let particle = |index: usize| {
            let home = CORNER + SIZE * Vec3::from(STEPS.map(|step| (0.5 + step * index as f64).fract() as f32));
            Particle { position: home.into(), touched: false, awake: false, home, velocity: Vec3::ZERO }
        };
        let cells = ((SIZE + 2.0 * MARGIN) / CELL).ceil().to_array().map(|cells| cells as usize);
        let heads = vec![NONE; cells.iter().product()];
        Self { particles: (0..count).map(particle).collect(), cells, heads, entries: Vec::new() }
    }

    /// Every particle, in a fixed order.
    pub fn all(&self) -> &[Particle] {
        &self.particles
    }

    /// Advances by `seconds`, with the hands' particles at `hand_particles`.
    pub fn step(&mut self, seconds: f32, hand_particles: &[[f32; 3]]) {
        self.heads.fill(NONE);
        self.entries.clear();
        for &hand_particle in hand_particles {
            let first_entry = self.entries.len() as u32;
            for corner in 0..8 {
                let towards =
                    Vec3::from([1, 2, 4].map(|axis| if corner & axis == 0 { -CONTACT_RADIUS } else { CONTACT_RADIUS }));
                let is_new = |&cell: &usize| !(first_entry..NONE).contains(&self.heads[cell]);
                if let Some(cell) = cell(self.cells, Vec3::from(hand_particle) + towards).filter(is_new) {
                    self.entries.push((hand_particle.into(), self.heads[cell]));
                    self.heads[cell] = self.entries.len() as u32 - 1;
                }
            }
        }
        for particle in &mut self.particles {
            let mut position = Vec3::from(particle.position);
            if particle.awake {
                // Implicit Euler, which is stable at any step.
                let (offset, rate) = (position - particle.home, SPRING * seconds);
                particle.velocity = (particle.velocity - offset * (SPRING * rate)) / ((1.0 + rate) * (1.0 + rate));
                position += particle.velocity * seconds;
                particle.awake =
                    offset.length() > SLEEP_THRESHOLDS[0] || particle.velocity.length() > SLEEP_THRESHOLDS[1];
                if !particle.awake {
                    (position, particle.velocity) = (particle.home, Vec3::ZERO);
                }
            }
            let mut nearest = (CONTACT_RADIUS * CONTACT_RADIUS, None);
            let mut entry = cell(self.cells, position).map_or(NONE, |cell| self.heads[cell]);
            while let Some(&(hand_particle, next)) = self.entries.get(entry as usize) {
                if hand_particle.distance_squared(position) < nearest.0 {
                    nearest = (hand_particle.distance_squared(position), Some(hand_particle));
                }
                entry = next;
            }
            particle.touched = nearest.1.is_some();
            if let Some(hand_particle) = nearest.1 {
                let pushed = hand_particle + (position - hand_particle).normalize_or(Vec3::Y) * CONTACT_RADIUS;
                particle.velocity += (pushed - position) / seconds.max(1e-3);
                (position, particle.awake) = (pushed, true);
            }
            particle.position = position.into();
        }
    }
}

fn cell(cells: [usize; 3], position: Vec3) -> Option<usize> {
    let place = (position - CORNER + MARGIN) * (1.0 / CELL);
    let [x, y, z] = place.to_array().map(|axis| axis as usize);
    let inside = place.cmpge(Vec3::ZERO).all() && x < cells[0] && y < cells[1] && z < cells[2];
    inside.then(|| (x * cells[1] + y) * cells[2] + z)
}
