//! Codes each new update once for each baseline that its viewers hold.

use super::decide::CHUNK;
use super::entity::Entity;
use super::head::Head;
use super::status::News;
use super::stream::{Acknowledged, UpdateId};
use super::world::Index;
use crate::config::{Config, MAX_TIERS};
use crate::protocol::wire::delta::{Delta, Deltas};
use crate::protocol::wire::update::Reference;
use crate::seams::predict::batch::Batch;

/// What the decide and encode stages leave for viewers to read, for each group of entities.
#[derive(Debug, Default)]
pub(super) struct Published(Vec<Chunk>);

#[derive(Debug, Default)]
pub(super) struct Chunk {
    /// For each tier that any of them has been seen in.
    heads: [Option<Box<[Head; CHUNK]>>; MAX_TIERS],
    /// This tick's differences.
    coded: Vec<Delta>,
    deltas: Deltas,
    /// Each entity's news when they were coded.
    news: Vec<News>,
}

impl Published {
    /// One for each group of so many entities.
    pub fn chunks(&mut self, entities: usize) -> impl ExactSizeIterator<Item = &mut Chunk> + Send {
        self.0.resize_with(entities.div_ceil(CHUNK), Chunk::default);
        self.0.iter_mut()
    }

    /// That of a tier in which the entity is seen, or has been.
    pub fn head(&self, entity: Index, tier: u8) -> &Head {
        let heads = self.0[entity as usize / CHUNK].heads[usize::from(tier)].as_ref();
        &heads.expect("a tier has an update once it is seen")[entity as usize % CHUNK]
    }

    /// Whether the entity had an update in this tier in the last tick.
    pub fn is_new(&self, entity: Index, tier: u8) -> bool {
        self.0[entity as usize / CHUNK].news[entity as usize % CHUNK].has_any(News::updated(tier))
    }

    /// The difference of `update` from `baseline`, if the encode stage has made it.
    pub fn delta(&self, entity: Index, update: UpdateId, baseline: Acknowledged) -> Option<(&Deltas, Delta)> {
        let (chunk, head) = (&self.0[entity as usize / CHUNK], self.head(entity, update.tier()));
        let is_new = self.is_new(entity, update.tier());
        let place = head.place_of(baseline).filter(|_| is_new && head.newest == Some(update))?;
        Some((&chunk.deltas, chunk.coded[usize::from(head.first_delta) + place]))
    }
}

impl Chunk {
    pub fn head_mut(&mut self, place: usize, tier: u8) -> &mut Head {
        let new = || Box::new(std::array::from_fn(|_| Head::default()));
        &mut self.heads[usize::from(tier)].get_or_insert_with(new)[place]
    }

    pub fn encode(&mut self, entities: &[Option<Entity>], news: &[News], config: &Config, batch: &mut Batch) {
        self.coded.clear();
        self.deltas.clear();
        news.clone_into(&mut self.news);
        for (tier, heads) in (0..).zip(&mut self.heads) {
            let all = heads.iter_mut().flat_map(|heads| heads.iter_mut()).zip(entities).zip(news);
            for ((head, entity), _) in all.filter(|(_, news)| news.has_any(News::updated(tier))) {
                let Some((entity, update)) = entity.as_ref().zip(head.newest) else { continue };
                head.first_delta = self.coded.len() as u16;
                let deltas =
                    head.wanted().map(|baseline| record(&mut self.deltas, entity, update, baseline, config, batch));
                self.coded.extend(deltas);
            }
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
    let (stream, rules) = (entity.stream_of(baseline.newest), config.for_tier(update.tier()).rules(entity.rules));
    let joints = if rules.codec.joints.count() > 0 { stream.joint_history(baseline) } else { Default::default() };
    let (baseline, channels) = (stream.baseline(baseline, rules), stream.channel_history(baseline));
    let is_carried = !baseline.newest.choice.curve.is_inferred();
    let curve = if is_carried { Some(&stream.curve_of(&baseline.newest, rules, batch)) } else { None };
    let reference = Reference { baseline: &baseline, curve, channels };
    let stream = entity.stream_of(update);
    let new = (stream.update(update), stream.channels(update), stream.joints(update));
    deltas.record(&rules.codec, new, (reference, &joints), &mut batch.workspace)
}
