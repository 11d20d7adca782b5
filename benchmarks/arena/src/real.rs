//! The match over UDP. This process has the server and the proxies, and a few more have the bots.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use forerun::Time;
use forerun_arena::game::{STEPS_PER_SECOND, step_time};
use forerun_arena::net::udp::{ClientTransport, ServerTransport};
use forerun_arena::net::{Clock, settings};
use forerun_lab::Link;
use renet::{RenetClient, RenetServer};

use crate::netcode::Netcode;
use crate::proxy::Proxy;
use crate::recording::{Recording, screen_path, truth_path};
use crate::report::{Run, Traffic, rifle_hits};
use crate::{Args, START, WATCHERS};

/// The clients' frames fall halfway between the server's steps, so that they seldom want a core at once.
pub const FRAME_PHASE: Duration = Duration::from_micros(8333);

/// 60 receivers that each see 64 players are too many for one core.
const BOTS_PER_PROCESS: u64 = 20;

/// What a process of bots is told.
#[derive(clap::Args)]
pub struct Child {
    /// When every process's clock reads zero, in microseconds of Unix time
    #[arg(long, hide = true, default_value_t = 0)]
    start: u64,
    #[arg(long, hide = true, default_value_t = 0)]
    first_bot: u64,
    /// One for each bot
    #[arg(long, hide = true, requires_all = ["only", "out"])]
    proxy: Vec<SocketAddr>,
}

impl Child {
    pub fn is_given(&self) -> bool {
        !self.proxy.is_empty()
    }
}

pub fn play(args: &Args, netcode: Netcode, folder: &Path) -> Result<Run> {
    let (mut server, mut renet) = (netcode.server(args)?, RenetServer::new(settings::connection()));
    let mut transport = ServerTransport::listen((Ipv4Addr::LOCALHOST, 0).into())?;
    let lead = Duration::from_millis(500);
    let (mut clock, unix_start) =
        (Clock::new(Instant::now() + lead, args.slowdown), SystemTime::UNIX_EPOCH.elapsed()? + lead);
    let (link, counted) = (Link::default().with_seed(args.seed), START..step_time(args.steps()));
    let proxy = |client| Proxy::start(transport.address(), link, client, clock, counted.clone());
    let proxies = (0..args.bots).map(proxy).collect::<Result<Vec<_>, _>>()?;

    let mut children = Vec::new();
    // The watchers have a process to themselves, so that the others' work does not delay their frames.
    let others = (WATCHERS..args.bots).step_by(BOTS_PER_PROCESS as usize);
    for bots in std::iter::once(0..WATCHERS).chain(others.map(|bot| bot..args.bots.min(bot + BOTS_PER_PROCESS))) {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([format!("--only={}", netcode.name()), format!("--seconds={}", args.seconds)]);
        command.args([format!("--seed={}", args.seed), format!("--start={}", unix_start.as_micros())]);
        command.args([format!("--slowdown={}", args.slowdown), format!("--first-bot={}", bots.start)]);
        command.arg("--out").arg(folder);
        command.args(bots.map(|bot| format!("--proxy={}", proxies[bot as usize].address)));
        children.push(command.stdout(Stdio::piped()).spawn()?);
    }

    let (mut truth, mut late_steps) = (Recording::default(), 0);
    for _ in 0..args.steps() {
        let (due, elapsed) = clock.wait();
        late_steps += u32::from(is_late(due, clock.now()));
        transport.update(elapsed, &mut renet);
        if server.step(clock.now(), &mut renet)? {
            transport.flush(&mut renet)?;
        }
        truth.add_truth(server.world());
    }
    ensure!(server.world().players.len() as u64 == args.bots, "not every bot was playing at the end");

    let mut delays_s = Vec::new();
    for child in children {
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "a process of bots failed");
        let output = String::from_utf8(output.stdout)?;
        let mut lines = output.lines();
        late_steps = late_steps.max(lines.next().context("a process of bots printed nothing")?.parse()?);
        delays_s.extend(lines.map(str::parse).collect::<Result<Vec<f64>, _>>()?);
    }
    let add = |[down, up]: [Traffic; 2], more: [Traffic; 2]| [down.plus(more[0]), up.plus(more[1])];
    let [down, up] = proxies.into_iter().map(Proxy::finish).fold(Default::default(), add);
    truth.write(&truth_path(folder))?;
    let late_share = f64::from(late_steps) / f64::from(args.seconds * STEPS_PER_SECOND);
    let delay_s = delays_s.iter().sum::<f64>() / delays_s.len() as f64;
    Ok(Run { down, up, delay_s, late_share, rifle_hits: rifle_hits(server.world()) })
}

/// Prints how many steps were late, and then each watcher's mean delay.
pub fn play_bots(args: &Args) -> Result<()> {
    let Child { start, first_bot, proxy } = &args.child;
    let start = Instant::now() + Duration::from_micros(*start) - SystemTime::UNIX_EPOCH.elapsed()?;
    let (ids, mut bots) = (*first_bot..first_bot + proxy.len() as u64, Vec::new());
    for ((id, &address), client) in ids.clone().zip(proxy).zip(args.only[0].clients(args.seed, ids)?) {
        let screen = (id < WATCHERS).then(Recording::default);
        bots.push((
            id,
            client,
            RenetClient::new(settings::connection()),
            ClientTransport::connect(address, id)?,
            screen,
        ));
    }
    let (mut clock, mut late_steps) = (Clock::new(start + FRAME_PHASE * args.slowdown, args.slowdown), 0);
    for _ in 0..args.steps() {
        let (due, elapsed) = clock.wait();
        late_steps += u32::from(is_late(due, clock.now()));
        for (_, client, renet, transport, screen) in &mut bots {
            transport.update(elapsed, renet)?;
            if client.step(due + FRAME_PHASE, clock.now() + FRAME_PHASE, renet)? {
                transport.flush(renet)?;
            }
            screen.iter_mut().for_each(|screen| screen.add_screen(due + FRAME_PHASE, &**client));
        }
    }
    println!("{late_steps}");
    for (id, screen) in bots.into_iter().filter_map(|(id, .., screen)| Some((id, screen?))) {
        println!("{}", screen.mean_delay_s());
        screen.write(&screen_path(args.out.as_deref().context("no folder was given")?, id))?;
    }
    Ok(())
}

fn is_late(due: Time, now: Time) -> bool {
    due > START && now.secs_since(due) > step_time(1).as_secs()
}
