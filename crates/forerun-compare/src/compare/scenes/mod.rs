//! What the report shows of the motion itself: the worst moments, clips to play, and where updates are spent.

mod clip;
mod map;
mod plane;

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use forerun::{State, Time};
use forerun_lab::{FRAME_RATE, Miss, misses, truth_at};
use forerun_trace::{Row, Trace, Track};
use rayon::prelude::*;

pub(crate) use self::clip::Clip;
pub(crate) use self::map::UpdateMap;
use self::plane::Plane;
use super::evaluator::{Evaluator, RunOutput};
use super::units::millis;
use super::{CompareError, Comparison, Trial, sample};
use crate::peers::Peer;

const WORST_MOMENTS: usize = 5;
/// Two large errors count as one if they are closer together than this, in seconds.
const PEAK_SPACING_S: f64 = 2.0;
/// A packet that was lost up to this long before an error may have caused it.
const LOSS_WINDOW: Duration = Duration::from_millis(300);
const MAX_NAME_CHARS: usize = 60;
const KINK_PERCENTS: [f64; 9] = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0];
/// So many of the featured methods are shown until the reader chooses others.
pub(crate) const FEATURED_FIRST: usize = 3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Scenes {
    /// The recommended setting, then the methods that can be shown beside it. Each clip, and `kinks`, holds the truth first
    /// and then these, in this order.
    pub featured: Vec<Trial>,
    pub moments: Vec<WorstMoment>,
    /// A clip of typical play, then one for each of the worst moments.
    pub clips: Vec<Clip>,
    pub map: UpdateMap,
    /// For the truth and each featured method: percentages of frames, each with the kink in metres that so many reach.
    /// A kink is the change in an entity's step from one frame to the next.
    pub kinks: Vec<Vec<[f64; 2]>>,
}

/// One of the recommended setting's largest errors.
#[derive(Clone, Debug)]
pub(crate) struct WorstMoment {
    pub trace: String,
    pub entity: String,
    pub miss: Miss,
    pub packets_lost: usize,
    piece: usize,
}

/// Builds the scenes. `evaluator` holds pieces that were cut from `traces`, and `names` has a name for each trace.
pub(super) fn build(
    comparison: &Comparison,
    evaluator: &Evaluator,
    traces: &[Trace],
    names: &[String],
) -> Result<Scenes, CompareError> {
    let featured = featured(comparison);
    let pieces = evaluator.traces;
    let ours: Vec<RunOutput> =
        pieces.par_iter().map(|piece| evaluator.play(&featured[0].setting, piece)).collect::<Result<_, _>>()?;
    let mut moments = worst_moments(pieces, &ours);
    for moment in &mut moments {
        let source = source_of(&pieces[moment.piece].tracks[moment.miss.track], traces);
        moment.trace = source.and_then(|index| names.get(index)).map_or_else(String::new, |name| shortened(name));
    }

    let size = |index: &usize| sample::entity_seconds(&pieces[*index..=*index]);
    let largest = (0..pieces.len()).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
    let mut screens: BTreeMap<usize, Vec<Trace>> = BTreeMap::new();
    for index in moments.iter().map(|moment| moment.piece).chain([largest]) {
        if let std::collections::btree_map::Entry::Vacant(entry) = screens.entry(index) {
            let rivals =
                featured[1..].par_iter().map(|trial| Ok(evaluator.play(&trial.setting, &pieces[index])?.shown));
            let rivals: Vec<Trace> = rivals.collect::<Result<_, CompareError>>()?;
            entry
                .insert([at_frame_rate(&pieces[index]), ours[index].shown.clone()].into_iter().chain(rivals).collect());
        }
    }

    let plane = Plane::of(&pieces[largest]);
    let step_m = comparison.present.goal_m / 100.0;
    let mut clips = vec![Clip::typical(&screens[&largest], plane, step_m)];
    clips.extend(moments.iter().map(|moment| Clip::around(&moment.miss, &screens[&moment.piece], plane, step_m)));
    let kinks = screens[&largest].iter().map(|shown| kinks(&pieces[largest], shown)).collect();
    let map = UpdateMap::of(&screens[&largest][0], &pieces[largest], &ours[largest].updates, plane);
    Ok(Scenes { featured, moments, clips, map, kinks })
}

/// The methods to show side by side: the recommended setting, the user's peer at its defaults, and DIS at its best. If
/// the user's peer is DIS, the third is Mirror at its defaults. Then forerun with a delay, and every other peer.
fn featured(comparison: &Comparison) -> Vec<Trial> {
    let likely = comparison.likely();
    let rival = match likely.id == Peer::Dis.id() {
        true => comparison.matches.first().map(|pair| &pair.peer),
        false => comparison.present.best.iter().find(|trial| trial.method == Peer::Dis.label()),
    };
    let method = format!("forerun, {} behind", millis(likely.forerun.delay_s));
    let delayed = (likely.forerun.delay_s > 0.0).then(|| Trial { method, ..likely.forerun.clone() });
    let first = [Some(&comparison.recommended), Some(&likely.peer), rival, delayed.as_ref()].into_iter().flatten();
    let mut named = HashSet::new();
    let all = first.chain(comparison.matches.iter().map(|pair| &pair.peer));
    all.filter(|trial| named.insert(&trial.method)).cloned().collect()
}

fn worst_moments(pieces: &[Trace], run: &[RunOutput]) -> Vec<WorstMoment> {
    let mut peaks: BTreeMap<(usize, i64), Miss> = BTreeMap::new();
    for (index, (piece, run)) in pieces.iter().zip(run).enumerate() {
        misses(piece, &run.shown, 0.0, |miss| {
            let peak = peaks.entry((index, (miss.time.as_secs() / PEAK_SPACING_S).floor() as i64)).or_insert(miss);
            if miss.distance > peak.distance {
                *peak = miss;
            }
        });
    }
    let mut peaks: Vec<(usize, Miss)> = peaks.into_iter().map(|((piece, _), miss)| (piece, miss)).collect();
    peaks.sort_by(|a, b| b.1.distance.total_cmp(&a.1.distance));
    let mut moments: Vec<WorstMoment> = Vec::new();
    for (piece, miss) in peaks {
        let is_near =
            |other: &WorstMoment| other.piece == piece && other.miss.time.secs_since(miss.time).abs() < PEAK_SPACING_S;
        if moments.len() < WORST_MOMENTS && !moments.iter().any(is_near) {
            let just_before = miss.time - LOSS_WINDOW..miss.time;
            let packets_lost = run[piece].lost_packets.iter().filter(|&sent| just_before.contains(sent)).count();
            let entity = name_of(&pieces[piece].tracks[miss.track]);
            moments.push(WorstMoment { trace: String::new(), entity, miss, packets_lost, piece });
        }
    }
    moments
}

/// The index of the trace that `part` was cut from.
fn source_of(part: &Track, traces: &[Trace]) -> Option<usize> {
    let first = part.rows.first()?;
    let holds = |track: &Track| {
        (&track.entity, &track.point) == (&part.entity, &part.point)
            && track.rows.binary_search_by_key(&first.time, |row| row.time).is_ok_and(|at| track.rows[at] == *first)
    };
    traces.iter().position(|trace| trace.tracks.iter().any(holds))
}

/// The truth as a perfect receiver would draw it.
fn at_frame_rate(trace: &Trace) -> Trace {
    let resampled = |track: &Track| {
        let frames = track.stretches().flat_map(|rows| {
            let frame_of = |row: &Row| row.time.as_secs() * FRAME_RATE;
            (frame_of(&rows[0]).ceil() as i64..=frame_of(&rows[rows.len() - 1]).floor() as i64).map(move |frame| {
                let time = Time::from_secs(frame as f64 / FRAME_RATE);
                let (position, orientation) = truth_at(rows, time);
                Row { time, state: State::at(position.into()).with_orientation(orientation.to_array()) }
            })
        });
        Track::new(&track.entity, frames.collect()).with_point(&track.point)
    };
    Trace::new(trace.columns.clone(), trace.tracks.iter().map(resampled).collect())
}

fn kinks(truth: &Trace, shown: &Trace) -> Vec<[f64; 2]> {
    let mut kinks = Vec::new();
    misses(truth, shown, 0.0, |miss| kinks.extend(miss.kink.map(|kink| kink as f32)));
    kinks.sort_by(f32::total_cmp);
    let reached = |percent: f64| kinks.get((kinks.len() as f64 * (1.0 - percent / 100.0)) as usize);
    KINK_PERCENTS.into_iter().filter_map(|percent| Some([percent, f64::from(*reached(percent)?)])).collect()
}

fn name_of(track: &Track) -> String {
    shortened(format!("{} {}", track.entity, track.point).trim_end())
}

/// A log's names can be of any length, and the report's size is bounded.
fn shortened(name: &str) -> String {
    match name.char_indices().nth(MAX_NAME_CHARS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}
