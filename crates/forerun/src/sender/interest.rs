//! Who sees what, and in which tier.

use glam::DVec3;

use super::link::Visibility;
use super::status::News;
use super::view::{Choice, Interest};
use super::viewer::Viewer;
use super::viewers::Viewers;
use super::workers::Worker;
use super::world::{Index, LinkChanges, World};
use super::wrapping_millis::WrappingMillis;
use crate::config::RELIEF_TIERS;
use crate::values::ViewerId;
use crate::values::hash::{FNV_START, fnv, fold};
use crate::values::spatial::{Near, SpatialIndex};

/// Each viewer's interest is worked out this often, at a moment of its own, and at once after a change near it.
const REFRESH_US: i64 = 100_000;
/// An entity must be this much further than a boundary to cross it outwards, so that it does not flicker.
const HYSTERESIS: f64 = 1.1;
/// In one tick the viewers together take on this many new entities, or this share of what they have if that is more.
/// Each has an equal part, of at least a few. Those that were cut short share as many again, in turns that are worth a
/// packet or two. So a mass join takes several ticks, and none of them is long.
const OPENED_IN_A_TICK: usize = 16_384;
const GROWTH: usize = 256;
const LEAST_OPENED: usize = 8;
const OPENED_IN_A_TURN: usize = 256;
/// After so long a wait, an entity's next update is dear whatever its tier.
const BEHIND_MS: u16 = 400;

/// The entities, as every viewer's interest reads them.
#[derive(Debug, Default)]
pub(super) struct InterestIndex {
    /// The living by place, and those of them that have changed in this tick.
    living: SpatialIndex,
    changed: SpatialIndex,
    /// The tick and the least radius that the first was built for.
    built: (u64, Option<f64>),
    always_visible: Vec<Index>,
    has_always_visible_changed: bool,
    /// The entities that have owners, each below a hash of its owner, in order.
    owned: Vec<u64>,
    /// How many entities any viewer may take on in this tick, and how many one that has its turn may.
    most_opened: [usize; 2],
    /// The ticks between a viewer's turns.
    turns: u64,
}

#[derive(Debug, Default)]
pub(super) struct InterestBuffers {
    /// For each entity, what the viewer in hand has of it.
    known: Vec<LinkInfo>,
    candidates: Vec<Index>,
    /// The entities that the viewer in hand has a choice for.
    chosen: Vec<Index>,
    nearby: Vec<Near>,
}

#[derive(Clone, Copy, Debug, Default)]
struct LinkInfo {
    slot: Option<u16>,
    shown_tier: Option<u8>,
    is_behind: bool,
    is_seen: bool,
    choice: Choice,
}

impl InterestIndex {
    pub fn prepare(&mut self, world: &World, viewers: &mut Viewers) {
        let changed = || world.changed.iter().map(|&index| (index, world.status(index))).filter(|(_, is)| is.is_alive);
        if let Some(radius) = viewers.least_radius {
            if self.built.0 < world.moved_tick || self.built.1 != Some(radius) {
                self.living.rebuild(radius * HYSTERESIS, world.all_living().map(|(index, is)| (index, is.position())));
                self.built = (world.ticks, Some(radius));
            }
            self.changed.rebuild(radius, changed().map(|(index, status)| (index, status.position())));
        }
        self.has_always_visible_changed = changed().any(|(_, status)| status.is_always_visible);
        if !world.changed.is_empty() {
            let is_unchanged = |index: Index| !world.news[index as usize].has_any(News::CHANGED);
            self.always_visible.retain(|&index| is_unchanged(index));
            self.always_visible
                .extend(changed().filter(|(_, status)| status.is_always_visible).map(|(index, _)| index));
            self.owned.retain(|&owned| is_unchanged(owned as Index));
            self.owned
                .extend(changed().filter_map(|(index, _)| Some(owned_key(world.get(index).identity.owner?, index))));
            self.owned.sort_unstable();
        }
        let opened = OPENED_IN_A_TICK.max(world.links / GROWTH);
        let waiting = viewers.iter_mut().filter(|viewer| viewer.view.is_cut_short).count().max(1);
        self.turns = (waiting * OPENED_IN_A_TURN).div_ceil(opened) as u64;
        self.most_opened =
            [(opened / viewers.count().max(1)).max(LEAST_OPENED), opened * self.turns as usize / waiting];
    }

    /// Opens the viewer's session if it has none, and works out its interest if that is due.
    pub fn refresh(&self, world: &World, viewer: &mut Viewer, Worker { interest: buffers, changes, .. }: &mut Worker) {
        let hash = |parts: &[u64]| fold(parts.iter().fold(FNV_START, |hash, part| fnv(hash, &part.to_le_bytes())));
        let id = viewer.id.0;
        viewer.open_session(|| hash(&[world.ticks, id, world.now.as_micros() as u64, world.config.schemas_hash()]));

        let phase = hash(&[viewer.id.0]);
        let period = (world.now.as_micros() + i64::from(phase)).div_euclid(REFRESH_US);
        let view = &mut viewer.view;
        let is_turn = std::mem::replace(&mut view.period, period) != period;
        let has_tiers = view.focus.is_some() && !world.config.limits().tiers.is_empty();
        let has_stirred = view.tick < world.moved_tick && (has_tiers || matches!(view.interest, Interest::Within(_)));
        let may_catch_up = view.is_cut_short && (world.ticks + u64::from(phase)).is_multiple_of(self.turns);
        let is_due = view.needs_refresh
            || may_catch_up
            || is_turn && (has_stirred || view.has_moved)
            || self.has_news_for(world, viewer);
        if is_due {
            let view = &mut viewer.view;
            let allowance = match view.is_cut_short {
                true if may_catch_up => self.most_opened[1],
                true => LEAST_OPENED,
                false => self.most_opened[0],
            };
            (view.tick, view.needs_refresh, view.has_moved, view.is_cut_short) = (world.ticks, false, false, false);
            buffers.load_links(world, viewer);
            self.list_candidates(world, viewer, buffers);
            buffers.show_candidates(world, viewer, allowance, changes);
            buffers.hide_the_rest(world, viewer, changes);
        }
        if is_due || is_turn {
            viewer.sweep_unseen(world, changes);
        }
    }

    /// Whether an entity that the viewer has, or should now see, has changed in this tick.
    fn has_news_for(&self, world: &World, viewer: &Viewer) -> bool {
        if world.changed.is_empty() {
            return false;
        }
        let has_changed = |index: Index| world.news[index as usize].has_any(News::CHANGED);
        let mut has_arrival = viewer.view.interest == Interest::Everything || self.has_always_visible_changed;
        if let (Interest::Within(radius), Some(focus)) = (viewer.view.interest, viewer.view.focus) {
            self.changed.within(focus, radius, |_, _| has_arrival = true);
        }
        has_arrival
            || world.has_reparented && viewer.view.has_concealed
            || self.owned_by(world, viewer.id).any(has_changed)
            || viewer.links.iter().flatten().any(|link| has_changed(link.entity))
    }

    fn owned_by(&self, world: &World, viewer: ViewerId) -> impl Iterator<Item = Index> {
        let [first, last] = [0, Index::MAX].map(|index| owned_key(viewer, index));
        let owned =
            self.owned[self.owned.partition_point(|&key| key < first)..].iter().take_while(move |&&key| key <= last);
        owned.map(|&key| key as Index).filter(move |&index| world.get(index).identity.owner == Some(viewer))
    }

    /// Lists the entities that `viewer` sees, but for their parents.
    fn list_candidates(&self, world: &World, viewer: &mut Viewer, buffers: &mut InterestBuffers) {
        let InterestBuffers { known, candidates, chosen, nearby } = buffers;
        candidates.clear();
        candidates.reserve(world.entities.len());
        candidates.extend(self.owned_by(world, viewer.id));
        candidates.extend(&self.always_visible);
        viewer.view.has_concealed = !viewer.view.refused.is_empty();
        viewer.view.choices.retain(|&(id, life, choice)| {
            let index = world.index(id).ok().filter(|&index| world.get(index).identity.life == life);
            let Some(index) = index else { return false };
            known[index as usize].choice = choice;
            chosen.push(index);
            candidates.extend(choice.is_shown.then_some(index));
            viewer.view.has_concealed |= choice.is_concealed;
            true
        });
        let choice = |index: Index| known[index as usize].choice;
        match (viewer.view.interest, viewer.view.focus) {
            (Interest::Everything, _) => {
                candidates.extend(world.all_living().map(|(index, _)| index).filter(|&index| !choice(index).is_hidden));
            }
            (Interest::Within(radius), Some(focus)) => {
                let is_shown = |near: &Near| known[near.id as usize].shown_tier.is_some();
                let nearby = self.living.gather(focus, radius * HYSTERESIS, nearby).iter();
                let seen = nearby.filter(|near| (near.distance_squared <= radius * radius) | is_shown(near));
                candidates.extend(seen.map(|near| near.id));
            }
            _ => {}
        }
        if viewer.view.has_concealed {
            // A rider is sent in its parent's frame, and would give that away.
            let is_refused = |index: Index| viewer.view.refuses(world.get(index).identity.kind);
            let is_kept_back =
                |index| choice(index).is_concealed || !viewer.view.refused.is_empty() && is_refused(index);
            candidates.retain(|&index| !world.lineage(index).any(is_kept_back));
        }
        chosen.drain(..).for_each(|index| known[index as usize].choice = Choice::default());
    }
}

impl InterestBuffers {
    fn load_links(&mut self, world: &World, viewer: &Viewer) {
        let now = WrappingMillis::of(world.now);
        self.known.resize(world.entities.len(), LinkInfo::default());
        for (slot, link) in viewer.links.iter().enumerate() {
            let Some(link) = link.as_ref().filter(|link| link.visibility() != Visibility::Ended) else { continue };
            self.known[link.entity as usize] = LinkInfo {
                slot: Some(slot as u16),
                shown_tier: link.shown_tier(),
                is_behind: link.timer.waited_ms(now) > BEHIND_MS,
                ..LinkInfo::default()
            };
        }
    }

    fn show_candidates(&mut self, world: &World, viewer: &mut Viewer, mut allowance: usize, changes: &mut LinkChanges) {
        let (limits, now) = (world.config.limits(), WrappingMillis::of(world.now));
        let focus = viewer.view.focus.filter(|_| !limits.tiers.is_empty());
        let is_uniform = focus.is_none() && viewer.room(world).is_none();
        viewer.pressure.relieved = Default::default();
        for &candidate in &self.candidates {
            if allowance == 0 && self.known[candidate as usize].slot.is_none() {
                viewer.view.is_cut_short = true;
                continue;
            }
            let mut next = Some(candidate);
            while let Some(index) = next {
                let known = &mut self.known[index as usize];
                let [tier, relief] = if is_uniform { [0; 2] } else { tier(world, viewer, focus, index, known) };
                let tier = viewer.first_tier + tier;
                if known.shown_tier != Some(tier) {
                    allowance = allowance.saturating_sub(known.slot.is_none().into());
                    let Some(slot) = known.slot.or_else(|| viewer.open(index, limits.max_entities, changes)) else {
                        // A slot will come free.
                        viewer.view.has_moved = true;
                        break;
                    };
                    viewer.show(slot, tier, now, changes);
                    (known.slot, known.shown_tier) = (Some(slot), Some(tier));
                }
                known.is_seen = true;
                viewer.pressure.relieved[usize::from(relief).min(RELIEF_TIERS)] += 1;
                next = if world.riders > 0 { world.status(index).parent } else { None };
            }
        }
    }

    /// Hides the links that were not seen, and leaves `known` blank for the next viewer.
    fn hide_the_rest(&mut self, world: &World, viewer: &mut Viewer, changes: &mut LinkChanges) {
        for slot in 0..viewer.links.len() {
            let Some(link) = viewer.links[slot].as_ref().filter(|link| link.visibility() != Visibility::Ended) else {
                continue;
            };
            let known = std::mem::take(&mut self.known[link.entity as usize]);
            if !known.is_seen & known.shown_tier.is_some() {
                viewer.hide(slot as u16, WrappingMillis::of(world.now), changes);
            }
        }
    }
}

fn owned_key(owner: ViewerId, index: Index) -> u64 {
    u64::from(fold(owner.0)) << Index::BITS | u64::from(index)
}

/// The tier for an entity's distance from `focus` and the viewer's pressure, or the one it is in if that is nearly
/// right. Then how much of it is for the pressure.
fn tier(world: &World, viewer: &mut Viewer, focus: Option<DVec3>, index: Index, known: &LinkInfo) -> [u8; 2] {
    let (status, tiers) = (world.status(index), &world.config.limits().tiers);
    let distance = focus.map_or(0.0, |focus| status.position().distance(focus));
    let tier_at = |distance: f64| tiers.iter().filter(|tier| distance > tier.0).count() as u8;
    let [least, most] = viewer.pressure.extra_tiers(index, status.expendability);
    let (nearest, usual) = (tier_at(distance / HYSTERESIS), tier_at(distance));
    let shown = known.shown_tier.map(|tier| tier - viewer.first_tier);
    let mut tier = shown.map_or(usual + least, |tier| tier.clamp(nearest + least, usual + most));
    // While bytes are short, a change waits its turn.
    let shown =
        shown.filter(|&shown| shown != tier && !known.is_behind && (!viewer.pressure.is_none() || shown > usual));
    if let Some(shown) = shown.filter(|_| !viewer.pressure.afford_change()) {
        tier = shown;
    }
    [tier, tier.saturating_sub(usual)]
}
