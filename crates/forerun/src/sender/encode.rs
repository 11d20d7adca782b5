//! Codes each new update once for each baseline that its viewers hold.

use std::sync::atomic::{AtomicU32, Ordering};

use super::decide::CHUNK;
use super::entity::Entity;
use super::status::News;
use super::stream::{Acknowledged, UpdateId};
use super::world::Index;
use crate::config::Config;
use crate::protocol::wire::delta::{Delta, Deltas};
use crate::protocol::wire::update::Reference;
use crate::seams::predict::batch::Batch;

/// An entity's viewers are seldom spread over more baselines than this. The others' are coded as they are packed.
const MOST_WANTED: usize = 16;

/// A tier's newest update and a baseline in that tier: the tier, how far back the baseline is, and its mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct DeltaKey(u32);

impl DeltaKey {
    /// There is none for a difference that few viewers could share.
    pub fn new(entity: &Entity, update: UpdateId, baseline: Acknowledged) -> Option<Self> {
        let back = u8::try_from(update.since(baseline.newest)?).ok()?;
        let is_shared = entity.audience[usize::from(update.tier())] > 1 && entity.stream_of(update).newest == update;
        let [low, high] = baseline.earlier.to_le_bytes();
        is_shared.then_some(Self(u32::from_le_bytes([update.tier(), back, low, high])))
    }

    fn parts(self, entity: &Entity) -> Option<(UpdateId, Acknowledged)> {
        let [tier, back, low, high] = self.0.to_le_bytes();
        let update = entity.stream(tier)?.newest;
        Some((update, Acknowledged { newest: update.plus(-i32::from(back)), earlier: u16::from_le_bytes([low, high]) }))
    }
}

/// This tick's differences, for each group of entities.
#[derive(Debug, Default)]
pub(super) struct SharedDeltas(Vec<Chunk>);

#[derive(Debug)]
pub(super) struct Chunk {
    /// For each entity, the keys that viewers have asked for, and then zeros. Their order depends on the threads, but
    /// no packet does.
    wanted: Box<[[AtomicU32; MOST_WANTED]; CHUNK]>,
    /// Entity `n`'s are from `starts[n]` up to `starts[n + 1]`.
    coded: Vec<(DeltaKey, Delta)>,
    starts: [u16; CHUNK + 1],
    deltas: Deltas,
}

impl SharedDeltas {
    pub fn make_room(&mut self, entities: usize) {
        self.0.resize_with(entities.div_ceil(CHUNK), || Chunk {
            wanted: Box::new(std::array::from_fn(|_| Default::default())),
            coded: Vec::new(),
            starts: [0; CHUNK + 1],
            deltas: Deltas::default(),
        });
    }

    pub fn chunks(&mut self) -> impl ExactSizeIterator<Item = &mut Chunk> + Send {
        self.0.iter_mut()
    }

    /// Asks for a difference of an update that was made in this tick.
    pub fn want(&self, entity: Index, DeltaKey(key): DeltaKey) {
        for place in &self.0[entity as usize / CHUNK].wanted[entity as usize % CHUNK] {
            let found = match place.load(Ordering::Relaxed) {
                0 => place.compare_exchange(0, key, Ordering::Relaxed, Ordering::Relaxed).err().unwrap_or(key),
                found => found,
            };
            if found == key {
                return;
            }
        }
    }

    pub fn get(&self, entity: Index, key: DeltaKey) -> Option<(&Deltas, Delta)> {
        let (chunk, place) = (self.0.get(entity as usize / CHUNK)?, entity as usize % CHUNK);
        let coded = &chunk.coded[chunk.starts[place].into()..chunk.starts[place + 1].into()];
        coded.iter().find(|coded| coded.0 == key).map(|coded| (&chunk.deltas, coded.1))
    }
}

impl Chunk {
    pub fn encode(&mut self, entities: &[Option<Entity>], news: &[News], config: &Config, batch: &mut Batch) {
        self.coded.clear();
        self.deltas.clear();
        for (place, (entity, &news)) in entities.iter().zip(news).enumerate() {
            if news != News::default()
                && let Some(entity) = entity
            {
                let keys = self.wanted[place].iter_mut().map(|key| DeltaKey(std::mem::take(key.get_mut())));
                for key in keys.take_while(|key| key.0 != 0) {
                    let delta = |(update, baseline)| record(&mut self.deltas, entity, update, baseline, config, batch);
                    self.coded.extend(key.parts(entity).map(delta).map(|delta| (key, delta)));
                }
            }
            self.starts[place + 1] = self.coded.len() as u16;
        }
    }
}

/// Codes one of an entity's updates against a baseline that is usable.
pub(super) fn record(
    deltas: &mut Deltas,
    entity: &Entity,
    update: UpdateId,
    baseline: Acknowledged,
    config: &Config,
    batch: &mut Batch,
) -> Delta {
    let (baseline, curve) = entity.stream_of(baseline.newest).baseline(baseline, config.rules(entity.rules), batch);
    let reference = Reference { baseline: &baseline, curve: curve.as_ref() };
    deltas.record(config.codec(), entity.stream_of(update).update(update), reference, &mut batch.workspace)
}
