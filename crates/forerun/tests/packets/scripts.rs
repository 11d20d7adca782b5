//! Plays a live session as some bytes direct, with one end lying. The fuzz targets and the seeded tests share these.

use std::time::Duration;

use forerun::{Delay, EntityId, Interest, Token, ViewerId};

use crate::forge;
use crate::forge::{Chain, Dice};
use crate::session::{ENTITIES, SETUPS, Screen, Session, VIEWER, assert_drawable, truth};
use crate::spec::kinds::request;
use crate::spec::writer::sealed;
use crate::spec::{Ack, read_ack};

/// How many forgeries were taken, to show that they get past the checks on a packet's form.
#[derive(Debug, Default)]
pub struct Taken {
    pub written: usize,
    pub mutated: usize,
    /// Samples coded as differences: by the built-in formulas, and by networks.
    pub samples: [usize; 2],
}

/// Gives a receiver forged packets among real ones, and draws and rewinds after each.
pub fn deceive_receiver(script: &[u8], most_steps: usize, taken: &mut Taken) {
    let mut dice = Dice(script);
    let mut session = Session::new(&SETUPS[dice.below(SETUPS.len() as u64) as usize]);
    let mut withheld = Vec::new();
    session.round();
    for _ in 0..most_steps {
        if dice.0.is_empty() {
            break;
        }
        let (now, newest) = (session.now, session.checker.newest());
        let (screen, entity) = (&mut session.screen, dice.below(ENTITIES));
        match dice.below(13) {
            0..=2 => (0..=dice.below(4)).for_each(|_| _ = session.round()),
            3 => withheld.extend(session.tick()),
            4 => withheld.pop().iter().for_each(|packet| _ = screen.receive(now, packet)),
            5 | 6 => taken.mutated += usize::from(deliver_mutated(&mut session, &mut dice)),
            7 | 8 => {
                let packet = forge::packet(&session.checker.agreed, &newest, &mut dice);
                taken.written += usize::from(screen.receive(now, &packet).is_ok());
            }
            9 => _ = screen.receive(now, &sealed(&newest.implied(), &dice.bytes(40))),
            10 => screen.ahead += Duration::from_micros(dice.mostly_below(256, 56).unsigned_abs()),
            11 => forge_samples(&mut session, &mut dice, most_steps, taken),
            _ => match dice.below(4) {
                0 => screen.receiver.set_delay(Delay::Fixed(Duration::from_millis(4 * dice.below(256)))),
                1 => screen.receiver.set_delay(Delay::Automatic),
                2 => screen.receiver.require_epoch(EntityId(entity), dice.below(3) as u32),
                _ => screen.receiver.continue_from(EntityId(entity), &truth(entity, now)).unwrap(),
            },
        }
        session.frame();
    }
    (0..most_steps.div_ceil(8).min(3)).for_each(|_| _ = session.round());
}

/// Gives a receiver one entity's updates, whose samples are coded against forged ones, and draws after each.
pub fn forge_samples(session: &mut Session, dice: &mut Dice<'_>, most_steps: usize, taken: &mut Taken) {
    let mut chain = Chain::new(&session.checker.agreed, &session.checker.newest(), dice);
    for _ in (0..=dice.below(12)).take(most_steps) {
        let agreed = &session.checker.agreed;
        if let Some(curve @ (6 | 7)) = chain.extend(agreed, &mut session.screen, session.now, dice) {
            taken.samples[usize::from(curve == 7 && agreed.sample == Some(7))] += 1;
        }
        session.screen.ahead += Duration::from_millis(dice.below(200));
        session.frame();
    }
}

/// Overwrites a part of the next real packet. Zeros decode as large numbers.
fn deliver_mutated(session: &mut Session, dice: &mut Dice<'_>) -> bool {
    let Some(mut bytes) = session.tick().pop() else { return false };
    let at = 1 + dice.below(bytes.len() as u64 - 3) as usize;
    let patch = if dice.one_in(3) { vec![0; dice.below(12) as usize] } else { dice.bytes(3) };
    bytes.splice(at..(at + patch.len()).min(bytes.len()), patch);
    bytes.extend(dice.bytes(12));
    let implied = session.checker.newest().implied();
    forge::deliver_mended(&mut session.screen, session.now, &implied, &bytes, usize::MAX).is_ok()
}

/// Gives a sender forged acknowledgements and tokens from one viewer, while another must see no difference.
pub fn deceive_sender(script: &[u8], most_steps: usize, taken: &mut Taken) {
    const BYSTANDER: ViewerId = ViewerId(8);
    let mut dice = Dice(script);
    let setup = &SETUPS[dice.below(SETUPS.len() as u64) as usize];
    let (mut session, mut bystander) = (Session::new(setup), Screen::new(&setup.config));
    session.sender.add_viewer(BYSTANDER);
    let (mut honest, mut token) = (Ack::default(), [0; Token::SIZE]);
    for _ in 0..most_steps {
        if dice.0.is_empty() {
            break;
        }
        let is_lost = dice.one_in(6);
        let packets = session.tick();
        let (now, sender, newest) = (session.now, &mut session.sender, session.checker.newest());
        let arrived = packets.iter().filter(|packet| !is_lost && session.screen.receive(now, packet).is_ok()).count();
        let frame = session.screen.frame(now);
        // Only a packet that was taken shows that the receiver is in the sender's session.
        if let Some(ack) = frame.ack.as_ref().filter(|_| arrived > 0) {
            honest = read_ack(ack, &setup.agreed, newest.session);
        }
        let drawn = frame.drawn.get(dice.below(ENTITIES) as usize);
        token = drawn.and_then(|drawn| drawn.2).map_or(token, Token::to_bytes);

        while let Some(packet) = sender.packet(BYSTANDER).unwrap() {
            bystander.receive(now, packet).unwrap();
        }
        let view = bystander.frame(now);
        view.ack.iter().for_each(|ack| sender.receive(now, BYSTANDER, ack).unwrap());
        assert!(view.drawn.iter().all(|drawn| !drawn.1.stale));

        for _ in 0..=dice.below(3) {
            match dice.below(10) {
                0..=2 => frame.ack.iter().for_each(|ack| _ = sender.receive(now, VIEWER, ack)),
                3..=5 => {
                    let ack = forge::ack(&falsify(&honest, newest.sequence, &mut dice), newest.session);
                    taken.written += usize::from(sender.receive(now, VIEWER, &ack).is_ok());
                }
                6 if dice.one_in(2) => {
                    // The checker reads only what uses the profile, if there is one.
                    let wishes =
                        if setup.config.profile().is_some() { &[0, 1, 2, 4, 5][..] } else { &[0, 1, 2, 3, 4, 5, 7] };
                    let (wish, kind) = (wishes[dice.below(wishes.len() as u64) as usize], setup.kind.to_bits());
                    _ = sender.receive(
                        now,
                        VIEWER,
                        &request(dice.one_in(2), wish, kind + dice.below(2) as u32, newest.session),
                    );
                }
                6 => _ = sender.receive(now, VIEWER, &sealed(&newest.session.to_be_bytes(), &dice.bytes(48))),
                7 | 8 => {
                    let mut forged = token;
                    (0..=dice.below(3)).for_each(|_| forged[dice.below(32) as usize] = dice.byte());
                    let seen = sender.rewind(now, VIEWER, &Token::from_bytes(forged));
                    taken.mutated += seen.iter().inspect(|seen| assert_drawable(&seen.pose)).count();
                }
                _ => match dice.below(5) {
                    0 => sender.add_viewer(VIEWER),
                    1 => sender.set_budget(VIEWER, dice.one_in(2).then_some(300)).unwrap(),
                    2 => sender.set_interest(VIEWER, Interest::Chosen).unwrap(),
                    3 => sender.set_interest(VIEWER, Interest::Everything).unwrap(),
                    _ => sender.set_speed(now, [0.0, 0.5, 1.0, 64.0][dice.below(4) as usize]).unwrap(),
                },
            }
        }
        sender.stats(VIEWER).unwrap();
    }
}

fn falsify(honest: &Ack, sent: u64, dice: &mut Dice<'_>) -> Ack {
    let pattern = dice.byte();
    Ack {
        joined: if dice.one_in(16) { Some(honest.joined.map_or(1, |joined| joined + 1)) } else { honest.joined },
        newest: sent.wrapping_sub(dice.mostly_below(4, 16) as u64),
        missing: (0..dice.below(64)).map(|back| pattern >> (back % 8) & 1 == 1).collect(),
        timing: if dice.one_in(2) { Some((dice.extreme(63), dice.extreme(63) as u64)) } else { honest.timing },
        check: if dice.one_in(16) { Some((16, pattern.into())) } else { honest.check.filter(|_| dice.one_in(4)) },
        stuck: dice.one_in(8),
    }
}
