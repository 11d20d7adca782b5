//! Finds the walls, floor and symmetries of the recorded place, with no map given.

use forerun::fitting::{FACES, Mirror, PlayArea};
use forerun_lab::quantile;
use glam::{DVec3, Vec3};

use super::samples::Sample;

const MIN_SAMPLES: usize = 2000;
/// The cells on each axis of the histogram that is compared with its mirror image.
const CELLS: [usize; 3] = [8, 2, 8];
/// The overlap with its mirror image at which the histogram counts as symmetric. Two samples of one symmetric arena
/// overlap by about 0.85.
const MIN_MIRROR_OVERLAP: f32 = 0.75;

/// The play area, if there is enough play to show it, and the mirrors under which it is symmetric.
pub(super) fn detect(samples: &[Sample], reach: f32) -> (Option<PlayArea>, Vec<Mirror>) {
    let Some(first) = samples.first().filter(|_| samples.len() >= MIN_SAMPLES && reach > 0.0) else {
        return (None, vec![Mirror::default()]);
    };
    let around =
        |centre: DVec3| -> Vec<Vec3> { samples.iter().map(|sample| (sample.position() - centre).as_vec3()).collect() };
    let rough = around(first.position());
    let middle = Vec3::AXES.map(|axis| (edge(&rough, axis) - edge(&rough, -axis)) / 2.0);
    let centre = first.position() + Vec3::from(middle).as_dvec3();

    let points = around(centre);
    let mirrors = [(false, false), (true, false), (false, true), (true, true)].map(|(x, z)| Mirror { centre, x, z });
    let symmetries: Vec<Mirror> =
        mirrors.into_iter().filter(|mirror| mirror_overlap(&points, mirror) >= MIN_MIRROR_OVERLAP).collect();
    let all: Vec<Vec3> =
        symmetries.iter().flat_map(|mirror| points.iter().map(|&point| mirror.vector(point))).collect();
    let faces = FACES.map(|normal| edge(&all, normal));
    let airborne = samples.iter().zip(&points).filter(|(_, point)| point.y + faces[0] > 0.2 * reach);
    let mut falls: Vec<f32> =
        airborne.map(|(sample, _)| sample.motion.acceleration()[1]).filter(|&fall| fall < -0.5).collect();
    let gravity = (quantile(&mut falls, 0.5) as f32).min(0.0);
    (Some(PlayArea { centre: centre.into(), faces, reach, gravity, octaves: 0 }), symmetries)
}

/// The distance along `normal` at which the density of positions drops most sharply. That finds a wall even if a
/// doorway leads beyond it.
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

/// The overlap between coarse histograms of the points and of their mirror images, from 0 to 1.
fn mirror_overlap(points: &[Vec3], mirror: &Mirror) -> f32 {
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
