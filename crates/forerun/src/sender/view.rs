//! What the game has said that one viewer should see.

use glam::DVec3;

use super::world::{Index, World};
use crate::protocol::wire::schema::Mismatch;
use crate::values::{EntityId, Kind};

/// Which entities a viewer sees.
///
/// It also sees those given to [`Sender::show`](crate::Sender::show), those that it owns, the kinds that are always
/// visible, and the parents of all it sees. [`Sender::conceal`](crate::Sender::conceal) outranks all of that.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Interest {
    /// All but those given to [`Sender::hide`](crate::Sender::hide). This is the default.
    Everything,
    /// Those within this many metres of its focus.
    Within(f64),
    /// No others.
    Chosen,
}

/// What the game has said of one entity for one viewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Choice {
    pub is_shown: bool,
    /// It is left out of [`Interest::Everything`].
    pub is_hidden: bool,
    pub is_concealed: bool,
}

/// What one viewer looks at.
#[derive(Debug)]
pub(super) struct View {
    pub interest: Interest,
    pub focus: Option<DVec3>,
    /// Its place along a curve that keeps neighbours together.
    pub place: u64,
    /// In order of id, with the life that each had, since a despawn ends the choice.
    pub choices: Vec<(EntityId, u64, Choice)>,
    /// What its receiver has said that it cannot read.
    pub refused: Vec<Mismatch>,
    /// Whether anything is concealed or refused.
    pub has_concealed: bool,
    /// Whether its interest must be worked out at once, and whether its focus or pressure has changed since it was.
    pub needs_refresh: bool,
    pub has_moved: bool,
    /// It has yet to take on all that it should see.
    pub is_cut_short: bool,
    /// The last period and the last tick in which it was.
    pub period: i64,
    pub tick: u64,
}

impl View {
    pub fn refuses(&self, kind: Kind) -> bool {
        self.refused.iter().any(|mismatch| mismatch.kind.is_none_or(|refused| refused == kind))
    }

    /// Whether an entity or one that it rides on is concealed or refused.
    pub fn keeps_back(&self, world: &World, index: Index) -> bool {
        world.lineage(index).map(|index| &world.get(index).identity).any(|identity| {
            let found = self.choices.binary_search_by_key(&identity.entity, |&(id, ..)| id).ok();
            let choice = found.map(|place| self.choices[place]).filter(|choice| choice.1 == identity.life);
            choice.is_some_and(|choice| choice.2.is_concealed) || self.refuses(identity.kind)
        })
    }

    /// Changes the choice for one life of an entity.
    pub fn choose(&mut self, entity: EntityId, life: u64, change: &dyn Fn(&mut Choice, Interest)) {
        let found = self.choices.binary_search_by_key(&entity, |&(id, ..)| id);
        let old = found.ok().map(|place| self.choices[place]).filter(|old| old.1 == life).unwrap_or_default().2;
        let mut new = old;
        change(&mut new, self.interest);
        match found {
            _ if new == old => return,
            Ok(place) if new == Choice::default() => _ = self.choices.remove(place),
            Ok(place) => self.choices[place] = (entity, life, new),
            Err(place) => self.choices.insert(place, (entity, life, new)),
        }
        self.needs_refresh = true;
    }
}

impl Default for View {
    fn default() -> Self {
        Self {
            interest: Interest::Everything,
            focus: None,
            place: 0,
            choices: Vec::new(),
            refused: Vec::new(),
            has_concealed: false,
            needs_refresh: false,
            has_moved: false,
            is_cut_short: true,
            period: 0,
            tick: 0,
        }
    }
}
