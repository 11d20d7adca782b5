//! Brings a viewer's links up to date with its acknowledgements and the tick's news, and finds which are due.

use super::delivery::Fate;
use super::encode::Published;
use super::link::Subject;
use super::status::News;
use super::viewer::Viewer;
use super::world::World;
use super::wrapping_millis::WrappingMillis;
use crate::values::math::set_bits;

impl Viewer {
    /// `has_news` says whether any entity has.
    pub fn review(&mut self, world: &World, published: &Published, has_news: bool) {
        self.delivery.expire(world.now);
        self.apply_fates(world);
        self.confirmations.review(world, (self.id, &self.view), self.delivery.first_lost.take());
        let waited_ms = if has_news || self.is_unsettled { self.review_links(world, published) } else { 0 };
        // An outage is no reason to coarsen anything.
        let room = if self.delivery.congestion.is_provisional() { self.budget_room(world) } else { self.room(world) };
        self.view.has_moved |= self.pressure.update(world.now, waited_ms as f32 / self.due.max(1) as f32, room);
    }

    /// Tells each link what became of its entries. Acknowledgements come in any order, so this waits until the links
    /// are needed anyway.
    pub fn apply_fates(&mut self, world: &World) {
        let now = WrappingMillis::of(world.now);
        self.delivery.take_fates(|entry, fate| {
            let Some(link) = &mut self.links[usize::from(entry.slot)] else { return };
            // An entity's first entry is whole, so it has its kind's schema or follows one that has.
            if fate == Fate::Arrived && !link.is_held() {
                let schema = world.config.for_tier(self.first_tier).rules(world.get(link.entity).rules).schema;
                if !self.schemas.contains(&schema) {
                    self.schemas.push(schema);
                }
            }
            link.note_fate(entry.update, fate, now);
        });
    }

    /// Returns the sum of their waits.
    fn review_links(&mut self, world: &World, published: &Published) -> u32 {
        let (now, can_refer) = (WrappingMillis::of(world.now), self.delivery.has_base(world.now));
        let (mut due, mut is_unsettled, mut waited_ms) = (0, false, 0);
        // Most links have nothing to send. Each group is sifted without a branch, and without touching their entities.
        for group in self.links.chunks_mut(u64::BITS as usize) {
            let mut stirred = 0_u64;
            for (place, link) in group.iter().enumerate() {
                let Some(link) = link else { continue };
                let has_news = world.news[link.entity as usize].has_any(News::updated(link.tier).with(News::CHANGED));
                stirred |= u64::from(has_news & link.shown_tier().is_some() | link.is_pending(now)) << place;
                is_unsettled |= !link.is_settled();
            }
            for place in set_bits(stirred) {
                let link = group[place].as_mut().expect("it was just seen");
                let subject = Subject { world, published, viewer: self.id };
                if !link.review(&subject, now) {
                    continue;
                }
                (due, waited_ms) = (due + 1, waited_ms + u32::from(link.timer.waited_ms(now)));
                if !world.news[link.entity as usize].has_any(News::updated(link.tier)) {
                    continue;
                }
                let head = published.head(link.entity, link.tier);
                if link.sent_tier().is_none_or(|tier| tier == link.tier) {
                    self.pressure.note_update(head.info.is_inferred);
                }
                if head.is_shared {
                    let plan = link.plan(&subject, can_refer, !self.pressure.is_none());
                    plan.baseline.filter(|_| plan.update == head.newest).into_iter().for_each(|held| head.want(held));
                }
            }
        }
        (self.due, self.is_unsettled) = (due, is_unsettled || due > 0);
        waited_ms
    }
}
