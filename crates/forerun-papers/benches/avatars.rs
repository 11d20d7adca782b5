//! The time of Smart Reckoning's decisions, and of its features as the town fills up.

use std::hint::black_box;
use std::time::Duration;

use forerun::fitting::avatars::RecordedScene;
use forerun_learn::avatars::{AvatarOptions, Entries, Learner, train_smart};
use forerun_papers::avatars::{DECISION_MICROS, best_micros, decision_micros};
use forerun_worlds::town::{PLAYER, Town};

fn entries(town: Town) -> Entries {
    let trace = town.simulate().expect("the town's settings are in range");
    Entries::new(&[trace], PLAYER, &AvatarOptions::default()).expect("the default options are in range")
}

fn main() {
    let train = entries(Town::default());
    let test = entries(Town { duration: Duration::from_secs(20), seed: 2, ..Town::default() });
    println!("predictor      decision (us)  times the paper's speed");
    for learner in Learner::ALL {
        let micros = decision_micros(&train_smart(&train, learner, 1), &test);
        println!("{:<14} {micros:>13.3}  {:>23.0}", learner.predictor_name(), DECISION_MICROS / micros);
    }

    println!("\navatars  features and index (us for each avatar)");
    for avatars in [200, 2000] {
        let Entries { view, step, recordings, .. } =
            entries(Town { avatars, duration: Duration::from_secs(3), ..Town::default() });
        let (frame, mut crowd) = (&recordings[0].frames[1], RecordedScene::default());
        let index = best_micros(&[&frame.present], |present| crowd.rebuild(&view, present)) / avatars as f64;
        let features = best_micros(&frame.moves, |next| {
            black_box(view.features(&next.avatar, &crowd.around(next.track, next.position), step.tolerance));
        });
        println!("{avatars:>7}  {:>39.2}", index + features);
    }
}
