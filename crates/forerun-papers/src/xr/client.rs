//! Steps 1 and 6 of the paper's loop: a client that sends its hands, draws what comes back, and simulates nothing.

use forerun::forecast::{ForecastError, InputSender};
use forerun::{State, Time};
use forerun_lab::forecast::Tally;
use forerun_worlds::hands::{JOINTS, POINTS, fill};
use glam::Vec3;

use super::datagrams::{self, RecordKind};
use super::networks::mean_distance_to_nearest;

/// Metres. A touched particle is always this near the hand that touched it.
const TOUCH_DISTANCE_M: f32 = 0.01;

/// How far the server's result is from the client's live hands, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The mean distance of the server's joints from the live ones.
    pub hands: Option<f64>,
    /// For each touched particle, take the part of the hand that touched it on the server. This is the mean distance
    /// from the particle to where that part is now.
    pub touched: Option<f64>,
    /// The mean distance from each touched particle to the nearest part of the live hands. This understates lag: a
    /// particle that a lagging hand leaves inside the live hand counts as near.
    pub touched_nearest: Option<f64>,
}

/// A thin client. It does no I/O.
#[derive(Debug)]
pub struct Client {
    input: InputSender,
    packet: Vec<u8>,
    live: [[f32; 3]; POINTS],
    /// The newest step of the server's that any datagram has come from. The fields below hold what has arrived of it.
    step: u32,
    joints: [Option<[f32; 3]>; POINTS],
    moved: Vec<(usize, [f32; 3], bool)>,
}

impl Client {
    /// A client that has seen nothing yet.
    ///
    /// # Errors
    /// Only if the runtime cannot send 50 points.
    pub fn new() -> Result<Self, ForecastError> {
        let input = InputSender::new(POINTS)?;
        Ok(Self {
            input,
            packet: Vec::new(),
            live: [[0.0; 3]; POINTS],
            step: 0,
            joints: [None; POINTS],
            moved: Vec::new(),
        })
    }

    /// Takes a frame from the tracker, and gives the packet to send.
    ///
    /// # Errors
    /// If a pose is bad or the frame is out of order.
    pub fn track(&mut self, now: Time, joints: &[State; POINTS]) -> Result<&[u8], ForecastError> {
        self.input.observe(now, joints.iter().enumerate())?;
        self.live = joints.map(|joint| joint.position.map(|axis| axis as f32));
        self.input.write_packet(now, &mut self.packet);
        Ok(&self.packet)
    }

    /// Takes a datagram of the server's, at the time of the frame that will show it. Old and damaged ones are ignored.
    pub fn receive(&mut self, now: Time, datagram: &[u8]) {
        let Some((step, echo, records)) = datagrams::read(datagram).filter(|(step, ..)| *step >= self.step) else {
            return;
        };
        if step > self.step {
            (self.step, self.joints) = (step, [None; POINTS]);
            self.moved.clear();
            self.input.receive_echo(now, echo);
        }
        for record in records {
            match record.kind {
                RecordKind::Joint if record.index < POINTS => self.joints[record.index] = Some(record.position),
                RecordKind::Joint => {}
                kind => self.moved.push((record.index, record.position, kind == RecordKind::TouchedParticle)),
            }
        }
    }

    /// The index and position of each particle that is away from rest, and whether a hand is touching it.
    pub fn particles(&self) -> &[(usize, [f32; 3], bool)] {
        &self.moved
    }

    /// The particles of the hands to draw: the client's own if `live`, else those that the server simulated with.
    pub fn hands(&self, live: bool) -> Vec<[f32; 3]> {
        let (joints, mut particles) = (if live { self.live.map(Some) } else { self.joints }, Vec::new());
        for hand in joints.as_chunks::<JOINTS>().0.iter().filter(|hand| hand.iter().all(Option::is_some)) {
            fill(&hand.map(Option::unwrap_or_default), &mut particles);
        }
        particles
    }

    /// Compares the newest result with the newest frame from the tracker.
    pub fn mismatch(&self) -> Mismatch {
        let apart =
            |(shown, live): (&Option<[f32; 3]>, [f32; 3])| Some(f64::from(Vec3::from((*shown)?).distance(live.into())));
        let touched = self.moved.iter().filter(|(.., touched)| *touched).map(|&(_, position, _)| Vec3::from(position));
        let (shown, live, mut from_toucher) = (self.hands(false), self.hands(true), Tally::default());
        for particle in touched.clone().filter(|_| shown.len() == live.len()) {
            let toucher =
                shown.iter().zip(&live).min_by_key(|(shown, _)| particle.distance_squared((**shown).into()).to_bits());
            // With none of this user's particles near, it was another user who touched it.
            if let Some((_, live)) = toucher.filter(|(shown, _)| particle.distance((**shown).into()) < TOUCH_DISTANCE_M)
            {
                from_toucher.add(particle.distance((*live).into()).into());
            }
        }
        Mismatch {
            hands: self.joints.iter().zip(self.live).map(apart).sum::<Option<f64>>().map(|sum| sum / POINTS as f64),
            touched: (from_toucher.count() > 0).then(|| from_toucher.mean()),
            touched_nearest: mean_distance_to_nearest(touched, &live),
        }
    }
}
