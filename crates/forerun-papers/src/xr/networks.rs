//! The paper's section 7: its GRU and LSTM at 40 ms, by its nearest-particle measure.

use std::sync::Arc;
use std::time::Duration;

use forerun::forecast::Method;
use forerun_compare::{Cell, Table};
use forerun_lab::forecast::Tally;
use forerun_learn::forecast::{Options, fit, fit_recurrent};
use forerun_worlds::hands::{fill, open_hand};
use glam::Vec3;

use super::XrError;
use super::rig::{Errors, Rig};

const LATENCY: Duration = Duration::from_millis(40);
const TRAINING_SAMPLES: usize = 20_000;
/// The nearest-particle measure takes quadratic time, so it uses only every 13th sample and every 11th particle.
const SAMPLE_STRIDE: usize = 13;
const PARTICLE_STRIDE: usize = 11;

pub(super) fn section_7(rig: &Rig, options: &Options) -> Result<Table, XrError> {
    let rig = rig.with(|rig| rig.latency = LATENCY.as_secs_f64());
    let training = [rig.training_trace(TRAINING_SAMPLES)];
    let recurrent = Arc::new(fit_recurrent(&training, &[LATENCY], options)?);
    let learned = Arc::new(fit(&training, options, &|_| {})?.0);
    let headings = ["method", "mean (mm)", "deviation (mm)", "to the nearest particle (mm)", "deviation (mm)"];
    let mut table = Table::new("Section 7: networks at 40 ms", &headings);
    for (name, method, model) in [
        ("no prediction", Some(Method::Hold), None),
        ("parabola-20", Some(Method::Regression { order: 2, samples: 20 }), None),
        ("GRU", Some(Method::Gru), Some(&recurrent)),
        ("LSTM", Some(Method::Lstm), Some(&recurrent)),
        ("forerun, no profile", None, None),
        ("forerun, fitted", None, Some(&learned)),
    ] {
        let errors = rig.run(method, model)?;
        let figures = errors.millimetres().into_iter().chain(nearest_particle(&errors)).map(Cell::from);
        table.rows.push([name.into()].into_iter().chain(figures).collect());
    }
    table.notes = vec![
        "GRU and LSTM: 60 samples in, 10 hidden units, one output. All networks were fitted to 20,000 other samples."
            .into(),
        "The paper sums the distances to the nearest particle; this is that sum over the number of particles.".into(),
        "Published, in words only: the LSTM's mean is slightly below the parabola's, and its deviation is above."
            .into(),
    ];
    Ok(table)
}

/// The mean and the deviation, in millimetres, of the distance from a particle of the server's hand to the live hand.
fn nearest_particle(errors: &Errors) -> [f64; 2] {
    let (mut hand, mut tally) = (Vec::new(), Tally::default());
    fill(&open_hand(), &mut hand);
    for offset in errors.0.iter().step_by(SAMPLE_STRIDE) {
        let shown = hand.iter().step_by(PARTICLE_STRIDE).map(|&particle| Vec3::from(particle) + offset.as_vec3());
        tally.add(mean_distance_to_nearest(shown, &hand).unwrap_or(0.0) * 1e3);
    }
    [tally.mean(), tally.deviation()]
}

/// Metres; `None` if there are no points.
pub(super) fn mean_distance_to_nearest(points: impl Iterator<Item = Vec3>, others: &[[f32; 3]]) -> Option<f64> {
    let mut tally = Tally::default();
    for point in points {
        // The bits of non-negative floats order as the floats do, and an integer minimum vectorises.
        let nearest = others.iter().map(|&other| point.distance_squared(other.into()).to_bits()).min()?;
        tally.add(f64::from(f32::from_bits(nearest).sqrt()));
    }
    (tally.count() > 0).then(|| tally.mean())
}
