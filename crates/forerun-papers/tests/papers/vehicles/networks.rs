//! The FC and LSTM networks, and the framework's choice between them.

use std::sync::LazyLock;
use std::time::Duration;

use forerun::fitting::{Contents, KindProfile};
use forerun::{Config, ConfigError, Profile};
use forerun_lab::Score;
use forerun_learn::Options;
use forerun_learn::vehicles::add_networks;
use forerun_trace::Trace;
use forerun_worlds::cars::Cars;

use super::{config, every, replay};

fn drive(cars: usize, seconds: u64, seed: u64) -> Trace {
    Cars::new().cars(cars).duration(Duration::from_secs(seconds)).rate(20.0).seed(seed).simulate().unwrap().trace
}

pub static PROFILE: LazyLock<Profile> = LazyLock::new(|| {
    let mut kind = KindProfile::new("hatchback");
    add_networks(&mut kind, &[drive(6, 60, 1)], &Options { effort: 0.25, ..Options::default() }, |_| ());
    Profile::from_contents(&Contents { kinds: vec![kind], ..Contents::default() }).unwrap()
});

#[test]
fn both_networks_beat_dead_reckoning_on_other_drivers_at_400_ms() {
    let truth = drive(3, 30, 2);
    let error = |predictor| {
        Score::of(&truth, &replay(&truth, &config(&PROFILE, every(400, predictor))).run().unwrap()).error_mean
    };
    let errors = ["turning", "fc", "lstm"].map(error);
    assert!(errors[1] < errors[0] && errors[2] < errors[0], "{errors:?}");
}

#[test]
fn the_framework_uses_the_lstm_near_the_viewpoint_and_the_fc_network_far_from_it() {
    let truth = drive(1, 4, 2);
    let near = truth.tracks[0].rows[0].state.position;
    let shown =
        |predictor, eye| replay(&truth, &config(&PROFILE, every(300, predictor))).viewpoint(eye).run().unwrap().shown;
    assert!(shown("framework", near) == shown("lstm", near));
    assert!(shown("framework", [1e3; 3]) == shown("fc", [1e3; 3]));
    assert!(shown("lstm", near) != shown("fc", near));
}

#[test]
fn a_predictor_without_its_model_is_refused() {
    for name in ["fc", "lstm", "framework", "collisions"] {
        let refusal = Config::builder().replication(every(300, name)).build().unwrap_err();
        assert_eq!(refusal, ConfigError::MissingModel(name.into()));
    }
    assert!(Config::builder().profile(&PROFILE).replication(every(300, "collisions")).build().is_err());
}
