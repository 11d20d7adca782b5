//! Times forerun's networks beside ONNX Runtime and tract, and prints tables in Markdown. `run` starts it.

mod engines;
mod measure;
mod network;

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::measure::{EngineKind, Measurement, measure, quartiles};
use crate::network::Network;

struct Case<'a> {
    network: &'a Network,
    rows: usize,
    measurements: Vec<Measurement>,
}

impl Case<'_> {
    /// The fastest measurement among these engines.
    fn best(&self, kinds: &[EngineKind]) -> &Measurement {
        let measurements = self.measurements.iter().filter(|measurement| kinds.contains(&measurement.kind));
        measurements.min_by(|a, b| a.median().total_cmp(&b.median())).expect("every engine runs every case")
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
    let (folder, mut cases) = (Path::new(folder), Vec::new());
    let file = folder.join("networks/networks.json");
    let text = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let networks: Vec<Network> = serde_json::from_slice(&text)?;
    for network in &networks {
        for &rows in &network.batches {
            cases.push(Case { network, rows, measurements: measure(network, rows, folder, &environment)? });
        }
    }
    print_every_form(&cases);
    print_summary(&cases, peak);
    Ok(())
}

fn print_every_form(cases: &[Case<'_>]) {
    println!("| Network | Rows | Engine | Form | µs, median (quartiles) | Error (%) |\n{}|", "| --- ".repeat(6));
    for Case { network, rows, measurements } in cases {
        for Measurement { kind, form, error, seconds } in measurements {
            let time = spread(quartiles(seconds.iter().map(|seconds| seconds * 1e6)));
            println!("| {} | {rows} | {} | {form} | {time} | {:.5} |", network.title, kind.name(), 100.0 * error);
        }
    }
}

fn print_summary(cases: &[Case<'_>], peak: Option<f64>) {
    println!("\nMedian µs for a batch in each engine's fastest form, and how many times as fast forerun is.\n");
    let peers = EngineKind::PEERS.map(EngineKind::name).join(" | ");
    println!("| Network | Rows | forerun | {peers} | Against the faster f32 | Against the fastest | Share of peak |");
    println!("{}|", "| --- ".repeat(9));
    for case in cases {
        let ours = case.best(&[EngineKind::Forerun]);
        let times = EngineKind::PEERS.map(|kind| figure(case.best(&[kind]).median() * 1e6)).join(" | ");
        let speedup = |kinds: &[EngineKind]| spread(ours.speedup_over(case.best(kinds)));
        let rate = (case.rows * case.network.products()) as f64 / ours.median();
        println!(
            "| {} | {} | {} | {times} | {} | {} | {} |",
            case.network.title,
            case.rows,
            figure(ours.median() * 1e6),
            speedup(&[EngineKind::OnnxRuntime, EngineKind::Tract]),
            speedup(&EngineKind::PEERS),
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
