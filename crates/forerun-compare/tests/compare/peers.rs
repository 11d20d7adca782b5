//! The peer models send what their sources say, and fail as their designs do.

use std::time::Duration;

use forerun::{State, Time};
use forerun_compare::peers::{Dis, Model, Peer, Playout, Reckoning, Scheme, Snapshots};
use forerun_lab::{Link, Score, Scorer};
use forerun_trace::{Columns, OrientationColumns, Row, Trace, Track};
use glam::Quat;

pub const CLEAN: Link = Link::new(Duration::from_millis(50), Duration::ZERO, 0.0);
pub const LOSSY: Link = Link::new(Duration::from_millis(50), Duration::from_millis(10), 0.1);

/// 20 s at 60 Hz of entities that follow `path`, which gives a position and a yaw.
pub fn trace(entities: usize, path: impl Fn(f64) -> ([f64; 3], f64)) -> Trace {
    let row = |frame: i32| {
        let seconds = f64::from(frame) / 60.0;
        let (position, yaw) = path(seconds);
        let state = State::at(position).with_orientation(Quat::from_rotation_y(yaw as f32).to_array());
        Row { time: Time::from_secs(seconds), state }
    };
    let mut columns = Columns::default();
    columns.orientation = OrientationColumns::Quaternion;
    Trace::new(columns, (0..entities).map(|n| Track::new(n.to_string(), (0..=1200).map(row).collect())).collect())
}

/// At `speed` metres a second, on a circle of 10 m.
pub fn circling(entities: usize, speed: f64) -> Trace {
    trace(entities, |t| ([10.0 * (t * speed / 10.0).cos(), 0.0, -10.0 * (t * speed / 10.0).sin()], t * speed / 10.0))
}

pub fn score(truth: &Trace, playout: &Playout, delay: Duration) -> Score {
    let mut scorer = Scorer::default();
    scorer.add_shown(truth, &playout.shown, delay);
    playout.packets.iter().for_each(|&bytes| scorer.add_packet(bytes, true));
    playout.acknowledgements.iter().for_each(|&bytes| scorer.add_packet(bytes, false));
    scorer.add_updates(playout.updates.len() as u64);
    scorer.score()
}

fn at_defaults(name: &str, truth: &Trace, link: Link) -> Score {
    let model = name.parse::<Peer>().unwrap().at_defaults(&link);
    score(truth, &model.run(truth, link), model.delay())
}

#[test]
fn updates_have_the_sizes_and_rates_of_their_sources() {
    let truth = circling(20, 2.0);
    for (name, rate, sizes) in [
        ("mirror", 20.0, 14.0..15.0),
        ("mirror-unreliable", 20.0, 21.0..21.5),
        ("lightyear", 10.0, 42.9..45.0),
        ("fiedler", 60.0, 6.0..8.0),
    ] {
        let score = at_defaults(name, &truth, CLEAN);
        assert!((score.updates_per_entity_s - rate).abs() < 0.1, "{name}: {score:?}");
        assert!(sizes.contains(&(score.bytes_per_entity_s / score.updates_per_entity_s)), "{name}: {score:?}");
    }
    let dis = at_defaults("dis", &truth, CLEAN);
    assert!((dis.bytes_per_entity_s / dis.updates_per_entity_s - 144.0).abs() < 1e-9);
}

#[test]
fn mirrors_unreliable_transform_sends_only_the_axes_and_rotation_that_changed() {
    // Each has 8 bytes of timestamp, 8 of framing and 1 of flags.
    let packets = |path: fn(f64) -> ([f64; 3], f64)| {
        Peer::Snapshots(Scheme::MirrorUnreliable).at_defaults(&CLEAN).run(&trace(1, path), CLEAN).packets.split_off(1)
    };
    assert_eq!(packets(|t| ([t, t, t], t)), [17 + 12 + 4; 400]);
    assert_eq!(packets(|t| ([t, 0.0, t], 0.5)), [17 + 8; 400]);
    assert_eq!(packets(|t| ([1.0, 2.0, 3.0], t)), [17 + 4; 400]);
    // This height crosses the edge of a cell, but never moves by a centimetre.
    assert_eq!(packets(|t| ([t, 0.005 + 0.004 * (9.0 * t).sin(), 0.0], 0.0)), [17 + 4; 400]);
}

#[test]
fn mirrors_hybrid_transform_sends_a_baseline_each_second_and_deltas_against_it() {
    let truth = trace(1, |t| ([2.0 * t.min(10.5), 0.0, 0.0], 0.0));
    let packets = Peer::Snapshots(Scheme::MirrorHybrid).at_defaults(&CLEAN).run(&truth, CLEAN).packets;
    let count = |bytes: usize| packets.iter().filter(|&&size| size == bytes).count();
    // Each has 8 bytes of timestamp and 8 of framing. A delta of over 120 cm takes a second byte, which happens in 8
    // of each second's 20. The entity stops at 10.5 s, and is sent until the baseline at 11 s.
    assert_eq!([count(16 + 28), count(16 + 3 + 4), count(16 + 4 + 4)], [12, 10 * 12 + 20, 10 * 8]);
    assert_eq!(packets.len(), 12 + 220);
}

#[test]
fn mirrors_hybrid_transform_resends_only_a_baseline_and_drops_its_deltas_until_then() {
    let link = Link::new(CLEAN.latency, Duration::ZERO, 0.3);
    let delivered = Snapshots::at_defaults(Scheme::MirrorHybrid, &link).deliver(&circling(1, 10.0), link);
    let arrivals = &delivered.inboxes[0].arrivals;
    let resent: Vec<_> = arrivals.iter().filter(|(arrived, row)| *arrived > row.time + link.latency).collect();
    assert!(!resent.is_empty());
    for (arrived, baseline) in resent {
        assert_eq!(baseline.time.as_secs().fract(), 0.0);
        assert!(arrivals.iter().all(|(other, row)| row.time <= baseline.time || other >= arrived), "{baseline:?}");
    }
    assert!((230..300).contains(&arrivals.len()), "most of the other deltas get through: {}", arrivals.len());
}

#[test]
fn fiedlers_rotation_takes_two_bits_and_three_components_when_it_is_sent_whole() {
    // Eight entities make a byte of each bit. With no baseline, each also has 5 flags and 50 bits of position.
    let truth = circling(8, 5.0);
    let run = |bits| {
        let model = Model::Snapshots(Snapshots {
            rotation_bits: Some(bits),
            ..Snapshots::at_defaults(Scheme::Fiedler, &CLEAN)
        });
        let playout = model.run(&truth, CLEAN);
        (playout.packets[0], score(&truth, &playout, model.delay()).angle_mean_deg)
    };
    let (fine, coarse) = (run(9), run(5));
    assert_eq!((fine.0, coarse.0), (4 + 55 + 29, 4 + 55 + 17));
    // A component has 255 steps on each side of zero, or 15.
    assert!((coarse.1 / fine.1 / (255.0 / 15.0) - 1.0).abs() < 0.15, "{fine:?} {coarse:?}");
}

#[test]
fn interpolation_is_true_to_its_own_delay_and_behind_the_present() {
    let truth = circling(1, 5.0);
    for peer in Peer::ALL.into_iter().filter(|&peer| peer != Peer::Dis) {
        // Lightyear's default buffer does not cover a latency.
        let link = if peer.id() == "lightyear" { Link::new(Duration::ZERO, Duration::ZERO, 0.0) } else { CLEAN };
        let model = peer.at_defaults(&link);
        let playout = model.run(&truth, link);
        let (own, present) = (score(&truth, &playout, model.delay()), score(&truth, &playout, Duration::ZERO));
        assert!(own.error_mean < 0.006 && own.angle_mean_deg < 0.2 && own.coverage > 0.999, "{peer:?}: {own:?}");
        assert!((present.error_mean - 5.0 * model.delay().as_secs_f64()).abs() < 0.01, "{peer:?}: {present:?}");
    }
    assert_eq!(Snapshots::at_defaults(Scheme::Mirror, &CLEAN).delay_ms, 50 + 117);
}

#[test]
fn a_loss_stalls_the_reliable_channel_and_costs_a_resend() {
    let truth = circling(1, 10.0);
    let (reliable, unreliable) =
        (at_defaults("mirror", &truth, LOSSY), at_defaults("mirror-unreliable", &truth, LOSSY));
    assert!(reliable.error_mean > 2.0 * unreliable.error_mean, "{reliable:?} {unreliable:?}");
    assert!(reliable.packets_per_s > 21.0 && unreliable.packets_per_s < 20.1);
}

#[test]
fn only_geckos_pays_for_an_entity_at_rest() {
    let truth = trace(1, |_| ([1.0, 2.0, 3.0], 0.5));
    for peer in Peer::ALL {
        let updates = at_defaults(peer.id(), &truth, CLEAN).updates_per_entity_s;
        assert!(if peer.id() == "geckos" { updates > 19.9 } else { updates < 0.5 }, "{peer:?}: {updates}");
    }
}

#[test]
fn an_entity_that_sets_off_after_a_rest_does_not_creep_first() {
    let truth = trace(1, |t| ([5.0 * (t - 10.0).max(0.0), 0.0, 0.0], 0.0));
    assert!(at_defaults("mirror", &truth, CLEAN).error_max < 0.01);
}

#[test]
fn dis_keeps_to_its_threshold_and_gains_from_the_right_law() {
    let truth = circling(1, 10.0);
    let instant = Link::new(Duration::ZERO, Duration::ZERO, 0.0);
    let run = |reckoning| {
        let model = Model::Dis(Dis { reckoning, tolerance_m: 0.2, angle_tolerance_deg: 10.0 });
        score(&truth, &model.run(&truth, instant), Duration::ZERO)
    };
    let (linear, turning) = (run(Reckoning::Linear), run(Reckoning::Turning));
    assert!((0.15..=0.2).contains(&linear.error_max), "{linear:?}");
    assert!(turning.updates_per_entity_s < 0.5 * linear.updates_per_entity_s);
}

#[test]
fn no_model_sees_the_future() {
    let veering = |veer: f64| trace(2, move |t| ([5.0 * t, 0.0, veer * (t - 9.99).max(0.0)], 0.0));
    let instant = Link::new(Duration::ZERO, Duration::ZERO, 0.0);
    for peer in Peer::ALL {
        let shown = |veer| peer.at_defaults(&instant).run(&veering(veer), instant).shown;
        let before = |shown: Trace| shown.between(Time::ZERO, Time::from_secs(10.0));
        assert_eq!(before(shown(0.0)), before(shown(30.0)), "{peer:?}");
        assert_ne!(shown(0.0), shown(30.0));
    }
}

#[test]
fn a_crowd_is_split_into_packets_that_fit_a_path() {
    let playout = Peer::Snapshots(Scheme::Lightyear).at_defaults(&CLEAN).run(&circling(40, 2.0), CLEAN);
    assert_eq!(playout.packets[..2], [27 * 43, 13 * 43]);
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    assert!("photon".parse::<Peer>().unwrap_err().to_string().contains("mirror, mirror-unreliable, mirror-hybrid"));
}
