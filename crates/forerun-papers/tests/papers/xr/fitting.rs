use std::sync::Arc;

use forerun::Time;
use forerun::fitting::forecast::ForecastModel;
use forerun::forecast::Method;
use forerun_lab::forecast::{forecast_rows, predict, score};
use forerun_learn::forecast::{FitError, Options, fit};
use forerun_trace::{OrientationColumns, Trace};
use forerun_worlds::hands::{Hands, JOINTS, Player, bones};
use glam::DVec3;
use serde_json::Value;

use super::{MODEL, hands, ms};

fn wrists(seconds: u64) -> Trace {
    let mut trace = hands(seconds, 3);
    trace.tracks.retain(|track| track.point.ends_with("wrist"));
    trace
}

fn options(effort: f32, papers: bool) -> Options {
    let mut options = Options::default();
    (options.effort, options.papers) = (effort, papers);
    options
}

#[test]
fn one_model_beats_the_adaptive_forecast_at_every_horizon_with_an_honest_radius() {
    let unseen = [hands(8, 2)];
    for horizon in [10, 33, 70, 100].map(ms) {
        let [held, adaptive, learned] = [Method::Hold, Method::Adaptive, Method::Learned]
            .map(|method| score(&unseen, Some(&MODEL), method, horizon).unwrap());
        let context = format!(
            "{horizon:?}: {:?}",
            [held, adaptive, learned]
                .map(|score| [score.distance, score.angle, score.covered].map(|tally| tally.mean()))
        );
        assert!(learned.distance.mean() < adaptive.distance.mean(), "{context}");
        assert!(adaptive.distance.mean() < 0.6 * held.distance.mean(), "{context}");
        assert!([adaptive, learned].iter().all(|score| score.angle.mean() < 0.8 * held.angle.mean()), "{context}");
        assert!([adaptive, learned].iter().all(|score| (0.85..0.95).contains(&score.covered.mean())), "{context}");
    }
}

#[test]
fn bones_are_found_and_keep_their_length_within_five_percent() {
    let (trace, truth) = (hands(6, 2), Player::new(1.0, 0.0, 1).truth(0.0));
    let broken_share = |method: &str| {
        let rows = forecast_rows(&trace, Some(&MODEL), Some(method.parse().unwrap()), ms(80)).unwrap();
        let (mut broken, mut all) = (0, 0);
        // Only the fingers' bones are checked. The palm is one rigid body, so any pair of its joints could be inferred
        // as a bone.
        let fingers = bones().filter(|[parent, _]| *parent != 0 && parent % 5 != 0);
        for [a, b] in fingers.flat_map(|bone| [bone, bone.map(|joint| joint + JOINTS)]) {
            let length = DVec3::from(truth[a].position).distance(truth[b].position.into());
            for (a, b) in rows[a].iter().zip(&rows[b]).skip(180) {
                broken +=
                    usize::from((DVec3::from(a.position).distance(b.position.into()) / length - 1.0).abs() > 0.05);
                all += 1;
            }
        }
        broken as f64 / all as f64
    };
    assert!(broken_share("parabola-10") > 0.2);
    // The bones are inferred from noisy samples, so a rare frame misses one.
    let shares = [broken_share("adaptive"), broken_share("learned")];
    assert!(shares.iter().all(|&share| share < 1e-3), "{shares:?}");
}

#[test]
fn predict_gives_a_row_for_each_row_and_sees_no_later_one() {
    let mut trace = Hands::new().players(2).duration(ms(1500)).orientations(true).simulate().unwrap();
    // One hand comes late and leaves early.
    trace.tracks[..JOINTS].iter_mut().for_each(|track| track.rows = track.rows[20..70].to_vec());
    let early = |trace: &Trace| trace.between(Time::ZERO, Time::from_millis(900));
    let whole = predict(&trace, Some(&MODEL), None, ms(40)).unwrap();
    assert!(
        whole.tracks.iter().zip(&trace.tracks).all(|(a, b)| a
            .rows
            .iter()
            .map(|row| row.time)
            .eq(b.rows.iter().map(|row| row.time)))
    );
    assert_eq!(early(&whole), predict(&early(&trace), Some(&MODEL), None, ms(40)).unwrap());
    assert!(predict(&trace, None, Some("spline"), ms(40)).unwrap_err().to_string().contains("wivrn"));
}

#[test]
fn a_model_fitted_with_orientations_falls_back_where_there_are_none() {
    let trace = Hands::new().duration(ms(1000)).simulate().unwrap();
    assert_eq!(predict(&trace, Some(&MODEL), None, ms(40)), predict(&trace, None, None, ms(40)));
}

#[test]
fn a_model_fitted_without_orientations_still_forecasts_them() {
    let mut bare = wrists(20);
    bare.columns.orientation = OrientationColumns::None;
    bare.tracks.iter_mut().flat_map(|track| &mut track.rows).for_each(|row| row.state.orientation = None);
    let model = Arc::new(fit(&[bare], &options(0.2, false), &|_| {}).unwrap().0);
    let angle = |method| score(&[wrists(4)], Some(&model), method, ms(40)).unwrap().angle.mean();
    assert!(angle(Method::Learned) < 0.6 * angle(Method::Hold));
}

#[test]
fn fitting_is_repeatable_and_gives_the_papers_networks_on_request() {
    let fitted = || fit(&[wrists(8)], &options(0.02, true), &|_| {}).unwrap();
    let (model, summary) = fitted();
    assert!(model.supports(Method::Gru) && model.supports(Method::Lstm) && !MODEL.supports(Method::Gru));
    assert_eq!(serde_json::to_value(&model).unwrap()["latency_models"].as_array().unwrap().len(), 20);
    assert_eq!(fitted(), (model, summary));
}

#[test]
fn too_little_play_gives_the_adaptive_forecast_and_says_so() {
    for trace in [wrists(1), wrists(1).between(Time::ZERO, Time::from_millis(1))] {
        let (model, summary) = fit(&[trace], &options(1.0, false), &|_| {}).unwrap();
        assert_eq!(model, ForecastModel::default());
        assert!(summary.contains("too little play"));
    }
    assert!(matches!(fit(&[], &Options::default(), &|_| {}), Err(FitError::NoPoints)));
    assert!(matches!(fit(&[wrists(1)], &options(f32::NAN, false), &|_| {}), Err(FitError::Effort(_))));
}

#[test]
fn a_model_survives_serialising_and_a_damaged_one_is_refused() {
    let stored = serde_json::to_value(&**MODEL).unwrap();
    assert_eq!(serde_json::from_value::<ForecastModel>(stored.clone()).unwrap(), **MODEL);
    for (path, value) in [
        ("/network/layout/step", Value::from(0.0)),
        ("/network/layout/grouped", false.into()),
        ("/network/layout/oriented", false.into()),
        ("/network/linear/weights", vec![1.0].into()),
        ("/network/angular/weights/0", 1e30.into()),
        ("/network/linear/residuals/0", 1e30.into()),
    ] {
        let mut damaged = stored.clone();
        *damaged.pointer_mut(path).unwrap() = value;
        assert!(serde_json::from_value::<ForecastModel>(damaged).is_err(), "{path}");
    }
}
