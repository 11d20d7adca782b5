//! The rules by which each kind is read: this end's settings, joined with the schema that the sender gave.

use std::sync::Arc;

use super::replica_table::ReplicaTable;
use crate::config::{Config, KindRules};
use crate::protocol::PacketError;
use crate::protocol::wire::schema::{MAX_SCHEMAS, Schema, Setting};
use crate::values::Kind;

/// A receiver has room for twice its own kinds and this many more, or for a schema for each entity.
const SPARE: usize = 64;

/// Why a packet could not be decoded.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unreadable {
    Packet(PacketError),
    /// The kind counts only if the setting is a kind's.
    Mismatch(Setting, Kind),
}

impl From<PacketError> for Unreadable {
    fn from(error: PacketError) -> Self {
        Self::Packet(error)
    }
}

#[derive(Debug, Default)]
pub(super) struct KindTable {
    /// A replica holds its place here, so places do not move.
    places: Vec<Option<Agreed>>,
    /// Counts sessions. Each has its own numbers for schemas.
    era: u64,
    has_pending: bool,
}

#[derive(Debug)]
struct Agreed {
    era: u64,
    number: u64,
    schema: Schema,
    rules: Arc<KindRules>,
    /// It is from the packet in hand, which may yet be refused.
    is_pending: bool,
}

/// How a packet names a kind's schema.
pub(super) struct SchemaName<'a> {
    pub number: u64,
    pub described: Option<&'a Schema>,
    /// A check covers it and the kind. If none does, a disagreement passes for damage until a repair shows it again.
    pub is_checked: bool,
    /// The packet opens a session.
    pub is_opening: bool,
}

impl KindTable {
    pub fn get(&self, place: usize) -> &KindRules {
        &self.places[place].as_ref().expect("a place is kept while a replica holds it").rules
    }

    /// The place of the rules for `kind`.
    pub fn resolve(&mut self, config: &Config, kind: Kind, name: &SchemaName<'_>) -> Result<usize, Unreadable> {
        let (era, own) = (self.era + u64::from(name.is_opening), config.rules_for(kind).index);
        let all = self.places.iter().enumerate().filter_map(|(place, agreed)| Some((place, agreed.as_ref()?)));
        let mut named = all.filter(|(_, agreed)| (agreed.era, agreed.number) == (era, name.number));
        let known = named.clone().next().map(|(_, agreed)| &agreed.schema);
        let schema = *name.described.or(known).ok_or(PacketError::MissingBaseline)?;
        if let Some((place, _)) = named.find(|(_, agreed)| agreed.rules.index == own && agreed.schema == schema) {
            return Ok(place);
        }
        let refusal =
            |setting| if name.is_checked { Unreadable::Mismatch(setting, kind) } else { PacketError::Damaged.into() };
        let rules = config.agree(kind, &schema).map_err(refusal)?;
        let place = self.places.iter().position(Option::is_none).unwrap_or(self.places.len());
        if place >= 2 * (config.all_rules().len() + config.limits().max_entities.clamp(SPARE, MAX_SCHEMAS)) {
            return Err(PacketError::Damaged.into());
        }
        self.places.resize_with(self.places.len().max(place + 1), || None);
        self.places[place] = Some(Agreed { era, number: name.number, schema, rules, is_pending: true });
        self.has_pending = true;
        Ok(place)
    }

    /// Starts a session, and forgets the rules that no replica is left to need.
    pub fn open(&mut self, replicas: &ReplicaTable) {
        self.era += 1;
        let mut is_held = vec![false; self.places.len()];
        replicas.iter().for_each(|replica| is_held[replica.rules] = true);
        for (agreed, is_held) in self.places.iter_mut().zip(is_held) {
            agreed.take_if(|agreed| !agreed.is_pending && !is_held);
        }
    }

    /// Keeps what the packet in hand has added, or else forgets it.
    pub fn settle(&mut self, is_taken: bool) {
        if std::mem::take(&mut self.has_pending) {
            for agreed in &mut self.places {
                agreed.take_if(|agreed| std::mem::take(&mut agreed.is_pending) && !is_taken);
            }
        }
    }
}
