//! What a seed stands for: settings, and a list of operations. Any part of the list is a case too.

use std::fmt;

use forerun::{Channel, Config, Delay, Extra, Interest, Kind, Replication};
use forerun_lab::Link;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::bodies::{Gait, Habits};
use crate::support::{DEAD, LEARNED, Variant, link, ms};

pub const VIEWERS: usize = 2;
const IDS: u64 = 7;
/// The usual kind, one that is always visible and has no orientation, and one with a preset.
pub const KINDS: [Kind; 3] = [Kind::UNNAMED, Kind::named("beacon"), Kind::named("shot")];
/// The tiers, if there are any.
pub const TIERS: [(f64, f32); 2] = [(15.0, 2.0), (35.0, 4.0)];

#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    pub setup: Setup,
    /// Each operation, after so many steps of the game.
    pub steps: Vec<(u32, Op)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Setup {
    learned: usize,
    /// The profile that receivers are built with, if it is not the sender's.
    learned_by_viewers: Option<usize>,
    pub predictor: Option<&'static str>,
    pub blender: Option<&'static str>,
    delay: Option<Delay>,
    pub has_tiers: bool,
    pub is_one_way: bool,
    pub omits_checksum: bool,
    keep_hidden_ms: Option<u64>,
    pub is_parallel: bool,
    /// Steps with no tick after each one with.
    pub skipped_steps: u32,
}

/// Entities are given by their ids, and viewers by theirs.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// It despawns any entity with that id first.
    Spawn(u64, [f64; 3], Gait, Habits),
    Despawn(u64),
    Teleport(u64, [f64; 3]),
    /// A teleport that the sender is not told of.
    Jump(u64, [f64; 3]),
    Move(u64, Gait),
    /// Whether the game stops giving its states.
    Mute(u64, bool),
    Parent(u64, Option<u64>),
    Owner(u64, Option<usize>),
    Controller(u64, usize),
    Pulse(u64),
    Speed(f64),
    ShiftOrigin([f64; 3]),
    /// The server does nothing for so many steps.
    Stall(u32),
    /// A new sender, whose clock may start again.
    Restart {
        resets_clock: bool,
    },
    Viewer(usize, ViewerOp),
}

#[derive(Clone, Copy, Debug)]
pub enum ViewerOp {
    Focus([f64; 3]),
    Interest(Interest),
    Show(u64),
    Hide(u64),
    Conceal(u64),
    Reveal(u64),
    Budget(Option<u32>),
    /// The server starts the viewer afresh, and may remove it first.
    Reconnect {
        removes: bool,
    },
    NewReceiver,
    /// The receiver is given the sender's profile.
    HandProfile,
    Delay(Option<usize>, Delay),
    ShiftOrigin([f64; 3]),
    ContinueFrom(u64),
    RequireEpoch(u64),
    Down(Link),
    Up(Link),
    Freeze(u32),
    /// Flips a bit in each of the next dozen packets down or up, in a way that the checksum misses.
    Damage {
        is_up: bool,
        bit: usize,
    },
}

impl Setup {
    /// The sender's, and the receivers'.
    pub fn configs(&self) -> [Config; 2] {
        [self.learned, self.learned_by_viewers.unwrap_or(self.learned)].map(|learned| self.config(learned))
    }

    fn config(&self, learned: usize) -> Config {
        let variant = Variant { delayed: false, learned: LEARNED[learned] };
        let mut usual = match self.predictor {
            Some("hold") => Replication::snapshot_interpolation(),
            Some(name) => Replication::default().predictor_named(name),
            None => Replication::default(),
        };
        usual = self.blender.into_iter().fold(usual, Replication::blender_named);
        usual = self.delay.into_iter().fold(usual, Replication::delay);
        let [usual, shot] = [usual, Replication::preset("projectile").unwrap()]
            .map(|kind| kind.extra(Extra::Stepped).extra(Extra::Smooth(0.05)))
            .map(|kind| {
                kind.channel("secret", Channel::Integer)
                    .channel("age", Channel::Smooth(0.05))
                    .channel("fire", Channel::Pulse)
            });
        let beacon = usual.clone().position_only().always_visible().priority(4.0).delay(Delay::Fixed(ms(120)));
        let mut builder = variant.builder().replication(usual).kind(KINDS[1], beacon).kind(KINDS[2], shot);
        builder = builder.packet_size(300).keep_hidden(ms(self.keep_hidden_ms.unwrap_or(2000)));
        for (distance, factor) in TIERS.into_iter().filter(|_| self.has_tiers) {
            builder = builder.tier(distance, factor);
        }
        match (self.is_one_way, self.omits_checksum) {
            (true, _) => builder.one_way(ms(30)),
            (_, true) => builder.without_checksum(),
            _ => builder,
        }
        .build()
        .unwrap()
    }
}

impl Case {
    pub fn new(seed: u64) -> Self {
        let mut dice = Dice(ChaCha8Rng::seed_from_u64(seed));
        let (blenders, is_one_way): (Vec<_>, _) = (Replication::blender_names().collect(), dice.chance(0.12));
        let setup = Setup {
            learned: dice.pick(&[0, 0, 1, 2]),
            learned_by_viewers: (!is_one_way && dice.chance(0.25)).then(|| dice.pick(&[0, 1, 2])),
            predictor: dice.chance(0.3).then(|| dice.pick(&["hold", "linear", "accelerating", "turning", "adaptive"])),
            blender: dice.chance(0.4).then(|| dice.pick(&blenders)),
            delay: dice.chance(0.6).then(|| dice.delay()),
            has_tiers: dice.chance(0.4),
            is_one_way,
            omits_checksum: !is_one_way && dice.chance(0.25),
            keep_hidden_ms: dice.chance(0.4).then(|| dice.pick(&[0, 300])),
            is_parallel: dice.chance(0.2),
            skipped_steps: dice.pick(&[0, 1, 1, 2, 4]),
        };
        // Each case draws on some of the operations, so that those meet often.
        let sorts: Vec<u32> = (0..SORTS).filter(|&sort| sort == 0 || dice.chance(0.6)).collect();
        let mut steps: Vec<_> = (0..4).map(|_| (0, dice.op(0))).collect();
        for _ in 0..dice.0.random_range(5..70) {
            let (longest, sort) = (dice.pick(&[0, 0, 0, 2, 2, 2, 10, 10, 10, 10, 40, 150]), dice.pick(&sorts));
            steps.push((dice.0.random_range(0..=longest), dice.op(sort)));
        }
        Self { seed, setup, steps }
    }

    /// Cases that are simpler than this one, the simplest first.
    pub fn simplifications(&self) -> Vec<Self> {
        let (mut simpler, count) = (Vec::new(), self.steps.len());
        let mut add = |change: &dyn Fn(&mut Self)| {
            let mut case = self.clone();
            change(&mut case);
            let waits = |case: &Self| case.steps.iter().map(|step| step.0).sum::<u32>();
            if case.setup != self.setup || case.steps.len() < count || waits(&case) < waits(self) {
                simpler.push(case);
            }
        };
        for length in std::iter::successors(Some(count / 2), |length| Some(length / 2)).take_while(|&n| n > 0) {
            for start in (0..=count - length).step_by(length) {
                // What follows keeps its time.
                add(&|case| {
                    let wait: u32 = case.steps.drain(start..start + length).map(|step| step.0).sum();
                    case.steps.get_mut(start).into_iter().for_each(|next| next.0 += wait);
                });
            }
        }
        add(&|case| case.setup.learned = 0);
        add(&|case| case.setup.learned_by_viewers = None);
        add(&|case| case.setup.predictor = None);
        add(&|case| case.setup.blender = None);
        add(&|case| case.setup.delay = None);
        add(&|case| case.setup.has_tiers = false);
        add(&|case| case.setup.is_one_way = false);
        add(&|case| case.setup.omits_checksum = false);
        add(&|case| case.setup.keep_hidden_ms = None);
        add(&|case| case.setup.is_parallel = false);
        add(&|case| case.setup.skipped_steps = 0);
        (0..count).for_each(|index| add(&|case| case.steps[index].0 = 0));
        (0..count).for_each(|index| add(&|case| case.steps[index].0 /= 2));
        simpler
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {}: {:?}", self.seed, self.setup)?;
        self.steps.iter().try_for_each(|(wait, op)| write!(f, "\n  +{wait:<3} {op:?}"))
    }
}

const SORTS: u32 = 33;

struct Dice(ChaCha8Rng);

impl Dice {
    fn chance(&mut self, chance: f64) -> bool {
        self.0.random_bool(chance)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    fn place(&mut self) -> [f64; 3] {
        let far = if self.chance(0.05) { 20.0 } else { 1.0 };
        [25.0, 3.0, 25.0].map(|size: f64| (far * self.0.random_range(-size..size)).round())
    }

    fn delay(&mut self) -> Delay {
        let fixed = Delay::Fixed(ms(self.pick(&[0, 60, 200, 200, 1000])));
        if self.chance(0.2) { Delay::Automatic } else { fixed }
    }

    fn gait(&mut self) -> Gait {
        self.pick(&[Gait::Rest, Gait::Rest, Gait::Line, Gait::Weave, Gait::Weave, Gait::Tumble, Gait::Hop, Gait::Creep])
    }

    fn link(&mut self) -> Link {
        let (latency_ms, loss) = (self.pick(&[0, 20, 60, 150, 400]), self.pick(&[0.0, 0.05, 0.2, 0.5]));
        let link =
            link(latency_ms, latency_ms / self.pick(&[1, 3, 100]), loss).with_bursts(self.pick(&[1.0, 3.0, 12.0]));
        if self.chance(0.2) { DEAD } else { link.with_duplicates(self.pick(&[0.0, 0.3])) }
    }

    fn op(&mut self, sort: u32) -> Op {
        let ([id, other], viewer) = ([(); 2].map(|()| self.0.random_range(0..IDS)), self.0.random_range(0..VIEWERS));
        let viewer_op = match sort {
            0 | 1 => {
                let (kind, is_oriented, has_rates) = (self.pick(&[0, 0, 0, 1, 2]), self.chance(0.7), self.chance(0.5));
                return Op::Spawn(id, self.place(), self.gait(), Habits { kind, is_oriented, has_rates });
            }
            2 => return Op::Despawn(id),
            3 => return Op::Teleport(id, self.place()),
            4 => return Op::Jump(id, self.place()),
            5 => return Op::Move(id, self.gait()),
            6 => return Op::Mute(id, self.chance(0.7)),
            7..=9 => return Op::Parent(id, self.chance(0.85).then_some(other)),
            10 => return Op::Owner(id, self.chance(0.6).then_some(viewer)),
            11 => return Op::Speed(self.pick(&[0.0, 0.0, 0.1, 1.0, 1.0, 4.0])),
            12 if self.chance(0.5) => return Op::ShiftOrigin(self.place().map(|metres| 100.0 * metres)),
            12 => ViewerOp::ShiftOrigin(self.place().map(|metres| 100.0 * metres)),
            13 if self.chance(0.7) => return Op::Stall(self.pick(&[3, 20, 120])),
            13 => return Op::Restart { resets_clock: self.chance(0.7) },
            14 => ViewerOp::Focus(self.place()),
            15 => ViewerOp::Interest(self.pick(&[Interest::Everything, Interest::Within(25.0), Interest::Chosen])),
            16 => ViewerOp::Show(id),
            17 => ViewerOp::Hide(id),
            18 => ViewerOp::Conceal(id),
            19 => ViewerOp::Reveal(id),
            20 => ViewerOp::Budget(self.pick(&[None, Some(300), Some(900)])),
            21 if self.chance(0.6) => ViewerOp::Reconnect { removes: self.chance(0.3) },
            21 => ViewerOp::NewReceiver,
            22 => ViewerOp::Delay(self.chance(0.4).then(|| self.pick(&[0, 1, 2])), self.delay()),
            23 if self.chance(0.5) => ViewerOp::ContinueFrom(id),
            23 => ViewerOp::RequireEpoch(id),
            24 | 25 => ViewerOp::Down(self.link()),
            26 | 27 => ViewerOp::Up(self.link()),
            28 => ViewerOp::Freeze(self.pick(&[5, 40, 250])),
            29 => return Op::Controller(id, viewer),
            30 => return Op::Pulse(id),
            31 => ViewerOp::HandProfile,
            _ => ViewerOp::Damage { is_up: self.chance(0.3), bit: self.0.random_range(0..400) },
        };
        Op::Viewer(viewer, viewer_op)
    }
}
