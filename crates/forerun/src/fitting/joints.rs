//! Samples of joints as a sender would take them, and what the networks would be asked about each.

use crate::config::table;
use crate::profile::Profile;
use crate::protocol::joints::coding::{Counter, JointCoder};
pub use crate::protocol::joints::curve::{
    CURVE_INPUTS, CURVE_OUTPUTS, CurveQuestion, JointCurve, START, WINDOW, Window, weights,
};
pub use crate::protocol::joints::model::{JointModel, JointNetwork};
pub use crate::protocol::joints::odds::{ODDS_INPUTS, Question};
use crate::protocol::joints::quantiser::{Fineness, Quantiser};
pub use crate::protocol::joints::sample::JointSample;
use crate::protocol::joints::sightings::{JointState, Sightings};
use crate::protocol::wire::coder::Coder;
use crate::seams::predict::lookahead::Lookahead;
use crate::values::{Rig, State, Time};

/// Takes one rig's frames, and gives samples of them.
#[derive(Debug)]
pub struct Sampler {
    sightings: Sightings,
    quantiser: Quantiser,
    lookahead: Option<Box<dyn Lookahead>>,
    states: Vec<Option<JointState>>,
    tolerances: [f32; 2],
    latest: JointSample,
}

impl Sampler {
    /// With a `profile`, it can guess ahead.
    pub fn new(joints: usize, tolerances: [f32; 2], profile: Option<&Profile>) -> Self {
        Self {
            sightings: Sightings::new(joints),
            quantiser: Quantiser::new(joints),
            lookahead: profile.and_then(|profile| table::lookahead(Some(profile), joints)),
            states: vec![None; joints],
            tolerances,
            latest: JointSample::empty(joints),
        }
    }

    /// Connects the joints as those of a rig of as many are.
    pub fn connect(&mut self, rig: &Rig) {
        self.quantiser.connect(rig.joints());
    }

    /// Takes a frame of valid states.
    pub fn observe<'a>(&mut self, time: Time, frame: impl Iterator<Item = (usize, &'a State)>) {
        self.states.fill(None);
        for (joint, state) in frame {
            self.states[joint] = Some(state.into());
            self.lookahead.iter_mut().for_each(|lookahead| lookahead.observe(time, joint, state));
        }
        self.sightings.observe(time, &self.states);
        self.quantiser.measure(&self.states, &|joint| self.sightings.is_known(joint), self.tolerances[0]);
    }

    /// The sample of a time near the newest frame's, or if it can guess ahead, of a later one.
    pub fn sample(&mut self, time_ms: i64) -> JointSample {
        let (time, newest) = (Time::from_millis(time_ms), self.sightings.newest.unwrap_or_default());
        let mut sample = JointSample { time, is_guess: self.lookahead.is_some(), ..self.latest.clone() };
        self.sightings.at(if sample.is_guess { newest } else { time }, &mut self.states);
        if let Some(lookahead) = &mut self.lookahead {
            JointState::guess(&mut self.states, &mut **lookahead, newest, time);
        }
        let fineness = Fineness::within(self.tolerances[0], self.tolerances[1]);
        self.quantiser.quantise(&self.states, fineness, &self.latest.joints, &mut sample.joints);
        sample.is_still = sample.joints == self.latest.joints;
        self.latest.copy_from(&sample);
        sample
    }
}

impl JointSample {
    /// Calls `visit` with each question that coding it against `history` asks. Returns the bits that the built-in odds
    /// take.
    pub fn ask(&self, history: &[&Self], visit: &mut dyn FnMut(&Question<'_>)) -> usize {
        let mut counter = Counter::default();
        _ = JointCoder::default().code(&mut counter, &mut self.clone(), history, &mut |question, _| visit(question));
        counter.position()
    }
}
