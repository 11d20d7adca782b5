//! Extra numbers and channels through `replay`, `fit` and `compare`.

use forerun::{Channel, ChannelId, State, Time};
use forerun_trace::Recorder;
use serde_json::Value;

use crate::folder::Folder;

pub const NAMES: &str = "player,door,stamina,aim,ammo,crouch,fire,open";

/// Records three players and a door at 20 Hz. Each `match_number` plays differently, with the same habits.
pub fn record(folder: &Folder, name: &str, seconds: i64, match_number: i64) {
    let channels = [
        ("stamina", Channel::Smooth(0.0)),
        ("aim", Channel::Angle(0.01)),
        ("ammo", Channel::Integer),
        ("crouch", Channel::Flag),
        ("fire", Channel::Pulse),
        ("open", Channel::Integer),
    ];
    let [stamina, aim, ammo, crouch, fire, open] = channels.map(|(name, _)| ChannelId::named(name));
    let mut recorder = Recorder::builder().channels(channels).create(folder.path(name)).unwrap();
    for tick in 0..20 * seconds {
        let now = Time::from_millis(50 * tick);
        for player in 0..3 {
            let own = tick + 37 * player + 1013 * match_number;
            let phase = own as f64 / 20.0;
            let state = State::at([5.0 * phase.sin(), 0.0, 7.0 * (0.7 * phase).cos()])
                .with_extras(&[(1.3 * phase).sin() as f32, (own / 31 % 3) as f32]);
            let values = [
                (stamina, 50.0 + 50.0 * (0.5 * phase).sin()),
                (aim, (2.0 * phase) % std::f64::consts::TAU),
                (ammo, (9000 - own / 7) as f64),
                (crouch, (own / 45 % 2) as f64),
                (fire, (own % 7 == 0).into()),
            ];
            recorder.record_with_channels(now, player, "player", &state, &values).unwrap();
        }
        let opened = (100 * ((tick + match_number) / 6)) as f64;
        recorder.record_with_channels(now, "gate", "door", &State::default(), &[(open, opened)]).unwrap();
    }
    recorder.finish().unwrap();
}

pub fn json(folder: &Folder, command: &str) -> Value {
    serde_json::from_str(&folder.succeed(&format!("{command} --json"))).unwrap()
}

/// The bytes in `decode`'s summary of the fields whose `kind:field` starts so.
pub fn bytes_of(summary: &Value, start: &str) -> f64 {
    let name = |field: &Value| format!("{}:{}", field["kind"].as_str().unwrap_or(""), field["field"].as_str().unwrap());
    let fields = summary["fields"].as_array().unwrap().iter().filter(|field| name(field).starts_with(start));
    fields.map(|field| field["bytes"].as_f64().unwrap()).sum()
}

fn figure(values: &Value, name: &str, key: &str) -> f64 {
    values.as_array().unwrap().iter().find(|value| value["name"] == name).unwrap()[key].as_f64().unwrap()
}

#[test]
fn replay_sends_scores_and_shows_them() {
    let folder = Folder::new();
    record(&folder, "match.csv", 12, 0);
    let figures = json(&folder, "replay match.csv --delay 170ms --shown shown.csv");
    let values = &figures["values"];
    for (name, tolerance) in [("stamina", 0.5), ("aim", 0.01), ("extra_number_0", 0.01)] {
        assert!((figure(values, name, "tolerance") / tolerance - 1.0).abs() < 1e-6, "{name}");
        assert!((0.01..1.0).contains(&(figure(values, name, "error_mean") / tolerance)), "{name}: {values}");
    }
    assert!(["extra_number_1", "ammo", "crouch", "open"].iter().all(|name| figure(values, name, "wrong_share") < 0.1));
    assert!(figure(values, "fire", "pulses") > 80.0 && figure(values, "fire", "pulses_missed") == 0.0);

    let shown = forerun_trace::read(folder.path("shown.csv")).unwrap();
    let fired = shown.tracks[0].channels.iter().find(|channel| channel.is_pulse).unwrap();
    assert_eq!((shown.columns.extras, shown.columns.channels.len()), (2, 6));
    assert!((33..=35).contains(&fired.changes.len()), "{fired:?}");

    let loose = json(&folder, "replay match.csv --delay 170ms --channel-tolerance player:stamina=8,aim=20deg");
    assert!(figure(&loose["values"], "stamina", "error_mean") > 4.0 * figure(values, "stamina", "error_mean"));
    assert!(loose["bytes_per_entity_s"].as_f64() < figures["bytes_per_entity_s"].as_f64());
    let outage = json(&folder, "replay match.csv --latency 3s");
    assert!(figure(&outage["values"], "fire", "pulses_missed") > 10.0, "{outage}");
    assert!(folder.succeed("replay match.csv").contains("player:stamina (smooth, to 0.5 by default): mean error"));

    for (given, cause) in [("health=1", "player:stamina"), ("aim=1", "needs a unit"), ("fire=1", "sent exactly")] {
        let error = folder.fail(&format!("replay match.csv --channel-tolerance {given}"));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_profile_makes_them_cheaper_on_another_match() {
    let folder = Folder::new();
    record(&folder, "train.csv", 30, 0);
    record(&folder, "test.csv", 12, 1);
    assert!(folder.succeed("fit train.csv --effort 0.05 --out game.profile").contains("aim (angle, to 0.573°)"));
    let [plain, fitted] = ["", " --profile game.profile"].map(|profile| {
        folder.succeed(&format!("replay test.csv --packets packets.csv{profile}"));
        json(&folder, &format!("decode packets.csv --names {NAMES}{profile}"))
    });
    for fields in ["player:channel", "player:extra numbers", "door:channel"] {
        let [plain, fitted] = [&plain, &fitted].map(|summary| bytes_of(summary, fields));
        assert!(fitted < 0.8 * plain, "{fields}: {fitted} against {plain}");
    }
}

#[test]
fn every_method_in_a_comparison_pays_for_them_and_draws_them() {
    let folder = Folder::new();
    record(&folder, "match.csv", 5, 0);
    let trace = forerun_trace::read(folder.path("match.csv")).unwrap();
    let declared = forerun_lab::values::Declarations::of(std::slice::from_ref(&trace)).unwrap();
    let link = forerun_lab::Link::default();
    for model in forerun_compare::peers::Peer::ALL.map(|peer| peer.at_defaults(&link)) {
        let [bare, full] = [model.run(&trace, link), model.run_with(&trace, &declared, link)];
        let added = full.packets.iter().sum::<usize>() - bare.packets.iter().sum::<usize>();
        assert!(added > 200, "{model:?}: {added}");
    }

    let comparison = json(&folder, "compare match.csv --no-fit");
    assert!(comparison["code"].as_str().unwrap().contains(r#".channel("aim", forerun::Channel::Angle(0.01))"#));
    let snapshots = comparison["matches"].as_array().unwrap().iter().find(|pair| pair["id"] == "snapshots").unwrap();
    assert!(figure(&snapshots["values"]["peer"], "extra_number_0", "error_mean") < 0.02, "{snapshots}");
    for pair in comparison["matches"].as_array().unwrap() {
        for values in [&pair["values"]["peer"], &pair["values"]["forerun"]] {
            // Values that were never drawn would be off by 50, and always wrong.
            assert!(figure(values, "stamina", "error_mean") < 2.5, "{}: {values}", pair["id"]);
            assert!(figure(values, "crouch", "wrong_share") < 0.15, "{}: {values}", pair["id"]);
            assert!(figure(values, "ammo", "wrong_share") < 0.5, "{}: {values}", pair["id"]);
            assert!(figure(values, "fire", "pulses") > 25.0 && figure(values, "fire", "pulses_missed") == 0.0);
        }
    }
}
