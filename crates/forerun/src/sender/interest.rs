//! Who sees what, and in which tier.

use std::time::Duration;

use glam::DVec3;

use super::link::Visibility;
use super::viewer::Viewer;
use super::viewers::Viewers;
use super::world::{Index, World};
use crate::values::ViewerId;
use crate::values::spatial::{Near, SpatialIndex};

/// Interest is worked out this often, and at once after a spawn, a despawn or a teleport.
const REFRESH: Duration = Duration::from_millis(100);
/// An entity must be this much further than a boundary to cross it outwards, so that it does not flicker.
const HYSTERESIS: f64 = 1.1;

/// Which entities a viewer sees.
///
/// It also sees those given to [`Sender::show`](crate::Sender::show), those that it owns, the kinds that are always
/// visible, and the parents of all it sees.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Interest {
    /// All of them. This is the default.
    Everything,
    /// Those within this many metres of its focus.
    Within(f64),
    /// No others.
    Chosen,
}

/// Works out every viewer's interest, with buffers that they share.
#[derive(Debug, Default)]
pub(super) struct InterestPass {
    /// Living entities by place.
    index: SpatialIndex,
    /// What interest needs of each entity, close together. There is none for one that has ended.
    entities: Vec<Option<EntityInfo>>,
    has_parents: bool,
    always_visible: Vec<Index>,
    /// In order of owner.
    owned: Vec<(ViewerId, Index)>,
    /// For each entity, what the viewer in hand has of it.
    known: Vec<LinkInfo>,
    candidates: Vec<Index>,
    nearby: Vec<Near>,
}

#[derive(Clone, Copy, Debug)]
struct EntityInfo {
    position: DVec3,
    parent: Option<Index>,
}

#[derive(Clone, Copy, Debug, Default)]
struct LinkInfo {
    slot: Option<u16>,
    shown_tier: Option<u8>,
    is_seen: bool,
}

impl InterestPass {
    pub fn run(&mut self, world: &mut World, viewers: &mut Viewers) {
        let (now, needs_interest_pass) = (world.now, std::mem::take(&mut world.needs_interest_pass));
        let is_due = |viewer: &Viewer| needs_interest_pass || viewer.needs_refresh || viewer.refreshed + REFRESH <= now;
        if !viewers.iter().any(is_due) {
            return;
        }
        viewers.sort();
        let due = viewers.iter().filter(|viewer| is_due(viewer));
        let radii =
            due.filter_map(|viewer| if let Interest::Within(radius) = viewer.interest { Some(radius) } else { None });
        self.prepare(world, radii.reduce(f64::min));
        for viewer in viewers.iter_mut().filter(|viewer| is_due(viewer)) {
            let [before, after] = [viewer.refreshed, now].map(|time| time.as_micros().div_euclid(10_000));
            (viewer.refreshed, viewer.needs_refresh) = (now, false);
            self.load_links(viewer);
            self.list_candidates(viewer, world);
            self.show_candidates(viewer, world);
            self.sweep(viewer, world, (after - before).clamp(0, u16::MAX.into()) as u16);
        }
    }

    fn prepare(&mut self, world: &World, least_radius: Option<f64>) {
        self.entities.clear();
        self.entities.resize(world.entities.len(), None);
        self.known.resize(world.entities.len(), LinkInfo::default());
        self.always_visible.clear();
        self.owned.clear();
        self.has_parents = false;
        for (index, entity) in world.all_living() {
            self.entities[index as usize] =
                Some(EntityInfo { position: entity.placement().position, parent: entity.parent });
            self.has_parents |= entity.parent.is_some();
            if world.config.rules(entity.rules).settings.always_visible {
                self.always_visible.push(index);
            }
            self.owned.extend(entity.identity.owner.map(|owner| (owner, index)));
        }
        self.owned.sort_unstable();
        if let Some(radius) = least_radius {
            let points =
                (0..).zip(&self.entities).filter_map(|(index, entity)| Some((index, entity.as_ref()?.position)));
            self.index.rebuild(radius * HYSTERESIS, points);
        }
    }

    fn load_links(&mut self, viewer: &Viewer) {
        for (slot, link) in viewer.links.iter().enumerate() {
            let Some(link) = link.as_ref().filter(|link| link.visibility() != Visibility::Ended) else { continue };
            let shown_tier = (link.visibility() == Visibility::Shown).then_some(link.tier);
            self.known[link.entity as usize] = LinkInfo { slot: Some(slot as u16), shown_tier, is_seen: false };
        }
    }

    /// Lists the entities that `viewer` sees, but for their parents.
    fn list_candidates(&mut self, viewer: &Viewer, world: &World) {
        let candidates = &mut self.candidates;
        candidates.clear();
        candidates.reserve(world.entities.len());
        let owned = &self.owned[self.owned.partition_point(|&(owner, _)| owner < viewer.id)..];
        candidates.extend(owned.iter().take_while(|&&(owner, _)| owner == viewer.id).map(|&(_, index)| index));
        candidates.extend(&self.always_visible);
        candidates.extend(viewer.chosen.iter().filter_map(|&id| world.index(id).ok()));
        match (viewer.interest, viewer.focus) {
            (Interest::Everything, _) => {
                candidates.extend((0..).zip(&self.entities).filter_map(|(index, entity)| entity.and(Some(index))))
            }
            (Interest::Within(radius), Some(focus)) => {
                let is_shown = |near: &Near| self.known[near.id as usize].shown_tier.is_some();
                let nearby = self.index.gather(focus, radius * HYSTERESIS, &mut self.nearby).iter();
                let seen = nearby.filter(|near| (near.distance_squared <= radius * radius) | is_shown(near));
                candidates.extend(seen.map(|near| near.id));
            }
            _ => {}
        }
    }

    fn show_candidates(&mut self, viewer: &mut Viewer, world: &mut World) {
        let focus = viewer.focus.filter(|_| !world.config.limits().tiers.is_empty());
        for &candidate in &self.candidates {
            let mut next = Some(candidate);
            while let Some(index) = next {
                let (known, entity) = (&mut self.known[index as usize], &self.entities[index as usize]);
                let distance = focus.and_then(|focus| Some(entity.as_ref()?.position.distance(focus)));
                let tier =
                    distance.map_or(0, |distance| tier(&world.config.limits().tiers, distance, known.shown_tier));
                if known.shown_tier != Some(tier) {
                    let Some(slot) = known.slot.or_else(|| viewer.open(world, index)) else { break };
                    viewer.show(world, slot, tier);
                    (known.slot, known.shown_tier) = (Some(slot), Some(tier));
                }
                known.is_seen = true;
                next = if self.has_parents { entity.and_then(|entity| entity.parent) } else { None };
            }
        }
    }

    /// Deals with the links that were not seen, and leaves `known` blank for the next viewer.
    fn sweep(&mut self, viewer: &mut Viewer, world: &mut World, elapsed_cs: u16) {
        let unseen = &mut self.candidates;
        unseen.clear();
        for (slot, link) in (0..).zip(&viewer.links) {
            let Some(link) = link else { continue };
            if link.visibility() == Visibility::Ended || !std::mem::take(&mut self.known[link.entity as usize]).is_seen
            {
                unseen.push(slot);
            }
        }
        for &slot in unseen.iter() {
            let has_ended = viewer.link(slot as u16).is_some_and(|link| self.entities[link.entity as usize].is_none());
            viewer.lose_sight(world, slot as usize, has_ended, elapsed_cs);
        }
    }
}

fn tier(tiers: &[(f64, f32)], distance: f64, shown_tier: Option<u8>) -> u8 {
    let tier_at = |distance: f64| tiers.iter().filter(|tier| distance > tier.0).count() as u8;
    let (nearest, farthest) = (tier_at(distance / HYSTERESIS), tier_at(distance));
    shown_tier.map_or(farthest, |tier| tier.clamp(nearest, farthest))
}
