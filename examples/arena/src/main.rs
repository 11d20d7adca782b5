//! Runs a server or a bot. With no command it runs a server, and starts each bot as a process of its own.

mod commentary;

use std::net::{Ipv4Addr, SocketAddr};
use std::process::Child;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand, value_parser};
use forerun::{Config, Profile};
use forerun_arena::game::{Bot, STEPS_PER_SECOND, World};
use forerun_arena::net::udp::{self, ClientTransport, ServerTransport};
use forerun_arena::net::{Clock, GameClient, GameServer, KillCam, settings};
use renet::{RenetClient, RenetServer};

/// An example game for forerun: a headless shooter, played by bots over UDP
#[derive(Parser)]
#[command(name = "arena", args_conflicts_with_subcommands = true)]
struct Args {
    /// How many bots play on this machine; the last joins halfway through
    #[arg(long, default_value_t = 12, value_parser = value_parser!(u32).range(1..=udp::MAX_CLIENTS as i64))]
    bots: u32,
    /// How long they play
    #[arg(long, default_value_t = 20, value_parser = value_parser!(u32).range(2..=86_400))]
    seconds: u32,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run only a server, until it is stopped
    Server {
        #[arg(default_value = "127.0.0.1:5000")]
        address: SocketAddr,
    },
    /// Run only one bot
    Bot {
        #[arg(default_value = "127.0.0.1:5000")]
        server: SocketAddr,
        /// How long it plays
        #[arg(long, default_value_t = 20, value_parser = value_parser!(u32).range(1..=86_400))]
        seconds: u32,
        /// Print a map of what it sees, a second after it joins
        #[arg(long)]
        map: bool,
    },
}

fn main() -> Result<()> {
    let (args, config) = (Args::parse(), settings::config(Some(&Profile::from_bytes(settings::PROFILE)?))?);
    match args.command {
        Some(Command::Server { address }) => serve(&config, address, |_, _| Ok(true)),
        Some(Command::Bot { server, seconds, map }) => play(&config, server, seconds, map),
        None => host_match(&config, args.bots, args.seconds),
    }
}

/// Serves for as long as `goes_on` says so.
fn serve(
    config: &Config,
    address: SocketAddr,
    mut goes_on: impl FnMut(SocketAddr, &World) -> Result<bool>,
) -> Result<()> {
    let (mut transport, mut renet) = (ServerTransport::listen(address)?, RenetServer::new(settings::connection()));
    let (mut server, address) = (GameServer::new(config, 1)?, transport.address());
    let (mut clock, mut scores) = (Clock::new(Instant::now(), 1), commentary::Scores::default());
    println!("server: listening on {address}");
    while goes_on(address, &server.world)? {
        let (_, elapsed) = clock.wait();
        transport.update(elapsed, &mut renet);
        // Each flush also sends a packet of renet's own, so flush only when there is something to send.
        if server.step(clock.now(), &mut renet)? {
            transport.flush(&mut renet)?;
        }
        scores.follow(&server.world);
    }
    Ok(())
}

fn play(config: &Config, server: SocketAddr, seconds: u32, prints_map: bool) -> Result<()> {
    let id = std::process::id().into();
    let (mut transport, mut renet) = (ClientTransport::connect(server, id)?, RenetClient::new(settings::connection()));
    let (mut client, mut kill_cam) = (GameClient::new(config, Bot::new(id))?, KillCam::default());
    let (mut clock, mut played) = (Clock::new(Instant::now(), 1), 0);
    while played < seconds * STEPS_PER_SECOND {
        let (frame, elapsed) = clock.wait();
        transport.update(elapsed, &mut renet)?;
        if client.step(frame, clock.now(), &mut renet)? {
            transport.flush(&mut renet)?;
        }

        let Some(player) = &client.player else { continue };
        played += 1;
        if let Some(viewing) = kill_cam.frame(frame, client.receiver(), player.id)? {
            commentary::kill_cam(player, &viewing);
        }
        if prints_map && played == STEPS_PER_SECOND {
            commentary::map(player, &client);
        }
        if played == seconds * STEPS_PER_SECOND {
            commentary::summary(player, &client, seconds);
        }
    }
    transport.disconnect();
    Ok(())
}

fn host_match(config: &Config, count: u32, seconds: u32) -> Result<()> {
    let (program, mut bots) = (std::env::current_exe()?, Vec::new());
    serve(config, (Ipv4Addr::LOCALHOST, 0).into(), |address, world| {
        let is_halfway = world.steps >= seconds / 2 * STEPS_PER_SECOND;
        while bots.len() < (count - u32::from(!is_halfway)) as usize {
            let rest = if is_halfway { seconds - seconds / 2 } else { seconds };
            let mut bot = std::process::Command::new(&program);
            bot.args(["bot", &address.to_string(), "--seconds", &rest.to_string()]).args(is_halfway.then_some("--map"));
            bots.push(bot.spawn()?);
        }
        let statuses = bots.iter_mut().map(Child::try_wait).collect::<Result<Vec<_>, _>>()?;
        ensure!(statuses.iter().flatten().all(|status| status.success()), "a bot failed");
        Ok(!is_halfway || statuses.contains(&None) || !world.players.is_empty())
    })
}
