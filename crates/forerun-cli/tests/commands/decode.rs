//! `decode`, on the packets of `replay` and on captures from both ends of a running game.

use std::fs;
use std::time::Duration;

use forerun::{
    Channel, ChannelId, Config, ConfigBuilder, EntityId, Extra, Kind, Profile, Receiver, Replication, Sender, State,
    Time, ViewerId,
};
use forerun_lab::Link;
use forerun_trace::{Capture, End};
use serde_json::Value;

use crate::channels::{NAMES, bytes_of, json, record};
use crate::folder::Folder;

const PROFILE: &[u8] = include_bytes!("../../../forerun/tests/fixtures/cars-v1.profile");

fn count(figure: &Value) -> usize {
    figure.as_u64().unwrap() as usize
}

/// Settings that `decode` is not told of.
fn game() -> ConfigBuilder {
    let runner = Replication::default().predictor_named("linear").extra(Extra::Stepped).channel("jump", Channel::Pulse);
    Config::builder().kind_named("runner", runner)
}

/// Plays 6 s, capturing to `server.csv` and `client.csv.gz`. Entity 1 turns back at 3 s, while the link is down for
/// 400 ms, and ends at 5 s. The viewer controls entity 2. Returns how many of the sender's packets were lost.
fn play(folder: &Folder, server: ConfigBuilder, client: ConfigBuilder) -> usize {
    let (mut sender, mut receiver) = (Sender::new(&server.build().unwrap()), Receiver::new(&client.build().unwrap()));
    let mut at_server = Capture::create(folder.path("server.csv"), End::Sender).unwrap();
    let mut at_client = Capture::create(folder.path("client.csv.gz"), End::Receiver).unwrap();
    let link = Link::new(Duration::from_millis(40), Duration::ZERO, 0.0);
    let [mut down, mut up] = [0, 1].map(|way| forerun_lab::Channel::new(link, way));
    let (viewer, [runner, own], mut lost) = (ViewerId(0), [1, 2].map(EntityId), 0);
    sender.add_viewer(viewer);
    for entity in [runner, own] {
        sender.spawn(Time::ZERO, entity, Kind::named("runner"), &State::default()).unwrap();
    }
    sender.set_controller(own, Some(viewer)).unwrap();
    for tick in 1..300 {
        let (now, local) = (Time::from_millis(20 * tick), Time::from_millis(20 * tick + 100_000));
        let state = State::at([15.0 - 0.1 * (tick - 150).abs() as f64, 0.0, 0.0]).with_extras(&[1.0]);
        sender.confirm(now, own, tick as u32, &state).unwrap();
        match tick {
            ..250 => sender.update(now, runner, &state).unwrap(),
            250 => sender.despawn(now, runner).unwrap(),
            _ => {}
        }
        if tick == 100 {
            sender.pulse(now, runner, ChannelId::named("jump")).unwrap();
        }
        sender.tick(now);
        while let Some(packet) = sender.packet(viewer).unwrap() {
            at_server.sent(now, packet).unwrap();
            lost += usize::from((150..170).contains(&tick) || down.send(now, packet).is_none());
        }
        while let Some(packet) = down.receive(now) {
            at_client.received(local, &packet).unwrap();
            receiver.receive(local, &packet).unwrap();
        }
        receiver.advance(local);
        if let Some(packet) = receiver.packet(local) {
            at_client.sent(local, packet).unwrap();
            up.send(now, packet);
        }
        while let Some(packet) = up.receive(now) {
            at_server.received(now, &packet).unwrap();
            sender.receive(now, viewer, &packet).unwrap();
        }
    }
    lost
}

#[test]
fn the_fields_add_up_to_the_packets_of_a_replay_lost_ones_too() {
    let folder = Folder::new();
    record(&folder, "match.csv", 8, 0);
    let mut by_predictor = Vec::new();
    for predictor in ["sampled", "accelerating"] {
        folder.succeed(&format!("replay match.csv --predictor {predictor} --jitter 40ms --packets packets.csv"));
        let (text, summary) =
            (folder.read("packets.csv"), json(&folder, &format!("decode packets.csv --names {NAMES}")));
        let bytes: usize = text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().len() / 2).sum();
        assert!((bytes_of(&summary, "") - bytes as f64).abs() < 1e-6);
        let down = &summary["down"];
        assert_eq!(count(&down["lost"]), text.matches(",,down,").count());
        assert!(count(&down["lost"]) > 0 && count(&down["late"]) > 0, "{down}");
        assert_eq!((count(&down["unread"]), count(&summary["up"]["unread"]), count(&summary["spawns"])), (0, 0, 4));
        // Headers are what the other fields leave over, so this bounds any bits that those miss or count twice.
        let header = bytes_of(&summary, ":headers") / count(&down["packets"]) as f64;
        assert!((4.0..7.0).contains(&header), "{header}");
        for field in ["slots", "schemas", "identity", "time", "curve", "position", "extra", "lists", "channel aim"] {
            assert!(bytes_of(&summary, &format!("player:{field}")) > 1.0, "{field}: {summary}");
        }
        assert_eq!(bytes_of(&summary, "player:orientation") + bytes_of(&summary, "door:channel aim"), 0.0);
        by_predictor.push(bytes_of(&summary, "player:rates") / bytes_of(&summary, "player:position"));
    }
    assert!(by_predictor[0] < 0.3 && by_predictor[1] > 1.0, "{by_predictor:?}");
}

#[test]
fn a_capture_from_either_end_explains_a_jerk() {
    let folder = Folder::new();
    let lost = play(&folder, game().without_checksum(), game().without_checksum());
    for (file, origin) in [("server.csv", 0), ("client.csv.gz", 100)] {
        let summary = json(&folder, &format!("decode {file} --names runner,jump"));
        assert_eq!([&summary["down"]["lost"], &summary["down"]["unread"]].map(count), [lost, 0], "{file}");
        assert_eq!(["spawns", "despawns", "pulses"].map(|key| count(&summary[key])), [2, 1, 1], "{file}");
        assert!(bytes_of(&summary, "runner:confirmations") > 100.0 && bytes_of(&summary, ":acknowledgements") > 100.0);
        let largest = &summary["largest_corrections"][0];
        assert!(largest["cause"] == "lost packet" && largest["metres"].as_f64() > Some(2.0), "{file}: {summary}");

        let (from, to) = (origin + 3, origin + 4);
        let text = folder.succeed(&format!("decode {file} --names runner --entity 1 --from {from}s --to {to}"));
        assert!(text.contains("LOST") && text.contains("entity 1 (runner) is CORRECTED by"), "{text}");
        assert!(
            ["entity 2", "acknowledges", "spawns\n", "despawns\n"].iter().all(|line| !text.contains(line)),
            "{text}"
        );
        let text = folder.succeed(&format!("decode {file} --names jump"));
        for line in ["no checksum", "pulses jump", "confirms input 200 at (10.00, 0.00, 0.00)", "ends at 5.000 s"] {
            assert!(text.contains(line), "{file}: {line}");
        }
    }
}

#[test]
fn a_one_way_link_and_a_viewer_without_the_profile_need_no_flags() {
    let folder = Folder::new();
    play(&folder, game().profile(&Profile::from_bytes(PROFILE).unwrap()), game());
    let (_, text, warnings) = folder.run("decode client.csv.gz");
    assert!(text.contains("refuses the profile") && text.contains("2 spawns, 1 despawns"), "{text}");
    assert!(warnings.contains("a part of the capture was not read"), "{warnings}");

    folder.succeed("simulate cars --cars 2 --duration 3s --out cars.csv");
    let trace = forerun_trace::read(folder.path("cars.csv")).unwrap();
    let config = Config::builder().one_way(Duration::from_millis(50)).build().unwrap();
    fs::write(folder.path("one-way.csv"), forerun_lab::Replay::new(&trace, &config).run().unwrap().packets_csv())
        .unwrap();
    let summary = json(&folder, "decode one-way.csv");
    assert_eq!([&summary["down"]["unread"], &summary["up"]["packets"], &summary["spawns"]].map(count), [0, 0, 2]);
}

#[test]
fn what_cannot_be_decoded_is_named() {
    let folder = Folder::new();
    fs::write(folder.path("cars.profile"), PROFILE).unwrap();
    fs::write(folder.path("other.profile"), Profile::from_contents(&Default::default()).unwrap().as_bytes()).unwrap();
    folder.succeed("simulate cars --cars 2 --duration 3s --rate 30 --out cars.csv");
    folder.succeed("replay cars.csv --profile cars.profile --packets packets.csv.gz");
    folder.succeed("replay cars.csv --loss 0 --packets plain.csv");
    let (packed, plain) = (fs::read(folder.path("packets.csv.gz")).unwrap(), folder.read("plain.csv"));
    let lines: Vec<&str> = plain.split_inclusive('\n').collect();
    fs::write(folder.path("cut.gz"), &packed[..packed.len() / 2]).unwrap();
    fs::write(folder.path("late.csv"), [&lines[..1], &lines[60..]].concat().concat()).unwrap();
    fs::write(folder.path("bad.csv"), [lines[0], lines[1], "1,2,down,0g\n"].concat()).unwrap();
    fs::write(folder.path("noise.csv"), plain.clone() + "3,3,down,\n3,3,down,0102\n9e9,9e9,up,\n-9e9,,up,ff\n")
        .unwrap();
    for (args, cause) in [
        ("packets.csv.gz", "coded with a profile"),
        ("packets.csv.gz --profile other.profile", "another profile"),
        ("cars.csv", "not a capture"),
        ("late.csv", "capture from the very first"),
        ("bad.csv", "line 3: its payload"),
        ("plain.csv --from 2s --to 1s", "later than"),
        ("missing.csv", "missing.csv"),
    ] {
        let error = folder.fail(&format!("decode {args}"));
        assert!(error.contains(cause), "{args}: {error}");
    }
    let cut = json(&folder, "decode cut.gz --profile cars.profile --names hatchback");
    assert!(cut["warnings"][0].as_str().unwrap().contains("cut short") && bytes_of(&cut, "hatchback:position") > 0.0);
    let noise = json(&folder, "decode noise.csv");
    assert_eq!([&noise["down"]["unread"], &noise["up"]["unread"]].map(count), [2, 2]);
}

#[test]
fn a_closed_pipe_ends_the_timeline_quietly() {
    let folder = Folder::new();
    folder.succeed("simulate cars --duration 20s --out cars.csv");
    folder.succeed("replay cars.csv --packets packets.csv");
    let mut child = folder.start("decode packets.csv");
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
