//! Times a receiver's frame, with its share of the packets. The receivers take turns in rounds.

use std::time::Duration;

use anyhow::Result;
use forerun::{Delay, Replication};

use crate::Setup;
use crate::crowd::TICK;
use crate::scene::Scene;
use crate::screen::{FRAMES_IN_TICK, Screen};
use crate::timing::Spread;

const ENTITIES: usize = 1000;
const TICKS_IN_ROUND: u32 = 4;
const WARM_ROUNDS: usize = 10;
const ROUNDS: usize = 20;

/// Nanoseconds for each entity in each frame, on packets and on drawing, in each warm round.
fn measure(screens: &mut [(Screen<'_>, usize)]) -> Vec<Vec<[f64; 2]>> {
    let mut rounds = vec![Vec::new(); screens.len()];
    for round in 0..WARM_ROUNDS + ROUNDS {
        for ((screen, count), rounds) in screens.iter_mut().zip(&mut rounds) {
            let mut seconds = [0.0; 2];
            (0..TICKS_IN_ROUND).for_each(|_| screen.tick(&mut seconds));
            let frames = f64::from(TICKS_IN_ROUND * FRAMES_IN_TICK) * *count as f64;
            rounds.extend((round >= WARM_ROUNDS).then(|| seconds.map(|seconds| 1e9 * seconds / frames)));
        }
    }
    rounds
}

pub fn run(setup: &Setup) -> Result<()> {
    let delayed = setup.replication.clone().delay(Delay::Fixed(Duration::from_millis(170)));
    let curves = setup.replication.clone().predictor_named("learned");
    let rows = [
        ("snapshot interpolation", setup.untrained().replication(Replication::snapshot_interpolation()), ENTITIES),
        ("no profile", setup.untrained(), ENTITIES),
        ("a profile", setup.trained(), ENTITIES),
        ("the same, drawn 170 ms behind", setup.trained().replication(delayed), ENTITIES),
        ("its `learned` curves", setup.trained().replication(curves), ENTITIES),
        ("a profile, ten times as many", setup.trained(), 10 * ENTITIES),
    ];
    let mut screens = Vec::new();
    for (_, config, count) in &rows {
        screens.push((Screen::new(&config.clone().build()?, Scene::new(&setup.motion, *count)), *count));
    }
    let rounds = measure(&mut screens);
    let both = |row: usize| -> Vec<f64> { rounds[row].iter().map(|[packets, drawing]| packets + drawing).collect() };

    println!("A receiver of {ENTITIES} entities, in ns for each in each frame at 60 Hz");
    println!("  {:32}{:>9}{:>9}{:>7}{:>24}{:>12}", "", "packets", "drawing", "both", "to first", "updates/s");
    for (row, ((name, ..), (screen, count))) in rows.iter().zip(&screens).enumerate() {
        let [packets, drawing] = [0, 1].map(|part| Spread::of(rounds[row].iter().map(|round| round[part])).median());
        let (sum, ratio) = (Spread::of(both(row)).median(), Spread::of_ratio(&both(row), &both(0)));
        let updates =
            screen.receiver.stats().entities.updates as f64 / (screen.ticks * count) as f64 / TICK.as_secs_f64();
        println!("  {name:32}{packets:9.0}{drawing:9.0}{sum:7.0}{ratio:>24}{updates:12.1}");
    }
    let tenfold: Vec<f64> = both(5).iter().map(|nanos| 10.0 * nanos).collect();
    println!("  Ten times the entities take {} times as long", Spread::of_ratio(&tenfold, &both(2)));
    Ok(())
}
