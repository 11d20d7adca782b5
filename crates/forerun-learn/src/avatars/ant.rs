//! Finds AntReckoning's settings, which its authors leave to a specialist.
//!
//! The prediction is linear in each attractiveness, so those are solved for. The other settings come from two grid
//! searches: one over cell size and attraction zone, and one over spread and decay. Each is scored on the last quarter
//! of each recording.

use std::collections::BTreeMap;

use forerun::Kind;
use forerun::fitting::avatars::{
    AntParameters, AntReckoning, AttractionZone, Diffusion, FORCES, PHEROMONE_TYPES, Pheromones, heading_of, solve,
};
use glam::{DVec2, Vec2, Vec3Swizzles};
use rayon::prelude::*;

use super::entries::{Entries, MIN_ENTRIES};
use super::recording::{Move, SteppedTrace};

const MAX_PLACES: usize = 32;
/// Cell sizes, in the distance that a moving avatar covers in a step.
const CELL_SIZES: [f64; 4] = [0.5, 1.0, 2.0, 4.0];
const SPREADS: [f32; 3] = [0.0, 0.25, 0.6];
const DECAYS: [f32; 4] = [0.05, 0.15, 0.4, 0.8];
const ZONE_CELLS: [u8; 3] = [1, 3, 8];
const FALLOFFS: [u8; 3] = [0, 1, 2];

/// One move: the shift that each force would give at a weight of one, and dead reckoning's error.
struct ForceExample {
    shifts: [Vec2; FORCES],
    miss: Vec2,
    is_held_out: bool,
}

/// Searches for the settings that predict these entries with the least mean error.
pub fn train_ant(entries: &Entries) -> AntReckoning {
    let moves = entries.recordings.iter().flat_map(SteppedTrace::moves);
    let speeds: Vec<f32> = moves.map(|next| next.avatar.velocity).filter_map(speed_if_moving).collect();
    let mean_speed = speeds.iter().sum::<f32>() / speeds.len().max(1) as f32;
    let stride = f64::from(mean_speed * entries.step.seconds).clamp(0.1, 1e4);
    let start = AntParameters {
        kind: entries.kind.clone(),
        step: entries.step,
        diffusion: Diffusion { cell_size: stride * CELL_SIZES[2], spread: SPREADS[1], decay: DECAYS[2] },
        zone: AttractionZone { cells: ZONE_CELLS[1], falloff: FALLOFFS[1] },
        places: busiest_places(entries, 2.0 * stride),
        kinds: commonest_kinds(entries),
        weights: [0.0; FORCES],
    };
    if speeds.len() < MIN_ENTRIES {
        let dead_reckoning = AntParameters { places: Vec::new(), kinds: Vec::new(), ..start };
        return dead_reckoning.try_into().expect("the first settings are in range");
    }
    let zones = ZONE_CELLS.map(|cells| FALLOFFS.map(|falloff| AttractionZone { cells, falloff }));
    let zone_grid = CELL_SIZES.iter().flat_map(|size| {
        let (start, diffusion) = (&start, Diffusion { cell_size: stride * size, ..start.diffusion });
        zones.as_flattened().iter().map(move |&zone| AntParameters { diffusion, zone, ..start.clone() })
    });
    let best = best_of(zone_grid.collect(), entries);
    let diffusions = SPREADS.map(|spread| DECAYS.map(|decay| Diffusion { spread, decay, ..best.diffusion }));
    let diffusion_grid = diffusions.as_flattened().iter().map(|&diffusion| AntParameters { diffusion, ..best.clone() });
    let best = best_of(diffusion_grid.collect(), entries);
    let best = best_of(vec![AntParameters { places: Vec::new(), ..best.clone() }, best], entries);
    best.try_into().expect("every setting tried is in range")
}

fn best_of(candidates: Vec<AntParameters>, entries: &Entries) -> AntParameters {
    let scored: Vec<_> = candidates.into_par_iter().map(|parameters| fit_weights(parameters, entries)).collect();
    scored.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("a grid has settings").1
}

/// AntReckoning with no points of interest, which leaves dead reckoning with a fitted share of the acceleration.
pub fn train_ant_without_pheromone(ant: &AntReckoning, entries: &Entries) -> AntReckoning {
    let parameters = AntParameters { places: Vec::new(), kinds: Vec::new(), ..AntParameters::clone(ant) };
    fit_weights(parameters, entries).1.try_into().expect("the settings were in range")
}

/// Replays a recording through a pheromone map. Calls `visit` for each move, with its frame's index and the shift from
/// each force.
pub fn replay_forces(
    parameters: &AntParameters,
    recording: &SteppedTrace,
    mut visit: impl FnMut(usize, &Move, [Vec2; FORCES]),
) {
    let kinds: Vec<Kind> = recording.kinds.iter().map(|name| Kind::named(name)).collect();
    let mut map = Pheromones::default();
    for (index, frame) in recording.frames.iter().enumerate() {
        let present = frame.present.iter().map(|&(track, position)| (position.xz(), kinds[track as usize]));
        parameters.advance(&mut map, present);
        frame.moves.iter().for_each(|next| visit(index, next, parameters.shifts(&map, &next.avatar)));
    }
}

fn speed_if_moving(velocity: Vec2) -> Option<f32> {
    heading_of(velocity).map(|_| velocity.length())
}

fn first_held_out_frame(recording: &SteppedTrace) -> usize {
    recording.frames.len() * 3 / 4
}

/// Solves for the weights, and returns the held-out error with them.
fn fit_weights(mut parameters: AntParameters, entries: &Entries) -> (f32, AntParameters) {
    let mut examples = Vec::new();
    for recording in &entries.recordings {
        replay_forces(&parameters, recording, |frame, next, shifts| {
            if heading_of(next.avatar.velocity).is_some() {
                let miss = next.miss(next.avatar.velocity, entries.step);
                examples.push(ForceExample { shifts, miss, is_held_out: frame >= first_held_out_frame(recording) });
            }
        });
    }
    // Iteratively reweighted least squares minimises the distance, not its square, so that a few sharp turns do not
    // dominate the fit.
    parameters.weights = [0.0; FORCES];
    for _ in 0..5 {
        let (mut normal, mut moments) = ([[0.0; FORCES]; FORCES], [0.0; FORCES]);
        for ForceExample { shifts, miss, .. } in examples.iter().filter(|example| !example.is_held_out) {
            let weight = miss.distance(parameters.weighted_shift(shifts)).max(entries.step.tolerance / 4.0).recip();
            for ((row, moment), shift) in normal.iter_mut().zip(&mut moments).zip(shifts) {
                *moment += f64::from(weight * shift.dot(*miss));
                row.iter_mut().zip(shifts).for_each(|(sum, other)| *sum += f64::from(weight * shift.dot(*other)));
            }
        }
        // Ridge regularisation, so that a type of pheromone that is met only once or twice does not get an extreme
        // weight.
        (0..FORCES).for_each(|force| normal[force][force] += 1e-3 * normal[force][force] + 0.1);
        parameters.weights = solve(normal, moments).map(|weight| if weight.abs() < 1e9 { weight as f32 } else { 0.0 });
    }
    let held_out = examples.iter().filter(|example| example.is_held_out);
    (held_out.map(|example| example.miss.distance(parameters.weighted_shift(&example.shifts))).sum(), parameters)
}

/// Where avatars spend the most time, at least `apart` metres from one another.
fn busiest_places(entries: &Entries, apart: f64) -> Vec<[f64; 2]> {
    let mut visits: BTreeMap<[i64; 2], (DVec2, f64)> = BTreeMap::new();
    for recording in &entries.recordings {
        for next in recording.frames[..first_held_out_frame(recording)].iter().flat_map(|frame| &frame.moves) {
            let cell = (next.avatar.position / apart).floor().to_array().map(|cell| cell as i64);
            let (sum, count) = visits.entry(cell).or_default();
            *sum += next.avatar.position;
            *count += 1.0;
        }
    }
    let mut visits: Vec<_> = visits.into_values().collect();
    visits.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut places: Vec<DVec2> = Vec::new();
    for place in visits.into_iter().map(|(sum, count)| sum / count) {
        if places.len() < MAX_PLACES && places.iter().all(|other| other.distance(place) >= apart) {
            places.push(place);
        }
    }
    places.into_iter().map(Into::into).collect()
}

fn commonest_kinds(entries: &Entries) -> Vec<String> {
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    for kind in entries.recordings.iter().flat_map(|recording| &recording.kinds) {
        *counts.entry(kind).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.into_iter().take(PHEROMONE_TYPES - 1).map(|(kind, _)| kind.clone()).collect()
}
