use std::sync::Arc;

use forerun::forecast::Method;
use forerun_lab::Link;
use forerun_lab::forecast::score;
use forerun_learn::forecast::{Options, fit_recurrent};
use forerun_papers::xr::{Rig, Session, XrError, on_recordings};
use forerun_trace::Trace;
use forerun_worlds::hands::{PARTICLES_PER_HAND, fill, open_hand};

use super::{hands, ms};

#[test]
fn on_the_papers_rig_the_default_cuts_the_error_by_more_than_its_best_line() {
    let error = |method| Rig::ideal(1).run(method, None).unwrap().millimetres()[0];
    let cut = error(Some(Method::Hold)) / error(None);
    assert!(cut >= 3.31, "{cut}");
}

#[test]
fn the_papers_networks_learn_to_forecast() {
    let mut options = Options::default();
    options.effort = 0.15;
    let model = Arc::new(fit_recurrent(&[hands(8, 1)], &[ms(40)], &options).unwrap());
    let mut unseen = [hands(4, 2)];
    unseen[0].tracks.truncate(2);
    let error = |method| score(&unseen, Some(&model), method, ms(40)).unwrap().distance.mean();
    assert!(error(Method::Gru).max(error(Method::Lstm)) < 0.6 * error(Method::Hold));
}

#[test]
fn a_hand_fills_out_to_about_1300_particles() {
    let mut particles = Vec::new();
    fill(&open_hand(), &mut particles);
    assert_eq!((particles.len(), PARTICLES_PER_HAND), (1296, 1296));
}

#[test]
fn touched_particles_are_nearer_the_live_hand_with_forecasting_than_without() {
    let link = Link::new(ms(40), ms(5), 0.05).with_duplicates(0.02);
    let [forecast, held] = [None, Some(Method::Hold)]
        .map(|method| Session { method, duration: ms(3000), ..Session::new(&[link]) }.run().unwrap()[0]);
    assert!(forecast.touched.count() > 50);
    assert!(forecast.touched.mean() < 0.5 * held.touched.mean(), "{forecast:?} {held:?}");
    assert!(forecast.touched_nearest.mean() < 0.8 * held.touched_nearest.mean(), "{forecast:?} {held:?}");
    assert!(forecast.hands.mean() < 0.5 * held.hands.mean(), "{forecast:?} {held:?}");
}

#[test]
fn each_user_is_forecast_by_their_own_round_trip() {
    let links = [5, 40].map(|millis| Link::new(ms(millis), ms(0), 0.0));
    let [forecast, held] = [None, Some(Method::Hold)]
        .map(|method| Session { method, particles: 2000, duration: ms(3000), ..Session::new(&links) }.run().unwrap());
    for ((link, forecast), held) in links.iter().zip(forecast).zip(held) {
        // A result also waits a few milliseconds for the client's next frame.
        let wait = forecast.round_trip.unwrap() - 2 * link.latency;
        assert!(wait < ms(8), "{wait:?}");
        assert!(forecast.hands.mean() < 0.55 * held.hands.mean(), "{forecast:?} {held:?}");
    }
}

#[test]
fn recordings_with_nothing_to_score_are_refused() {
    let study = on_recordings(&[Trace::default()], &[], None, ms(40), &Options::default());
    assert!(matches!(study, Err(XrError::NothingToScore)));
}
