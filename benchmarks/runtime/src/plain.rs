//! A plain delta-snapshot server, as a yardstick for CPU time. It is ours, and does no more than the scheme needs.
//!
//! Each tick it quantises every entity once, and packs each viewer's entities as bit-packed differences from the last
//! snapshot that the viewer acknowledged. Like forerun it works out interest ten times a second, on a grid. It keeps
//! no statistics and no budget, computes no checksum, and does not split a packet.

use forerun::State;

use crate::crowd::{losses, round_trip_ticks};
use crate::scene::SIGHT;

/// Snapshots kept as baselines.
const HISTORY: usize = 16;
/// So that it sees as many as forerun does with its margin.
const RADIUS: f64 = 1.037 * SIGHT;

/// Centimetres, then a quaternion's three smallest parts in ten bits each and the index of its largest.
#[derive(Clone, Copy, PartialEq)]
struct Quantised([i32; 3], [i16; 3], u8);

impl Quantised {
    fn of(state: &State) -> Self {
        let parts = state.orientation.unwrap_or([0.0, 0.0, 0.0, 1.0]);
        let largest = (1..4).fold(0, |best, part| if parts[part].abs() > parts[best].abs() { part } else { best });
        let scale = 722.0_f32.copysign(parts[largest]);
        let smallest = [0, 1, 2].map(|part| (parts[part + usize::from(part >= largest)] * scale) as i16);
        Self(state.position.map(|metres| (metres * 100.0) as i32), smallest, largest as u8)
    }
}

#[derive(Default)]
struct Client {
    /// The entities in each snapshot, in rising order.
    seen: [Vec<u32>; HISTORY],
    acknowledged: Option<usize>,
}

pub struct PlainServer {
    snapshots: [Vec<Quantised>; HISTORY],
    clients: Vec<Client>,
    riders: Vec<usize>,
    /// Clients by cell, so that neighbours share the cache, as forerun's do.
    order: Vec<usize>,
    /// Square cells as wide as the radius, row by row.
    cells: Vec<Vec<(u32, [f64; 3])>>,
    across: usize,
    packet: Bits,
}

impl PlainServer {
    pub fn new(field: f64, riders: Vec<usize>) -> Self {
        let (across, clients) = ((field / RADIUS) as usize + 1, riders.iter().map(|_| Client::default()).collect());
        let (cells, order) = (vec![Vec::new(); across * across], (0..riders.len()).collect());
        Self { snapshots: Default::default(), clients, riders, order, cells, across, packet: Bits::default() }
    }

    /// Makes every packet of this tick, and returns their bytes.
    pub fn tick(&mut self, tick: usize, states: &[State]) -> usize {
        self.snapshots[tick % HISTORY].clear();
        self.snapshots[tick % HISTORY].extend(states.iter().map(Quantised::of));
        if tick.is_multiple_of(2) {
            self.survey(tick, states);
        } else {
            for client in &mut self.clients {
                let [last, this] = client.seen.get_disjoint_mut([(tick - 1) % HISTORY, tick % HISTORY]).unwrap();
                this.clone_from(last);
            }
        }
        (0..self.order.len()).map(|turn| self.pack(self.order[turn], tick)).sum()
    }

    fn survey(&mut self, tick: usize, states: &[State]) {
        let last = self.across - 1;
        let cell_of = |position: [f64; 3]| [0, 2].map(|axis| ((position[axis] / RADIUS) as usize).min(last));
        self.cells.iter_mut().for_each(Vec::clear);
        for (id, state) in (0..).zip(states) {
            let [x, z] = cell_of(state.position);
            self.cells[z * self.across + x].push((id, state.position));
        }
        self.order.sort_by_cached_key(|&viewer| cell_of(states[self.riders[viewer]].position));
        for &viewer in &self.order {
            let (seen, focus) = (&mut self.clients[viewer].seen[tick % HISTORY], states[self.riders[viewer]].position);
            let [columns, rows] = cell_of(focus).map(|cell| cell.saturating_sub(1)..(cell + 1).min(last) + 1);
            seen.clear();
            for (id, position) in rows.flat_map(|z| &self.cells[z * self.across..][columns.clone()]).flatten() {
                if (0..3).map(|axis| (position[axis] - focus[axis]).powi(2)).sum::<f64>() <= RADIUS * RADIUS {
                    seen.push(*id);
                }
            }
            seen.sort_unstable();
        }
    }

    fn pack(&mut self, viewer: usize, tick: usize) -> usize {
        let (client, packet) = (&mut self.clients[viewer], &mut self.packet);
        let answered = tick.checked_sub(round_trip_ticks(viewer)).filter(|&sent| losses(viewer, sent) == [false; 2]);
        client.acknowledged = answered.or(client.acknowledged).filter(|base| tick - base < HISTORY);
        let (held, before) = match client.acknowledged {
            Some(base) => (&client.seen[base % HISTORY][..], &self.snapshots[base % HISTORY][..]),
            None => (&[][..], &[][..]),
        };
        packet.start();
        packet.put(tick as u32 & 0xffff, 16);
        packet.put(client.acknowledged.map_or(0, |base| tick - base) as u32, 4);
        let (mut held, mut last_id) = (held.iter().peekable(), 0);
        for &id in &client.seen[tick % HISTORY] {
            while held.next_if(|&&gone| gone < id).is_some() {
                packet.put(0, 1);
            }
            let new = self.snapshots[tick % HISTORY][id as usize];
            if held.next_if_eq(&&id).is_some() {
                packet.put(0b11, 2);
                packet.difference(new, before[id as usize]);
            } else {
                packet.put(0b01, 2);
                packet.signed((id - last_id) as i32);
                packet.difference(new, Quantised([0; 3], [0; 3], 0));
            }
            last_id = id;
        }
        packet.put(0, 31);
        std::hint::black_box(&packet.bytes).len()
    }
}

#[derive(Default)]
struct Bits {
    bytes: Vec<u8>,
    pending: u64,
    count: u32,
}

impl Bits {
    fn start(&mut self) {
        self.bytes.clear();
        (self.pending, self.count) = (0, 0);
    }

    fn put(&mut self, value: u32, width: u32) {
        self.pending |= u64::from(value) << self.count;
        self.count += width;
        if self.count >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            (self.pending, self.count) = (self.pending >> 32, self.count - 32);
        }
    }

    /// Two bits choose a width of 0, 5, 10 or 30.
    fn signed(&mut self, value: i32) {
        let zigzag = (value << 1 ^ value >> 31) as u32;
        let class = usize::from(zigzag > 0) + usize::from(zigzag >= 1 << 5) + usize::from(zigzag >= 1 << 10);
        self.put(zigzag << 2 | class as u32, [2, 7, 12, 32][class]);
    }

    fn difference(&mut self, new: Quantised, old: Quantised) {
        self.put(u32::from(new != old), 1);
        if new != old {
            self.put(new.2.into(), 2);
            for axis in 0..3 {
                self.signed(new.0[axis] - old.0[axis]);
                self.signed((new.1[axis] - old.1[axis]).into());
            }
        }
    }
}
