//! A snapshot's bits. Each field is as narrow as the game's ranges allow.

use std::f32::consts::TAU;

use forerun::EntityId;
use forerun_arena::game::{Body, DOOR, PLAYER, ROCKET, TRUCK};
use glam::Vec3;

const KINDS: [&str; 4] = [PLAYER, ROCKET, DOOR, TRUCK];
/// 12 bits of these span the hall, and 9 its height.
const GRID_M: f32 = 0.02;
/// 0.7°. Yaw takes 9 bits, and pitch 8.
const GRID_RADIANS: f32 = TAU / 512.0;

/// One client's view of one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub step: u32,
    /// The client's own player, whose pose is left out.
    pub own: EntityId,
    /// The number of the last input that was applied to it, and its exact state.
    pub confirmed: Option<(u32, Body)>,
    /// In order of id.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Entry {
    pub id: EntityId,
    pub kind: &'static str,
    pub position: Vec3,
    pub yaw: f32,
    pub aim: f32,
    /// A player's weapon, or whether a door is open.
    pub flag: u32,
    pub health: u32,
    /// Sent only while it is dead.
    pub killer: u32,
    /// The low bits of a count, so that a lost snapshot loses no shot.
    pub shots: u32,
}

impl Snapshot {
    pub fn write(mut self) -> Vec<u8> {
        let mut bits = Bits { bytes: Vec::new(), place: 0, is_reading: false };
        self.code(&mut bits);
        bits.bytes
    }

    pub fn read(bytes: &[u8]) -> Self {
        let mut snapshot = Self::default();
        snapshot.code(&mut Bits { bytes: bytes.to_vec(), place: 0, is_reading: true });
        snapshot
    }

    /// Writes or reads it.
    fn code(&mut self, bits: &mut Bits) {
        (self.step, self.own.0) = (bits.fixed(16, self.step), bits.number(self.own.0 as u32).into());
        if bits.flag(self.confirmed.is_some()) {
            let (input, body) = self.confirmed.get_or_insert_default();
            *input = bits.fixed(16, *input);
            for flag in [&mut body.is_riding, &mut body.is_airborne, &mut body.is_dead] {
                *flag = bits.flag(*flag);
            }
            for value in body.position.as_mut().iter_mut().chain(body.velocity.as_mut()) {
                *value =
                    if bits.flag(value.to_bits() != 0) { f32::from_bits(bits.fixed(32, value.to_bits())) } else { 0.0 };
            }
        }
        let count = bits.number(self.entries.len() as u32);
        self.entries.resize(count as usize, Entry::default());
        let mut next_id = 0;
        for entry in &mut self.entries {
            entry.id.0 = next_id + u64::from(bits.number(entry.id.0.saturating_sub(next_id) as u32));
            next_id = entry.id.0 + 1;
            entry.code(bits, entry.id == self.own);
        }
    }
}

impl Entry {
    fn code(&mut self, bits: &mut Bits, is_own: bool) {
        self.kind = KINDS[bits.number(KINDS.iter().position(|&kind| kind == self.kind).unwrap_or(0) as u32) as usize];
        if !is_own {
            self.position.x = bits.signed(12, GRID_M, self.position.x);
            self.position.y = bits.fixed(9, (self.position.y / GRID_M).round() as u32) as f32 * GRID_M;
            self.position.z = bits.signed(12, GRID_M, self.position.z);
        }
        match self.kind {
            PLAYER => {
                if !is_own {
                    self.yaw = bits.signed(9, GRID_RADIANS, self.yaw);
                    self.aim = bits.signed(8, GRID_RADIANS, self.aim);
                }
                (self.flag, self.shots) = (bits.fixed(1, self.flag), bits.fixed(2, self.shots));
                self.health = bits.fixed(7, self.health);
                self.killer = if self.health == 0 { bits.number(self.killer) } else { 0 };
            }
            // It is long, so it gets a finer angle.
            TRUCK => self.yaw = bits.signed(11, GRID_RADIANS / 4.0, self.yaw),
            DOOR => self.flag = bits.fixed(1, self.flag),
            _ => {}
        }
    }
}

/// Each call takes what to write, and returns what was written or read.
struct Bits {
    bytes: Vec<u8>,
    place: usize,
    is_reading: bool,
}

impl Bits {
    fn flag(&mut self, value: bool) -> bool {
        let (byte, bit) = (self.place / 8, self.place % 8);
        self.place += 1;
        if !self.is_reading {
            self.bytes.resize(byte + 1, 0);
            self.bytes[byte] |= u8::from(value) << bit;
        }
        self.bytes[byte] >> bit & 1 == 1
    }

    fn fixed(&mut self, count: u32, value: u32) -> u32 {
        (0..count).map(|bit| u32::from(self.flag(value >> bit & 1 == 1)) << bit).sum()
    }

    fn signed(&mut self, count: u32, step: f32, value: f32) -> f32 {
        let code = self.fixed(count, (value / step).round() as i32 as u32);
        ((code << (32 - count)) as i32 >> (32 - count)) as f32 * step
    }

    /// An exponential Golomb code, in which zero takes one bit.
    fn number(&mut self, value: u32) -> u32 {
        let length = (0..).take_while(|&bit| self.flag(bit < (value + 1).ilog2())).count() as u32;
        (1 << length) + self.fixed(length, value + 1) - 1
    }
}

#[test]
fn a_snapshot_comes_back_to_half_a_step_in_62_bits_a_player() {
    let player = |id| Entry {
        id: EntityId(id),
        kind: PLAYER,
        position: Vec3::new(-39.555, 1.234, 7.777),
        yaw: -3.0,
        aim: 0.5,
        flag: 1,
        health: 70,
        killer: 0,
        shots: 2,
    };
    let confirmed = Some((900, Body { position: Vec3::new(0.1, 0.0, -0.3), is_airborne: true, ..Body::default() }));
    let snapshot =
        |count| Snapshot { step: 77, own: EntityId(99), confirmed, entries: (0..count).map(player).collect() };
    assert_eq!(snapshot(48).write().len() - snapshot(40).write().len(), 62);

    let read = Snapshot::read(&snapshot(3).write());
    assert_eq!((read.step, read.own, read.confirmed), (77, EntityId(99), confirmed));
    let (Entry { position, yaw, aim, .. }, sent) = (read.entries[2], player(2));
    assert_eq!(read.entries[2], Entry { position, yaw, aim, ..sent });
    assert!(position.abs_diff_eq(sent.position, GRID_M / 2.0));
    assert!((yaw - sent.yaw).abs().max((aim - sent.aim).abs()) <= GRID_RADIANS / 2.0);
}
