//! The fuzz targets' scripts, on seeded random bytes.

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::forge::Dice;
use crate::scripts::{Taken, deceive_receiver, deceive_sender, forge_samples};
use crate::session::{SAMPLED_SETUPS, SETUPS, Session};

fn play(scripts: u64, deceive: fn(&[u8], usize, &mut Taken)) -> Taken {
    let (mut taken, mut script) = (Taken::default(), [0; 1000]);
    for seed in 0..scripts {
        ChaCha8Rng::seed_from_u64(seed).fill_bytes(&mut script);
        deceive(&script, usize::MAX, &mut taken);
    }
    taken
}

#[test]
fn forged_packets_leave_every_pose_drawable_and_every_event_in_order() {
    let taken = play(600, deceive_receiver);
    assert!(taken.written > 1000 && taken.mutated > 200, "{taken:?}");
}

#[test]
fn forged_samples_on_forged_histories_leave_every_pose_drawable() {
    let taken = play(1500, |script, _, taken| {
        let mut dice = Dice(script);
        let mut session = Session::new(&SETUPS[SAMPLED_SETUPS[dice.below(3) as usize]]);
        (0..3).for_each(|_| _ = session.round());
        forge_samples(&mut session, &mut dice, usize::MAX, taken);
    });
    assert!(taken.samples.iter().all(|&count| count > 200), "{taken:?}");
}

#[test]
fn forged_acknowledgements_and_tokens_harm_no_other_viewer() {
    let taken = play(60, deceive_sender);
    assert!(taken.written > 1000 && taken.mutated > 100, "{taken:?}");
}
