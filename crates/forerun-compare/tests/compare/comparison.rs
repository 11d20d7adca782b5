//! What `compare` reports is what a replay gives, and its report stays small and safe.

use std::sync::LazyLock;
use std::time::Duration;

use forerun::{State, Time};
use forerun_compare::compare::{Against, CompareError, Comparison, Learning, Match, Options, Setting, compare};
use forerun_compare::peers::Peer;
use forerun_compare::report::Report;
use forerun_compare::{Chart, Series, Study};
use forerun_lab::{Link, Replay, Score};
use forerun_trace::{Columns, Row, Trace, Track};
use forerun_worlds::cars::Cars;
use forerun_worlds::hands::Hands;

static CARS: LazyLock<Trace> =
    LazyLock::new(|| Cars::new().cars(3).duration(Duration::from_secs(12)).rate(30.0).simulate().unwrap().trace);
static ON_CARS: LazyLock<Comparison> = LazyLock::new(|| run(&CARS, &classical()).unwrap());

fn classical() -> Options {
    Options { learning: Learning::None, ..Options::default() }
}

fn run(trace: &Trace, options: &Options) -> Result<Comparison, CompareError> {
    compare(std::slice::from_ref(trace), options, &|_, done| assert!((0.0..=1.0).contains(&done)))
}

/// Entities that weave at 20 rows a second, `size` metres to each side.
fn weaving(names: impl IntoIterator<Item = String>, seconds: i64, size: f64) -> Trace {
    let track = |(index, name): (usize, String)| {
        let row = |n: i64| {
            let phase = n as f64 / 10.0 + index as f64;
            Row { time: Time::from_millis(50 * n), state: State::at([size * phase.sin(), 0.0, size * phase]) }
        };
        Track::new(name, (0..=20 * seconds).map(row).collect())
    };
    Trace::new(Columns::default(), names.into_iter().enumerate().map(track).collect())
}

fn against(peer: &str) -> &'static Match {
    ON_CARS.matches.iter().find(|pair| pair.id == peer).unwrap()
}

fn html(comparison: &Comparison) -> String {
    Report::new("title").comparison("name", "about", comparison).to_html()
}

#[test]
fn the_recommended_setting_replays_to_the_reported_figures() {
    let Setting::Forerun(own) = ON_CARS.recommended.setting else { panic!("a peer was recommended") };
    let config = own.config(None).unwrap();
    let replayed = Score::of(&CARS, &Replay::new(&CARS, &config).tick_rate(own.tick_hz).run().unwrap());
    assert_eq!(ON_CARS.recommended.at_present, replayed);
    assert!(replayed.error_mean <= ON_CARS.present.goal_m);
    assert!(ON_CARS.code.contains(&format!(".tolerance({:?})", own.tolerance_m)), "{}", ON_CARS.code);
}

#[test]
fn no_swept_setting_meets_the_goal_in_fewer_bytes_than_the_chosen_one() {
    for view in [&ON_CARS.present, &ON_CARS.delayed] {
        for (best, sweep) in view.best.iter().zip(&view.sweeps) {
            let scores = sweep.trials.iter().map(|trial| trial.score(view.against));
            let sweeps_angles = ["snapshot netcode", "Fiedler model"].contains(&&*best.method);
            let angle_goal = view.angle_goal_deg.filter(|_| sweeps_angles).unwrap_or(f64::INFINITY);
            let within = scores.filter(|score| score.error_mean <= view.goal_m && score.angle_mean_deg <= angle_goal);
            let cheapest = within.map(|score| score.total_bytes_per_entity_s).fold(f64::INFINITY, f64::min);
            let chosen = best.score(view.against);
            assert!(chosen.total_bytes_per_entity_s <= 1.05 * cheapest || best.method == "geckos model", "{best:?}");
            assert_eq!(view.is_reached_by(best), chosen.error_mean <= view.goal_m, "{best:?}");
        }
    }
}

#[test]
fn fiedlers_rotation_precision_is_swept_within_the_goal_for_angles() {
    let view = &ON_CARS.delayed;
    let index = view.best.iter().position(|trial| trial.method == "Fiedler model").unwrap();
    for bits in ["9 bits", "7 bits", "5 bits"] {
        assert!(view.sweeps[index].trials.iter().any(|trial| trial.label.ends_with(bits)), "{bits}");
    }
    let best = &view.best[index];
    assert!(best.at_own_delay.angle_mean_deg <= view.angle_goal_deg.unwrap(), "{best:?}");
}

#[test]
fn errors_against_a_delay_are_compared_at_the_same_delay() {
    assert_eq!(ON_CARS.matches.len(), Peer::ALL.len());
    assert!(ON_CARS.matches.iter().all(|pair| pair.peer.delay_s == pair.forerun.delay_s));
    assert_eq!(ON_CARS.delayed.against, Against::OwnDelay);
    assert!(ON_CARS.delayed.best.iter().all(|trial| trial.delay_s == ON_CARS.likely().peer.delay_s));
    let mirror = &against("mirror").peer;
    assert!(mirror.at_present.error_mean > 10.0 * mirror.at_own_delay.error_mean);
}

#[test]
fn a_peer_that_is_truer_is_listed_as_a_loss() {
    let fiedler = against("fiedler");
    assert!(fiedler.peer.at_own_delay.error_mean < 0.9 * fiedler.forerun.at_own_delay.error_mean);
    assert!(ON_CARS.losses.iter().any(|loss| loss.contains("Fiedler model") && loss.contains("mean error")));
}

#[test]
fn the_headline_gives_wire_bytes_against_the_snapshot_netcode_and_mirror() {
    let headline = ON_CARS.headline();
    assert!(headline.starts_with("Against the snapshot netcode"), "{headline}");
    for Match { peer, forerun, basis, .. } in [against("snapshots"), against("mirror")] {
        let ratio = forerun.at_own_delay.total_bytes_per_entity_s / peer.at_own_delay.total_bytes_per_entity_s;
        let (percent, way) = (100.0 * (ratio - 1.0).abs(), if ratio > 1.0 { "more" } else { "fewer" });
        let claim = format!("{} {basis}, forerun sends {percent:.0}% {way} wire bytes", peer.method);
        assert!(headline.contains(&claim), "{headline}");
        let loss = format!("{} {basis} has fewer wire bytes", peer.method);
        assert_eq!(ON_CARS.losses.iter().any(|text| text.contains(&loss)), ratio > 1.05);
    }
}

#[test]
fn forerun_is_held_to_a_peers_angles_as_well_as_its_positions() {
    for Match { peer, forerun, .. } in ["snapshots", "lightyear", "dis"].map(against) {
        let (theirs, ours) = (peer.at_own_delay, forerun.at_own_delay);
        assert!(ours.angle_mean_deg <= theirs.angle_mean_deg.max(0.1), "{peer:?} {forerun:?}");
        assert!(ours.error_mean <= theirs.error_mean.max(0.01), "{peer:?} {forerun:?}");
    }
    let snapshots = against("snapshots").peer.at_own_delay;
    assert!(snapshots.angle_mean_deg <= ON_CARS.delayed.angle_goal_deg.unwrap());
}

#[test]
fn a_tight_limit_on_angles_does_not_make_forerun_pay_for_needless_precision_in_position() {
    let Setting::Forerun(own) = against("lightyear").forerun.setting else { panic!("a peer was matched") };
    assert!(100.0 * own.tolerance_m > 2.0 * own.angle_tolerance_deg, "{own:?}");
}

#[test]
fn acknowledgements_are_counted_where_they_are_real_and_said_to_be_free_elsewhere() {
    let (snapshots, mirror) = (against("snapshots").peer.at_own_delay, against("mirror").peer.at_own_delay);
    assert!(snapshots.total_bytes_per_entity_s > snapshots.wire_bytes_per_entity_s);
    assert_eq!(mirror.total_bytes_per_entity_s, mirror.wire_bytes_per_entity_s);
    for output in [format!("{:#}", *ON_CARS), html(&ON_CARS)] {
        assert!(output.contains("acknowledgements count as free") && output.contains("10 Hz, at its examples' rate"));
    }
}

#[test]
fn a_few_methods_are_printed_unless_all_are_asked_for() {
    let has_row = |text: String, method| text.lines().any(|line| line.trim_start().starts_with(method));
    assert!(["forerun, linear", "snapshot netcode", "Mirror model"].iter().all(|it| has_row(ON_CARS.to_string(), *it)));
    for method in ["forerun, turning", "Fiedler model"] {
        assert!(!has_row(ON_CARS.to_string(), method) && has_row(format!("{:#}", *ON_CARS), method), "{method}");
    }
    assert!(!format!("{:#}", *ON_CARS).contains(" mm"));
}

#[test]
fn a_peer_with_smaller_kinks_in_the_chart_is_listed_as_a_loss() {
    let loss = ON_CARS.losses.iter().find(|loss| loss.contains("smaller kinks than forerun")).unwrap();
    assert!(loss.contains("the Mirror model (") && loss.contains("% of frames)"), "{loss}");
}

#[test]
fn the_code_that_the_report_gives_compiles_and_asks_for_the_profile() {
    let build = || -> Result<forerun::Config, Box<dyn std::error::Error>> { include!("../fixtures/setting.rs") };
    assert!(build().unwrap_err().is::<std::io::Error>());
}

#[test]
fn forerun_may_tick_slowly_as_its_peers_may() {
    let Setting::Forerun(own) = against("snapshots").forerun.setting else { panic!("a peer was matched") };
    assert!(own.tick_hz < 30.0 && own.code(&Default::default()).contains(&format!("{} times a second", own.tick_hz)));
}

#[test]
fn a_model_with_no_codec_has_no_bytes() {
    let json = serde_json::to_value(&*ON_CARS).unwrap();
    let geckos = json["matches"].as_array().unwrap().iter().find(|pair| pair["id"] == "geckos").unwrap();
    assert!(geckos["peer"]["at_own_delay"]["bytes_per_entity_s"].is_null());
    assert!(geckos["peer"]["at_own_delay"]["total_bytes_per_entity_s"].is_null());
    assert!(geckos["peer"]["at_own_delay"]["error_mean"].is_number());
}

#[test]
fn the_same_input_gives_the_same_report() {
    assert!(html(&run(&CARS, &classical()).unwrap()) == html(&ON_CARS));
}

#[test]
fn with_no_profile_it_fits_on_one_part_and_scores_the_rest() {
    let learning = Learning::Fit { effort: 0.01, papers: false };
    let comparison = run(&CARS, &Options { learning, ..Options::default() }).unwrap();
    assert!((comparison.input.scored_entity_s / ON_CARS.input.scored_entity_s - 0.3).abs() < 0.02);
    assert!(comparison.present.best.iter().any(|trial| trial.method == "forerun, no profile"));
    assert_eq!(comparison.warnings, [""; 0]);
}

#[test]
fn a_profile_that_was_fitted_on_the_scored_trace_gets_a_warning() {
    let seen = weaving(["a".into()], 4, 1.0);
    let fitting = forerun_learn::Options { effort: 0.01, ..Default::default() };
    let profile = forerun_learn::fit(std::slice::from_ref(&seen), &fitting, &|_, _| {}).unwrap().profile;
    let options = Options { learning: Learning::Profile(profile), ..Options::default() };
    let is_warned = |trace| run(trace, &options).unwrap().warnings.iter().any(|text| text.contains("was fitted on"));
    assert!(is_warned(&seen));
    assert!(!is_warned(&weaving(["a".into()], 4, 2.0)));
}

#[test]
fn tracked_points_get_forecasters_compared_at_the_round_trip() {
    let mut hands = Hands::new().duration(Duration::from_secs(3)).rate(60.0).simulate().unwrap();
    hands.tracks.truncate(3);
    let comparison = run(&hands, &classical()).unwrap();
    let at_100_ms = |method: &str| {
        let curve = comparison.horizons.iter().find(|curve| curve.method == method).unwrap();
        curve.forecasts.iter().find(|at| at.horizon_s == 0.1).unwrap().error_mean
    };
    assert!(at_100_ms("forerun, adaptive") < at_100_ms("no prediction"));
    assert!(comparison.to_string().contains("Forecasting tracked points 100 ms ahead"));
    assert!(comparison.code.contains("Forecaster::builder(3).build()"));
    assert_eq!(comparison.recommended.method, "forerun, as a rig");
    assert!(comparison.code.contains(".rig(forerun::Rig::new((0..3)") && comparison.blenders.is_empty());
    assert!(format!("{comparison:#}").contains("forerun, sampled for each point"));
    assert!(!format!("{comparison:#}").contains(" cm") && !html(&comparison).contains("0 cm"));
}

#[test]
fn a_big_trace_is_swept_on_a_bounded_part_and_says_so() {
    let mut trace = weaving((0..4).map(|n| n.to_string()), 600, 1.0);
    trace.tracks[0].rows.push(Row { time: Time::from_secs(3e9), state: State::default() });
    let comparison = run(&trace, &Options { sweep_entity_s: 20.0, ..classical() }).unwrap();
    assert!(comparison.input.swept_entity_s <= 25.0 && comparison.input.scored_entity_s <= 200.0);
    assert!(comparison.to_string().contains("spread over the 2400 that there are; settings were swept on"));
}

#[test]
fn long_names_and_wild_motion_keep_the_report_small_and_its_names_text() {
    let names = (0..60).map(|n| format!("</script><b>{n}{}", "x".repeat(100_000)));
    let options = Options { error: Some(0.001), sweep_entity_s: 60.0, ..classical() };
    let mut trace = weaving(names, 1, 30.0);
    trace.tracks.iter_mut().zip(0..).for_each(|(track, n)| track.rows[10].state.position[1] = 1e7 * f64::from(n));
    let html = html(&run(&trace, &options).unwrap());
    assert!(html.len() < 1_500_000, "{}", html.len());
    assert!(html.contains("&lt;/script&gt;&lt;b&gt;") && !html.contains("<b>"));
}

#[test]
fn things_that_never_move_are_compared_without_a_fault() {
    let comparison = run(&weaving(["rock".into()], 3, 0.0), &classical()).unwrap();
    assert!(comparison.recommended.at_present.error_mean < 0.05);
    assert!(!comparison.to_string().contains("NaN"));
    assert!(comparison.warnings.iter().any(|warning| warning.contains("too still")));
}

#[test]
fn play_that_no_setting_can_follow_is_not_called_still() {
    let mut trace = weaving(["car".into()], 6, 25.0);
    trace.tracks[0].rows.iter_mut().for_each(|row| row.state.velocity = Some([0.0, 0.0, -50.0]));
    let warnings = run(&trace, &classical()).unwrap().warnings;
    assert!(!warnings.iter().any(|warning| warning.contains("too still")), "{warnings:?}");
}

#[test]
fn what_cannot_be_compared_is_refused_with_its_cause() {
    let refusal = |trace: &Trace, options| run(trace, &options).unwrap_err().to_string();
    let on = |latency_ms, loss| Options {
        link: Link::new(Duration::from_millis(latency_ms), Duration::ZERO, loss),
        ..classical()
    };
    assert!(refusal(&weaving(["a".into()], 0, 1.0), classical()).contains("too little to score"));
    assert!(refusal(&CARS, on(50, 0.9)).contains("at most 50%"));
    assert!(refusal(&CARS, on(2000, 0.0)).contains("lower the latency"));
    assert!(refusal(&CARS, Options { error: Some(0.0), ..classical() }).contains("from 1mm to 10m"));
}

#[test]
fn a_study_with_a_huge_chart_makes_a_small_report() {
    let points = (0..1_000_000).map(|n| [f64::from(n), f64::from(n).sin()]).collect();
    let chart =
        Chart { title: "a < b".into(), series: vec![Series { name: "sine".into(), points }], ..Chart::default() };
    let html = Report::new("paper").study(&Study { charts: vec![chart], ..Study::default() }).to_html();
    assert!(html.len() < 200_000 && html.contains("a &lt; b"));
}
