//! A file that the first release of format 1 wrote. Never make it again: add another for a later format.

use forerun::Kind;
use forerun_replay::Player;

use crate::game::*;

pub const FORMAT_1: &[u8] = include_bytes!("../fixtures/format-1.replay");

#[test]
fn format_1_goes_on_giving_the_same_values() {
    let mut player = Player::from_bytes(FORMAT_1.to_vec()).unwrap();
    assert!(player.damage().is_none());
    assert_eq!((player.span(), player.kind_name(Kind::named("door"))), ((at(0.0), at(60.0)), Some("door")));
    let mut honks = 0;
    for tick in (0..=LAST_TICK).map(|tick| tick as f64) {
        honks += player.advance(at(tick)).iter().filter(|&&event| event == HONK).count();
        assert_shows(&player, tick);
    }
    assert_eq!(honks, 6);

    let (time, _, state, channels) = rows(&mut player).pop().unwrap();
    assert_eq!(
        (time, state.position, state.velocity),
        (at(60.0), [100_004.801, 50.0, 1.397], Some([2.795, 0.0, -9.6]))
    );
    assert_eq!((state.inputs(), state.extras()), (&[0.6, 1.0][..], &[0.75, 9.0][..]));
    assert_eq!([channels[0], channels[2], channels[3]], [1.5, 2000.0, 0.0]);
}
