//! The whole match in one thread and in virtual time, which is quick and repeats exactly.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use forerun::Time;
use forerun_arena::game::step_time;
use forerun_arena::net::{settings, udp};
use forerun_lab::{Channel, Link};
use renet::{RenetClient, RenetServer};

use crate::netcode::Netcode;
use crate::real::FRAME_PHASE;
use crate::recording::{Recording, screen_path, truth_path};
use crate::report::{Run, Traffic, rifle_hits};
use crate::{Args, START, WATCHERS};

/// What netcode adds to each payload: a prefix, two bytes of sequence and a tag.
const NETCODE_HEADER: usize = 19;

pub fn play(args: &Args, netcode: Netcode, folder: &Path) -> Result<Run> {
    let (mut server, mut renet) = (netcode.server(args)?, RenetServer::new(settings::connection()));
    let mut clients = Vec::new();
    for (id, client) in (0..).zip(netcode.clients(args.seed, 0..args.bots)?) {
        let mut connection = RenetClient::new(settings::connection());
        connection.set_connected();
        renet.add_connection(id);
        let [down, up] = [0, 1].map(|way| Channel::new(Link::default().with_seed(args.seed), 2 * id + way));
        clients.push((id, client, connection, down, up));
    }
    let (mut truth, mut screens) = (Recording::default(), Vec::from_iter((0..WATCHERS).map(|_| Recording::default())));
    let ([mut downloaded, mut uploaded], elapsed) =
        ([Traffic::default(); 2], Duration::from_secs_f64(step_time(1).as_secs()));
    for now in (1..=args.steps()).map(step_time) {
        renet.update(elapsed);
        for (id, .., up) in &mut clients {
            while let Some(payload) = up.receive(now) {
                udp::split(&payload).try_for_each(|packet| renet.process_packet_from(packet, *id))?;
            }
        }
        let is_tick = server.step(now, &mut renet)?;
        truth.add_truth(server.world());

        let frame = now + FRAME_PHASE;
        for (id, client, connection, down, up) in &mut clients {
            if is_tick {
                send(now, renet.get_packets_to_send(*id)?, down, &mut downloaded);
            }
            connection.update(elapsed);
            while let Some(payload) = down.receive(frame) {
                udp::split(&payload).for_each(|packet| connection.process_packet(packet));
            }
            if client.step(frame, frame, connection)? {
                send(frame, connection.get_packets_to_send(), up, &mut uploaded);
            }
            screens.get_mut(*id as usize).into_iter().for_each(|screen| screen.add_screen(frame, &**client));
        }
    }
    let delay_s = screens.iter().map(Recording::mean_delay_s).sum::<f64>() / WATCHERS as f64;
    truth.write(&truth_path(folder))?;
    (0..).zip(screens).try_for_each(|(id, screen)| screen.write(&screen_path(folder, id)))?;
    Ok(Run { down: downloaded, up: uploaded, delay_s, late_share: 0.0, rifle_hits: rifle_hits(server.world()) })
}

fn send(now: Time, packets: Vec<Vec<u8>>, channel: &mut Channel, traffic: &mut Traffic) {
    for payload in udp::join(packets) {
        channel.send(now, &payload);
        if now >= START {
            traffic.count(payload.len() + NETCODE_HEADER);
        }
    }
}
