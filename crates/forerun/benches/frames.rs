//! Times a receiver's frame, with its share of the packets, for simulated cars. The receivers take turns in rounds.

mod support;

use std::time::Duration;

use forerun::{Config, Delay, Replication};
use support::crowd::TICK;
use support::screen::{FRAMES_IN_TICK, Screen};
use support::{Spread, always_learned, learned, trained_samples};

const CARS: usize = 1000;
const TICKS_IN_ROUND: u32 = 4;
const WARM_ROUNDS: usize = 10;
const ROUNDS: usize = 20;

/// Nanoseconds for each entity in each frame, on packets and on drawing, in each warm round.
fn measure(screens: &mut [(Screen, usize)]) -> Vec<Vec<[f64; 2]>> {
    let mut rounds = vec![Vec::new(); screens.len()];
    for round in 0..WARM_ROUNDS + ROUNDS {
        for ((screen, cars), rounds) in screens.iter_mut().zip(&mut rounds) {
            let mut seconds = [0.0; 2];
            (0..TICKS_IN_ROUND).for_each(|_| screen.tick(&mut seconds));
            let frames = f64::from(TICKS_IN_ROUND * FRAMES_IN_TICK) * *cars as f64;
            rounds.extend((round >= WARM_ROUNDS).then(|| seconds.map(|seconds| 1e9 * seconds / frames)));
        }
    }
    rounds
}

fn main() {
    let snapshots = Config::builder().replication(Replication::snapshot_interpolation()).build().unwrap();
    let delayed = Replication::default().delay(Delay::Fixed(Duration::from_millis(170)));
    let rows = [
        ("snapshot interpolation", snapshots, CARS),
        ("samples, with no profile", Config::default(), CARS),
        ("learned, or classical if better", learned(), CARS),
        ("learned for every update", always_learned(Replication::default()), CARS),
        ("the same, drawn 170 ms behind", always_learned(delayed.clone()), CARS),
        ("learned for every update, 10 x", always_learned(Replication::default()), 10 * CARS),
        ("samples, with a profile", trained_samples(Replication::default()), CARS),
        ("the same, drawn 170 ms behind", trained_samples(delayed), CARS),
    ];
    let mut screens: Vec<_> = rows.iter().map(|(_, config, cars)| (Screen::new(config, *cars), *cars)).collect();
    let rounds = measure(&mut screens);
    let both = |row: usize| -> Vec<f64> { rounds[row].iter().map(|[packets, drawing]| packets + drawing).collect() };

    println!("A receiver of {CARS} cars, in ns for each in each frame at 60 Hz");
    println!("  {:32}{:>9}{:>9}{:>7}{:>24}{:>12}", "", "packets", "drawing", "both", "to first", "updates/s");
    for (row, ((name, ..), (screen, cars))) in rows.iter().zip(&screens).enumerate() {
        let [packets, drawing] = [0, 1].map(|part| Spread::of(rounds[row].iter().map(|round| round[part])).median());
        let (sum, ratio) = (Spread::of(both(row)).median(), Spread::of_ratio(&both(row), &both(0)));
        let updates =
            screen.receiver.stats().entities.updates as f64 / (screen.ticks * cars) as f64 / TICK.as_secs_f64();
        println!("  {name:32}{packets:9.0}{drawing:9.0}{sum:7.0}{ratio:>24}{updates:12.1}");
    }
    let tenfold: Vec<f64> = both(5).iter().map(|nanos| 10.0 * nanos).collect();
    println!("  Ten times the cars take {} times as long", Spread::of_ratio(&tenfold, &both(3)));
}
