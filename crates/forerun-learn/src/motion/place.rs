//! Finds the walls, floor and symmetries of the recorded place, with no map given.

use forerun::fitting::{FACES, Mirror, PlayArea};
use forerun_lab::quantile;
use glam::{DVec3, Vec3};

use super::samples::Sample;

const LEAST_SAMPLES: usize = 2000;
/// Cells of the histogram that a mirror must leave alike, on each axis.
const CELLS: [usize; 3] = [8, 2, 8];
/// The share of the play that must lie alike in the mirror. Two samples of one symmetric arena share about 0.85.
const SYMMETRIC: f32 = 0.75;

/// The place, if there is enough play to show it, and the mirrors that leave it as it is.
pub(super) fn survey(samples: &[Sample], reach: f32) -> (Option<PlayArea>, Vec<Mirror>) {
    let Some(first) = samples.first().filter(|_| samples.len() >= LEAST_SAMPLES && reach > 0.0) else {
        return (None, vec![Mirror::default()]);
    };
    let around =
        |centre: DVec3| -> Vec<Vec3> { samples.iter().map(|sample| (sample.position() - centre).as_vec3()).collect() };
    let rough = around(first.position());
    let middle = Vec3::AXES.map(|axis| (edge(&rough, axis) - edge(&rough, -axis)) / 2.0);
    let centre = first.position() + Vec3::from(middle).as_dvec3();

    let points = around(centre);
    let mirrors = [(false, false), (true, false), (false, true), (true, true)].map(|(x, z)| Mirror { centre, x, z });
    let symmetries: Vec<Mirror> = mirrors.into_iter().filter(|mirror| likeness(&points, mirror) >= SYMMETRIC).collect();
    let all: Vec<Vec3> =
        symmetries.iter().flat_map(|mirror| points.iter().map(|&point| mirror.vector(point))).collect();
    let faces = FACES.map(|normal| edge(&all, normal));
    let airborne = samples.iter().zip(&points).filter(|(_, point)| point.y + faces[0] > 0.2 * reach);
    let mut falls: Vec<f32> =
        airborne.map(|(sample, _)| sample.motion.acceleration()[1]).filter(|&fall| fall < -0.5).collect();
    let gravity = (quantile(&mut falls, 0.5) as f32).min(0.0);
    (Some(PlayArea { centre: centre.into(), faces, reach, gravity, octaves: 0 }), symmetries)
}

/// How far along `normal` the play stops most sharply. A wall is such an edge, even if a doorway leads beyond it.
fn edge(points: &[Vec3], normal: Vec3) -> f32 {
    const STEPS: usize = 2000;
    let mut along: Vec<f32> = points.iter().map(|point| point.dot(normal)).collect();
    let (least, most) = (quantile(&mut along, 0.001) as f32, quantile(&mut along, 0.9995) as f32);
    along.sort_unstable_by(f32::total_cmp);
    let (width, few) = (0.01 * (most - least), 0.001 * along.len() as f32);
    let below = |limit: f32| along.partition_point(|&value| value <= limit) as f32;
    let sharpness = |at: f32| (below(at) - below(at - width) + few) / (below(at + width) - below(at) + few);
    let outer_part = (0..=STEPS).map(|step| most - 0.2 * (most - least) * step as f32 / STEPS as f32);
    outer_part.map(|at| (sharpness(at), at)).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(most, |best| best.1)
}

/// The share of the points that lie where their mirror images do, by coarse cells.
fn likeness(points: &[Vec3], mirror: &Mirror) -> f32 {
    let extent = points.iter().fold(Vec3::splat(1e-6), |extent, point| extent.max(point.abs()));
    let cell = |point: Vec3| {
        let index = |axis: usize| {
            (((point[axis] / extent[axis] + 1.0) / 2.0 * CELLS[axis] as f32) as usize).min(CELLS[axis] - 1)
        };
        (0..3).fold(0, |cell, axis| cell * CELLS[axis] + index(axis))
    };
    let mut counts = vec![[0_u32; 2]; CELLS.iter().product()];
    for &point in points {
        counts[cell(point)][0] += 1;
        counts[cell(mirror.vector(point))][1] += 1;
    }
    counts.iter().map(|[plain, mirrored]| *plain.min(mirrored)).sum::<u32>() as f32 / points.len() as f32
}
