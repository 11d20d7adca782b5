//! The whole loop in virtual time, with each user on a link and a clock of their own.

use std::sync::Arc;
use std::time::Duration;

use forerun::Time;
use forerun::fitting::forecast::ForecastModel;
use forerun::forecast::{ForecastError, Method};
use forerun_compare::Table;
use forerun_lab::forecast::{Tally, forecaster};
use forerun_lab::{Channel, Link};
use forerun_worlds::hands::{POINTS, Player};

use super::{Client, Server};

/// Milliseconds between a client's frames, as in the paper, and between the server's steps.
const FRAME_MS: i64 = 11;
const STEP_MS: i64 = 8;
/// Metres of tracker noise on each axis.
const NOISE: f32 = 3e-4;
/// Seconds that are not scored, in which the round trip is first measured.
const WARM_UP_S: f64 = 1.0;

/// The settings of a run.
#[derive(Clone, Debug)]
pub struct Session {
    /// One for each user.
    pub links: Vec<Link>,
    /// The forecaster's method, if not its default.
    pub method: Option<Method>,
    /// The forecaster's model.
    pub model: Option<Arc<ForecastModel>>,
    /// The size of the simulation.
    pub particles: usize,
    /// How long the users play.
    pub duration: Duration,
    /// Decides the motion and the noise.
    pub seed: u64,
}

/// What one user saw.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The round trip to the client's screen, as the server measured it.
    pub round_trip: Option<Duration>,
    /// [`Mismatch::hands`](super::Mismatch::hands) at each frame.
    pub hands: Tally,
    /// [`Mismatch::touched`](super::Mismatch::touched) at each frame.
    pub touched: Tally,
    /// [`Mismatch::touched_nearest`](super::Mismatch::touched_nearest) at each frame, whichever user touched them.
    pub touched_nearest: Tally,
    /// The bytes in each packet of input.
    pub packet_bytes: Tally,
}

struct User {
    player: Player,
    client: Client,
    up: Channel,
    down: Channel,
    outcome: Outcome,
}

impl User {
    /// Draws a frame and sends the hands, on a clock that is `offset` ahead of the server's.
    fn frame(&mut self, now: Time, offset: Duration) -> Result<(), ForecastError> {
        while let Some(datagram) = self.down.receive(now) {
            self.client.receive(now + offset, &datagram);
        }
        let packet = self.client.track(now + offset, &self.player.track(now.as_secs(), false))?;
        self.outcome.packet_bytes.add(packet.len() as f64);
        self.up.send(now, packet);
        if now.as_secs() >= WARM_UP_S {
            let mismatch = self.client.mismatch();
            mismatch.hands.into_iter().for_each(|metres| self.outcome.hands.add(metres));
            mismatch.touched.into_iter().for_each(|metres| self.outcome.touched.add(metres));
            mismatch.touched_nearest.into_iter().for_each(|metres| self.outcome.touched_nearest.add(metres));
        }
        Ok(())
    }
}

impl Session {
    /// The paper's scale: 20,000 particles, for five seconds, with the default forecaster.
    pub fn new(links: &[Link]) -> Self {
        let (links, duration) = (links.to_vec(), Duration::from_secs(5));
        Self { links, method: None, model: None, particles: 20_000, duration, seed: 1 }
    }

    /// Runs it, and gives each user's outcome.
    ///
    /// # Errors
    /// If the forecaster refuses the method.
    pub fn run(&self) -> Result<Vec<Outcome>, ForecastError> {
        let (mut server, mut users) = (Server::new(self.particles), Vec::new());
        for (index, &link) in (0..).zip(&self.links) {
            server.join(forecaster(POINTS, self.model.as_ref(), self.method)?)?;
            let (player, client) =
                (Player::new(self.duration.as_secs_f64(), NOISE, self.seed.wrapping_add(index)), Client::new()?);
            let [up, down] = [0, 1].map(|direction| Channel::new(link, 2 * index + direction));
            users.push(User { player, client, up, down, outcome: Outcome::default() });
        }
        for millis in 0..self.duration.as_millis() as i64 {
            let now = Time::from_millis(millis);
            for (index, user) in users.iter_mut().enumerate() {
                if millis % FRAME_MS == index as i64 % FRAME_MS {
                    user.frame(now, Duration::from_secs(86_400 * (index as u64 + 1)))?;
                }
                while let Some(packet) = user.up.receive(now) {
                    // Only a packet that is over a second late is refused here, and a server drops those.
                    let _ = server.receive(now, index, &packet);
                }
            }
            if millis % STEP_MS == 0 {
                server.step(now);
                for (index, user) in users.iter_mut().enumerate() {
                    server.send_result(index, |datagram| _ = user.down.send(now, datagram));
                }
            }
        }
        let outcome =
            |(index, user): (usize, &User)| Outcome { round_trip: server.input(index).round_trip(), ..user.outcome };
        Ok(users.iter().enumerate().map(outcome).collect())
    }
}

pub(super) fn table(seed: u64) -> Result<Table, ForecastError> {
    let headings = [
        "one way (ms)",
        "round trip (ms)",
        "hands (mm)",
        "held",
        "touched (mm)",
        "held",
        "to the nearest (mm)",
        "held",
        "input (bytes)",
    ];
    let mut table = Table::new("The whole loop: distance from the live hands", &headings);
    for millis in [5, 20, 40] {
        let link = Link::new(Duration::from_millis(millis), Duration::from_millis(2), 0.02).with_seed(seed);
        let run = |method| Ok(Session { method, seed, ..Session::new(&[link]) }.run()?[0]);
        let (forecast, held): (Outcome, Outcome) = (run(None)?, run(Some(Method::Hold))?);
        let distances = [
            forecast.hands,
            held.hands,
            forecast.touched,
            held.touched,
            forecast.touched_nearest,
            held.touched_nearest,
        ]
        .map(|tally| (tally.mean() * 1e3).into());
        let first = [(millis as usize).into(), forecast.round_trip.map(|time| time.as_secs_f64() * 1e3).into()];
        table.rows.push(first.into_iter().chain(distances).chain([forecast.packet_bytes.mean().into()]).collect());
    }
    table.notes = vec![
        "Virtual time, 20,000 particles, two simulated hands of 1,296 particles, no profile, ±2 ms of jitter, 2% loss.".into(),
        "Held: with no prediction. The round trip is as the server measured it.".into(),
"Touched: particles, from the part of the hand that touched them, or from its nearest part. They rest 6 mm off.".into(),
    ];
    Ok(table)
}
