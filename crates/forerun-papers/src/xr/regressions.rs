//! Table 1 and Figure 3 of the paper, and the other methods on the same rig.

use forerun::forecast::{ForecastError, Method};
use forerun_compare::{Cell, Chart, Series, Study, Table};

use super::rig::{CONDITIONS, Rig, Trajectory};

const SAMPLE_COUNTS: [usize; 14] = [2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 40, 60];
const ORDERS: [&str; 3] = ["line", "parabola", "cubic"];

/// Each baseline, with the settings among which its best is sought.
pub(super) fn families() -> Vec<(&'static str, Vec<Method>)> {
    let regressions = |order| {
        let counts = SAMPLE_COUNTS.into_iter().filter(move |&samples| samples > order && samples <= 10 * (order + 1));
        counts.map(move |samples| Method::Regression { order, samples }).collect()
    };
    let one_euro = |cutoff| [0.0, 30.0, 1000.0].map(|beta| Method::OneEuro { cutoff, beta });
    vec![
        ("best line", regressions(1)),
        ("best parabola", regressions(2)),
        ("best cubic", regressions(3)),
        ("best Lagrange", (2..=4).map(|samples| Method::Lagrange { samples }).collect()),
        ("best ALVR model", [2, 3, 4, 6, 8, 12].map(|samples| Method::Alvr { samples }).into()),
        ("WiVRn model", vec![Method::Wivrn]),
        ("best One Euro", [3.0, 6.0, 15.0, 50.0, 1000.0].into_iter().flat_map(one_euro).collect()),
    ]
}

/// The method with the least error, and what was measured of it.
pub(super) fn best<T>(
    methods: &[Method],
    measure: impl Fn(Method) -> Result<T, ForecastError>,
    error: impl Fn(&T) -> f64,
) -> Result<Option<(Method, T)>, ForecastError> {
    let measured: Vec<_> = methods.iter().map(|&method| Ok((method, measure(method)?))).collect::<Result<_, _>>()?;
    Ok(measured.into_iter().min_by(|(_, a), (_, b)| error(a).total_cmp(&error(b))))
}

pub(super) fn measure(rig: &Rig, method: Method) -> Result<[f64; 2], ForecastError> {
    Ok(rig.run(Some(method), None)?.millimetres())
}

pub(super) fn table_1(seed: u64) -> Result<Table, ForecastError> {
    let headings = ["test", "condition", "mean (mm)", "published", "deviation (mm)", "published"];
    let mut table = Table::new("Table 1: error at rest and at a steady 1 m/s", &headings);
    for condition in &CONDITIONS {
        for (test, trajectory, method, published) in [
            ("motionless, no prediction", Trajectory::Motionless, Method::Hold, condition.motionless),
            ("moving, no prediction", Trajectory::Steady, Method::Hold, condition.moving),
            ("moving, line-10", Trajectory::Steady, Method::Regression { order: 1, samples: 10 }, condition.predicted),
        ] {
            let [mean, deviation] =
                measure(&Rig::derive(condition, seed).with(|rig| rig.trajectory = trajectory), method)?;
            let figures = [mean, published[0], deviation, published[1]].map(Cell::from);
            table.rows.push([test.into(), condition.name.into()].into_iter().chain(figures).collect());
        }
    }
    table.notes.push("Only the rows with prediction are a test: the rig was derived from the others.".into());
    table.notes.push("The paper's spread at rest is wider than Gaussian noise gives.".into());
    Ok(table)
}

/// `measure` gives a method's mean error and its deviation, in millimetres.
pub(super) fn figure_3(
    measure: impl Fn(Method) -> Result<[f64; 2], ForecastError>,
    study: &mut Study,
) -> Result<(), ForecastError> {
    let title = "Figure 3: error against the number of samples";
    let headings = ["samples", "line (mm)", "deviation", "parabola (mm)", "deviation", "cubic (mm)", "deviation"];
    let mut table = Table::new(title, &headings);
    let held = measure(Method::Hold)?;
    let mut series = ORDERS.map(|name| Series { name: name.into(), points: Vec::new() });
    for samples in SAMPLE_COUNTS {
        let mut row = vec![samples.into()];
        for (order, series) in (1..).zip(&mut series) {
            let errors = (samples > order).then(|| measure(Method::Regression { order, samples })).transpose()?;
            row.extend([0, 1].map(|figure| Cell::from(errors.map(|errors| errors[figure]))));
            // Points far worse than no prediction are left off the chart, because they would squash the other lines.
            series
                .points
                .extend(errors.filter(|errors| errors[0] < 2.0 * held[0]).map(|[mean, _]| [samples as f64, mean]));
        }
        table.rows.push(row);
    }
    table.notes.push(format!("No prediction: {:.1} mm, deviation {:.1} mm.", held[0], held[1]));
    table.notes.push(
        "Published, for the rig: the line is best at 7 samples, the parabola is good from 10 to 40, and the cubic is worse than none."
            .into(),
    );
    let ends = [SAMPLE_COUNTS[0], SAMPLE_COUNTS[SAMPLE_COUNTS.len() - 1]];
    let none = Series { name: "no prediction".into(), points: ends.map(|samples| [samples as f64, held[0]]).into() };
    let series = series.into_iter().chain([none]).collect();
    study.charts.push(Chart {
        title: title.into(),
        x_label: "samples".into(),
        y_label: "mean error (mm)".into(),
        series,
    });
    study.tables.push(table);
    Ok(())
}

pub(super) fn methods(rig: &Rig) -> Result<Table, ForecastError> {
    let headings =
        ["method", "setting", "mean (mm)", "cut by", "published", "deviation cut by", "published", "cut by, no jitter"];
    let mut table = Table::new("How far each method cuts the error on the rig", &headings);
    let steady = rig.with(|rig| rig.jitter = 0.0);
    let (held, held_steady) = (measure(rig, Method::Hold)?, measure(&steady, Method::Hold)?);
    let fixed = [
        ("no prediction", vec![Method::Hold], None),
        ("the paper's line", vec![Method::Regression { order: 1, samples: 7 }], Some([3.31, 2.15])),
        ("the paper's parabola", vec![Method::Regression { order: 2, samples: 20 }], Some([3.16, 2.0])),
    ];
    let baselines = families().into_iter().map(|(name, methods)| (name, methods, None));
    let ours = ("forerun's default", vec![Method::Adaptive], None);
    for (name, methods, published) in fixed.into_iter().chain(baselines).chain([ours]) {
        let Some((method, errors)) = best(&methods, |method| measure(rig, method), |errors| errors[0])? else {
            continue;
        };
        table.rows.push(vec![
            name.into(),
            method.to_string().into(),
            errors[0].into(),
            (held[0] / errors[0]).into(),
            published.map(|factors| factors[0]).into(),
            (held[1] / errors[1]).into(),
            published.map(|factors| factors[1]).into(),
            (held_steady[0] / measure(&steady, method)?[0]).into(),
        ]);
    }
    table
        .notes
        .push("Each baseline's best setting was chosen on this same run; the default has none to choose.".into());
    table
        .notes
        .push("The latency's jitter sets a floor that no method can pass. The last column leaves it out.".into());
    Ok(table)
}
