//! Steps 2 to 5 of the paper's loop: record, forecast, simulate, send.

use forerun::Time;
use forerun::forecast::{ForecastError, Forecaster, InputError, InputReceiver};
use forerun_worlds::hands::{JOINTS, POINTS, Particle, Particles, fill};

use super::datagrams::{self, Record, RecordKind};

/// The longest simulation step, in seconds. After a longer stall the extra time is dropped, so that particles do not
/// jump.
const MAX_STEP_S: f64 = 0.05;

#[derive(Debug)]
struct User {
    input: InputReceiver,
    /// Each hand's joints at the last step, if all of them were tracked.
    hands: [Option<[[f32; 3]; JOINTS]>; 2],
}

/// One simulation, shared by any number of users. Each user's hands are forecast by that user's round trip. It does no
/// I/O.
#[derive(Debug)]
pub struct Server {
    particles: Particles,
    users: Vec<User>,
    hand_particles: Vec<[f32; 3]>,
    steps: u32,
    stepped: Option<Time>,
    /// How many particles are sent even while they sleep.
    pub(super) always_sent: usize,
}

impl Server {
    /// A simulation of this many particles, with no users.
    pub fn new(particles: usize) -> Self {
        let particles = Particles::new(particles);
        Self { particles, users: Vec::new(), hand_particles: Vec::new(), steps: 0, stepped: None, always_sent: 0 }
    }

    /// Adds a user, and gives their number.
    ///
    /// # Errors
    /// If the forecaster is not for the 50 points of two hands.
    pub fn join(&mut self, forecaster: Forecaster) -> Result<usize, ForecastError> {
        if forecaster.points() != POINTS {
            return Err(ForecastError::UnknownPoint(forecaster.points().min(POINTS)));
        }
        self.users.push(User { input: InputReceiver::new(forecaster), hands: [None; 2] });
        Ok(self.users.len() - 1)
    }

    /// The receiver of a user's input, which knows their round trip.
    pub fn input(&self, user: usize) -> &InputReceiver {
        &self.users[user].input
    }

    /// Records the samples in a user's packet.
    ///
    /// # Errors
    /// If the packet is not that user's tracked input.
    pub fn receive(&mut self, now: Time, user: usize, packet: &[u8]) -> Result<(), InputError> {
        self.users[user].input.receive(now, packet)
    }

    /// Forecasts every hand, fills it out with particles, and pushes the simulation with them.
    pub fn step(&mut self, now: Time) {
        self.hand_particles.clear();
        for User { input, hands } in &mut self.users {
            for (hand, forecasts) in hands.iter_mut().zip(input.forecast(now).as_chunks::<JOINTS>().0) {
                let joints =
                    forecasts.map(|joint| Some(joint.filter(|joint| !joint.lost)?.position.map(|axis| axis as f32)));
                *hand = joints.iter().all(Option::is_some).then(|| joints.map(Option::unwrap_or_default));
                hand.iter().for_each(|joints| fill(joints, &mut self.hand_particles));
            }
        }
        let seconds = self.stepped.replace(now).map_or(0.0, |then| now.secs_since(then).clamp(0.0, MAX_STEP_S));
        self.particles.step(seconds as f32, &self.hand_particles);
        self.steps += 1;
    }

    /// Gives `send` the datagrams of the last step for one user: their hands, and the particles that are not at rest.
    pub fn send_result(&self, user: usize, send: impl FnMut(&[u8])) {
        let User { input, hands } = &self.users[user];
        let joint = |index: usize| {
            Some(Record { kind: RecordKind::Joint, index, position: hands[index / JOINTS]?[index % JOINTS] })
        };
        let particle = |(index, particle): (usize, &Particle)| {
            let kind = if particle.touched { RecordKind::TouchedParticle } else { RecordKind::Particle };
            (particle.awake || index < self.always_sent).then_some(Record { kind, index, position: particle.position })
        };
        let records = (0..POINTS).filter_map(joint).chain(self.particles.all().iter().enumerate().filter_map(particle));
        datagrams::write(self.steps, input.echo(self.stepped.unwrap_or_default()), records, send);
    }
}
