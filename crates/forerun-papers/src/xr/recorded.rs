//! Every method on recorded tracked points.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use forerun::fitting::forecast::ForecastModel;
use forerun::forecast::{ForecastError, Method};
use forerun_compare::{Study, Table};
use forerun_lab::forecast::{Score, score};
use forerun_learn::forecast::{Options, fit, fit_recurrent};
use forerun_trace::Trace;

use super::XrError;
use super::regressions::{best, families, figure_3};

pub(super) fn study(
    traces: &[Trace],
    training: &[Trace],
    model: Option<&Arc<ForecastModel>>,
    horizon: Duration,
    options: &Options,
) -> Result<Study, XrError> {
    let held = score(traces, None, Method::Hold, horizon)?;
    if held.distance.count() == 0 || !traces.iter().all(Trace::has_points) {
        return Err(XrError::NothingToScore);
    }
    let (learned, recurrent) = if training.is_empty() {
        (model.cloned(), model.cloned())
    } else {
        let latency = horizon.max(Duration::from_millis(1));
        (
            Some(Arc::new(fit(training, options, &|_| {})?.0)),
            Some(Arc::new(fit_recurrent(training, &[latency], options)?)),
        )
    };

    // The sweep and the search for the best settings share most of their runs.
    let scores = RefCell::new(HashMap::new());
    let measure = |method: Method, model: Option<&Arc<ForecastModel>>| {
        let known = scores.borrow().get(&method.to_string()).copied();
        let score = known.map_or_else(|| score(traces, model, method, horizon), Ok)?;
        scores.borrow_mut().insert(method.to_string(), score);
        Ok::<Score, ForecastError>(score)
    };
    let headings = ["method", "setting", "mean (mm)", "of no prediction", "angle (deg)", "within the radius (%)"];
    let mut table = Table::new(format!("Error {horizon:?} ahead"), &headings);
    let mut add = |name: &str, methods: &[Method], model: Option<&Arc<ForecastModel>>| {
        let measure = |method| measure(method, model);
        if let Some((method, score)) = best(methods, measure, |score: &Score| score.distance.mean())? {
            table.rows.push(vec![
                name.into(),
                method.to_string().into(),
                (score.distance.mean() * 1e3).into(),
                (score.distance.mean() / held.distance.mean()).into(),
                score.angle.mean().to_degrees().into(),
                (score.covered.mean() * 100.0).into(),
            ]);
        }
        Ok::<(), XrError>(())
    };
    add("no prediction", &[Method::Hold], None)?;
    add("the paper's line", &[Method::Regression { order: 1, samples: 7 }], None)?;
    add("the paper's parabola", &[Method::Regression { order: 2, samples: 20 }], None)?;
    for (name, methods) in families() {
        add(name, &methods, None)?;
    }
    for (name, method, model) in [
        ("the paper's GRU", Method::Gru, &recurrent),
        ("the paper's LSTM", Method::Lstm, &recurrent),
        ("forerun, no profile, not adapting", Method::Regressions, &Some(Arc::default())),
        ("forerun, no profile", Method::Adaptive, &Some(Arc::default())),
        ("forerun, fitted, not adapting", Method::Network, &learned),
        ("forerun, fitted", Method::Learned, &learned),
    ] {
        if model.as_ref().is_some_and(|model| model.supports(method)) {
            add(name, &[method], model.as_ref())?;
        }
    }
    table.notes = vec![
        format!("{} forecasts: every row but the first quarter of a second of each stretch.", held.distance.count()),
        "Each baseline's best setting was chosen on these same traces, which favours it.".into(),
    ];
    let mut study = Study {
        title: "Predictive Simulation on recorded tracked points".into(),
        notes: vec!["ALVR and WiVRn are modelled, not run.".into()],
        tables: vec![table],
        charts: Vec::new(),
    };
    let millimetres = |Score { distance, .. }| [distance.mean() * 1e3, distance.deviation() * 1e3];
    figure_3(|method| measure(method, None).map(millimetres), &mut study)?;
    Ok(study)
}
