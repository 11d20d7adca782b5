//! A trace resampled as in the paper: at each step, every entity's position and each avatar's next move.

use std::collections::BTreeMap;

use forerun::Time;
use forerun::fitting::avatars::{Avatar, PredictionStep, heading_of, turn_between};
use forerun::fitting::{Tracker, Windows};
use forerun::predict::Memory;
use forerun_lab::truth_at;
use forerun_trace::{Trace, Track};
use glam::{DVec3, Vec2, Vec3Swizzles};

/// Seconds. An entity counts as present for this long after its last row, and no move spans a longer gap between rows.
const MAX_GAP_S: f64 = 2.0;
/// The steps to choose from, in seconds. The longest is the paper's.
const STEPS: [f32; 8] = [0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0];
/// How often dead reckoning held in the paper's data.
const PAPERS_HOLD_SHARE: f64 = 0.58;

/// What one avatar did in one step.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// The index of its track.
    pub track: u32,
    /// Where it was, with its height.
    pub position: DVec3,
    /// What was known at the start.
    pub avatar: Avatar,
    /// The displacement over the step, in metres. It is the only field that comes from the time being predicted.
    pub moved: Vec2,
}

impl Move {
    /// The error of a prediction at constant `velocity`: the vector from the predicted position to the true one.
    pub fn miss(&self, velocity: Vec2, step: PredictionStep) -> Vec2 {
        self.moved - velocity * step.seconds
    }

    /// Whether dead reckoning held.
    pub fn holds(&self, step: PredictionStep) -> bool {
        self.miss(self.avatar.velocity, step).length() <= step.tolerance
    }

    /// The cosine and sine of the turn from the avatar's reference direction, or `None` if it stayed where it was.
    pub fn turn(&self, step: PredictionStep) -> Option<Vec2> {
        heading_of(self.moved / step.seconds).map(|heading| turn_between(self.avatar.reference_direction(), heading))
    }
}

/// The world at the start of one step.
#[derive(Clone, Debug, Default)]
pub struct StepFrame {
    /// Every entity's track index, and its newest position at or before that time.
    pub present: Vec<(u32, DVec3)>,
    /// Each move starts at its avatar's first row at or after that time. So `present` never holds a position from that
    /// avatar's future.
    pub moves: Vec<Move>,
}

/// One trace, cut into steps.
#[derive(Clone, Debug)]
pub struct SteppedTrace {
    /// The kind of each track.
    pub kinds: Vec<String>,
    /// In order. Steps with nobody in them are left out.
    pub frames: Vec<StepFrame>,
}

impl SteppedTrace {
    /// Entities of `kind` are the avatars to predict. All entities are their neighbours.
    pub fn new(trace: &Trace, kind: &str, step: PredictionStep, windows: &Windows) -> Self {
        let clock = StepClock::new(trace, step);
        let mut frames: BTreeMap<i64, StepFrame> = BTreeMap::new();
        for (index, track) in (0..).zip(&trace.tracks).filter(|(_, track)| track.point.is_empty()) {
            for (row_index, row) in track.rows.iter().enumerate() {
                let gone = Time::from_secs(row.time.as_secs() + MAX_GAP_S);
                let replaced = track.rows.get(row_index + 1).map_or(gone, |next| next.time.min(gone));
                for frame in clock.frame_from(row.time)..clock.frame_from(replaced) {
                    frames.entry(frame).or_default().present.push((index, row.state.position.into()));
                }
            }
            if track.kind == kind {
                for (frame, next) in moves(index, track, &clock, windows) {
                    frames.entry(frame).or_default().moves.push(next);
                }
            }
        }
        let kinds = trace.tracks.iter().map(|track| track.kind.clone()).collect();
        Self { kinds, frames: frames.into_values().collect() }
    }

    /// Every move, in order of time.
    pub fn moves(&self) -> impl Iterator<Item = &Move> {
        self.frames.iter().flat_map(|frame| &frame.moves)
    }
}

/// Keeps at most `most` moves in all, evenly spaced.
pub(super) fn subsample(recordings: &mut [SteppedTrace], most: usize) {
    let count = recordings.iter().flat_map(SteppedTrace::moves).count();
    let mut kept = super::examples::evenly_spaced(count, most).peekable();
    let mut indices = 0..;
    for frame in recordings.iter_mut().flat_map(|recording| &mut recording.frames) {
        frame.moves.retain(|_| indices.next().is_some_and(|index| kept.next_if_eq(&index).is_some()));
        frame.moves.shrink_to_fit();
    }
}

/// The shortest step, no shorter than the rows are apart, over which dead reckoning fails a moving avatar as often
/// as it did in the paper.
pub(super) fn choose_step(traces: &[Trace], kind: &str, tolerance: f32, windows: &Windows) -> PredictionStep {
    let tracks = traces.iter().flat_map(|trace| avatars(trace, kind));
    let gaps = tracks.flat_map(|track| track.rows.windows(2)).map(|pair| pair[1].time.secs_since(pair[0].time));
    let (total, count) = gaps.filter(|&gap| gap <= MAX_GAP_S).fold((0.0, 1e-9), |sum, gap| (sum.0 + gap, sum.1 + 1.0));
    let is_hard_enough = |&step: &PredictionStep| {
        let (mut moving, mut holding) = (0.0, 0.0);
        for trace in traces {
            let clock = StepClock::new(trace, step);
            let all = avatars(trace, kind).flat_map(|track| moves(0, track, &clock, windows));
            for (_, next) in all.filter(|(_, next)| heading_of(next.avatar.velocity).is_some()) {
                moving += 1.0;
                holding += f64::from(next.holds(step));
            }
        }
        holding <= PAPERS_HOLD_SHARE * moving
    };
    let steps = STEPS.into_iter().filter(|&seconds| f64::from(seconds) >= 0.9 * total / count);
    let longest = PredictionStep { seconds: STEPS[STEPS.len() - 1], tolerance };
    steps.map(|seconds| PredictionStep { seconds, tolerance }).find(is_hard_enough).unwrap_or(longest)
}

fn avatars<'a>(trace: &'a Trace, kind: &'a str) -> impl Iterator<Item = &'a Track> {
    trace.tracks.iter().filter(move |track| track.kind == kind && track.point.is_empty())
}

/// Numbers the steps from a trace's first row.
struct StepClock {
    start: i64,
    step: PredictionStep,
}

impl StepClock {
    fn new(trace: &Trace, step: PredictionStep) -> Self {
        let start = trace.span().map_or(0, |(first, _)| first.as_micros());
        Self { start, step }
    }

    /// The last frame at or before this time.
    fn frame_of(&self, time: Time) -> i64 {
        (time.as_micros() - self.start) / self.step.micros()
    }

    /// The first frame at or after this time.
    fn frame_from(&self, time: Time) -> i64 {
        (time.as_micros() - self.start + self.step.micros() - 1) / self.step.micros()
    }
}

/// The move from the track's first row in each frame, unless it ends in a gap or passes a teleport.
fn moves(index: u32, track: &Track, clock: &StepClock, windows: &Windows) -> Vec<(i64, Move)> {
    let (mut moves, mut last_frame, mut tracker) = (Vec::new(), None, Tracker::default());
    for rows in track.stretches_within(MAX_GAP_S) {
        let mut memory = Memory::default();
        tracker.reset();
        for (now, row) in rows.iter().enumerate() {
            tracker.observe(row.time, &row.state, windows);
            let avatar = Avatar::observe(tracker.motion(), clock.step, &mut memory);
            let frame = clock.frame_of(row.time);
            // A first row has no last move, and may have no velocity.
            if now == 0 || last_frame.replace(frame) == Some(frame) {
                continue;
            }
            let end = Time::from_micros(row.time.as_micros() + clock.step.micros());
            if rows[rows.len() - 1].time < end {
                break;
            }
            let position = DVec3::from(row.state.position);
            let moved = (truth_at(rows, end).0 - position).xz().as_vec2();
            moves.push((frame, Move { track: index, position, avatar, moved }));
        }
    }
    moves
}
