//! Latency and loss, which the paper leaves unstudied.

use std::time::Duration;

use forerun_compare::{Cell, Chart, Series, Study, Table};
use forerun_lab::Link;
use rayon::prelude::*;

use super::VehicleStudyError;
use super::test_set::{PAPER_INTERVAL_MS, TestSet, at_interval};

const LATENCIES_MS: [u64; 4] = [0, 50, 100, 200];
const LOSSES_PERCENT: [u64; 3] = [0, 10, 20];

pub(super) fn sweep(test_set: TestSet, seed: u64, study: &mut Study) -> Result<(), VehicleStudyError> {
    let pair = |predictor, blender| at_interval(PAPER_INTERVAL_MS).predictor_named(predictor).blender_named(blender);
    let methods = [
        ("linear", pair("turning", "linear")),
        ("projective", pair("turning", "projective")),
        ("framework, path tracking", pair("framework", "path-tracking")),
        ("forerun's default", at_interval(PAPER_INTERVAL_MS)),
    ];
    let links: Vec<[u64; 2]> =
        LOSSES_PERCENT.iter().flat_map(|&loss| LATENCIES_MS.map(|latency| [latency, loss])).collect();
    let measure = |&[latency, loss]: &[u64; 2]| {
        let latency = Duration::from_millis(latency);
        let link = Link::new(latency, latency / 10, loss as f64 / 100.0).with_seed(seed);
        methods.iter().map(|method| Ok(test_set.replay(method.1.clone(), link)?.score().error_mean)).collect()
    };
    let errors: Vec<Vec<f64>> = links.par_iter().map(measure).collect::<Result<_, VehicleStudyError>>()?;

    let headings: Vec<&str> =
        ["latency (ms)", "loss (%)"].into_iter().chain(methods.iter().map(|method| method.0)).collect();
    let mut table = Table::new("Mean error at a 300 ms interval, by latency and loss (m)", &headings);
    for (link, errors) in links.iter().zip(&errors) {
        table.rows.push(link.map(Cell::Count).into_iter().chain(errors.iter().map(|&error| error.into())).collect());
    }
    table.notes.push(
        "Latency is one way, with a tenth of it as jitter. Linear and projective blending follow dead reckoning. Every \
         method gets forerun's repair of lost updates."
            .into(),
    );
    study.tables.push(table);

    let worst_loss = &errors[errors.len() - LATENCIES_MS.len()..];
    let series = methods.iter().enumerate().map(|(index, method)| Series {
        name: method.0.into(),
        points: LATENCIES_MS.iter().zip(worst_loss).map(|(&ms, errors)| [ms as f64, errors[index]]).collect(),
    });
    let (x_label, y_label) = ("latency (ms)".into(), "mean error (m)".into());
    study.charts.push(Chart {
        title: "Error against latency, at 20% loss".into(),
        x_label,
        y_label,
        series: series.collect(),
    });
    Ok(())
}
