//! Times forerun's networks beside ONNX Runtime and tract, and prints tables in Markdown. `run` starts it.

mod engines;
mod network;
mod race;

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::network::Network;
use crate::race::{Runner, Team, quartiles, race};

struct Race<'a> {
    network: &'a Network,
    rows: usize,
    runners: Vec<Runner>,
}

impl Race<'_> {
    /// The fastest form of any of these teams.
    fn best(&self, teams: &[Team]) -> &Runner {
        let runners = self.runners.iter().filter(|runner| teams.contains(&runner.team));
        runners.min_by(|a, b| a.median().total_cmp(&b.median())).expect("every team enters every race")
    }
}

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [library, folder, peak @ ..] = &args[..] else {
        bail!(
            "expected ONNX Runtime's library, the folder that `run` prepared, and perhaps the peak multiply-adds a second"
        );
    };
    let peak: Option<f64> = peak.first().map(|peak| peak.parse()).transpose().context("the peak is not a number")?;
    let environment = ort::init_from(library)?.with_telemetry(false).build()?;
    let (folder, mut races) = (Path::new(folder), Vec::new());
    let file = folder.join("networks/networks.json");
    let text = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let networks: Vec<Network> = serde_json::from_slice(&text)?;
    for network in &networks {
        for &rows in &network.batches {
            races.push(Race { network, rows, runners: race(network, rows, folder, &environment)? });
        }
    }
    print_every_form(&races);
    print_summary(&races, peak);
    Ok(())
}

fn print_every_form(races: &[Race<'_>]) {
    println!("| Network | Rows | Engine | Form | µs, median (quartiles) | Error (%) |\n{}|", "| --- ".repeat(6));
    for Race { network, rows, runners } in races {
        for Runner { team, form, error, seconds } in runners {
            let time = spread(quartiles(seconds.iter().map(|seconds| seconds * 1e6)));
            println!("| {} | {rows} | {} | {form} | {time} | {:.5} |", network.title, team.name(), 100.0 * error);
        }
    }
}

fn print_summary(races: &[Race<'_>], peak: Option<f64>) {
    println!("\nMedian µs for a batch in each engine's fastest form, and how many times as fast forerun is.\n");
    let peers = Team::PEERS.map(Team::name).join(" | ");
    println!("| Network | Rows | forerun | {peers} | Against the faster f32 | Against the fastest | Share of peak |");
    println!("{}|", "| --- ".repeat(9));
    for race in races {
        let ours = race.best(&[Team::Forerun]);
        let times = Team::PEERS.map(|team| figure(race.best(&[team]).median() * 1e6)).join(" | ");
        let lead = |teams: &[Team]| spread(ours.lead_over(race.best(teams)));
        let rate = (race.rows * race.network.products()) as f64 / ours.median();
        println!(
            "| {} | {} | {} | {times} | {} | {} | {} |",
            race.network.title,
            race.rows,
            figure(ours.median() * 1e6),
            lead(&[Team::OnnxRuntime, Team::Tract]),
            lead(&Team::PEERS),
            peak.map_or(String::new(), |peak| format!("{:.0}%", 100.0 * rate / peak)),
        );
    }
    if let Some(peak) = peak {
        println!("\nThe peak is {} billion 16-bit multiply-adds a second.", figure(peak / 1e9));
    }
}

fn spread([low, median, high]: [f64; 3]) -> String {
    format!("{} ({} to {})", figure(median), figure(low), figure(high))
}

/// At least three significant digits.
fn figure(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}
