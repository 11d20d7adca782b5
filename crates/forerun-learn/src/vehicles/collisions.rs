//! Fits the collision network (section III.C), the vehicle's outline and its grip to recorded contacts.

use std::collections::BTreeSet;

use forerun::fitting::Windows;
use forerun::fitting::vehicles::{
    COLLISION_STATE_DURATION, CollisionModel, Contact, Hull, RESPONSE_SPAN, body, collision_inputs, collision_outputs,
    mirror_collision,
};
use forerun::{Placement, Time};
use forerun_trace::{Row, Trace, Track};
use glam::DVec3;
use rand::Rng;

use super::sampled::SampledExamples;
use super::stretch::{Stretch, offset_time, pick};
use super::{Recording, VehicleError};
use crate::net::{Progress, Schedule};

/// The share of the examples that start in the skid after an impact, with no contact.
const SKID_SHARE: f64 = 0.3;
/// Contacts within this many seconds of an impact are part of it. A later contact is a new impact, and a separate
/// example.
const SAME_IMPACT_S: f64 = 0.08;
/// The share of ordinary driving in which the tyres are taken to grip.
const GRIPPING_SHARE: f32 = 0.9;

/// One stretch and its impacts.
struct StretchImpacts {
    stretch: Stretch,
    impacts: Vec<(Time, Placement, Contact)>,
}

/// The impacts of one kind of vehicle.
#[derive(Default)]
pub(super) struct Impacts {
    runs: Vec<StretchImpacts>,
    rivals: BTreeSet<String>,
}

impl Impacts {
    pub fn find(recordings: &[Recording], kind: &str, windows: &Windows) -> Result<Self, VehicleError> {
        let mut found = Self::default();
        for &Recording { trace, contacts } in recordings {
            let vehicles = vehicles_with_contacts(trace, contacts, windows)?;
            let mut impacts = Vec::new();
            for (index, own) in vehicles.iter().enumerate().filter(|(_, own)| own.track.kind == kind) {
                impacts.extend(own.stretches.iter().map(|stretch| found.impacts_in(stretch, index, &vehicles)));
            }
            let stretches = vehicles.into_iter().filter(|own| own.track.kind == kind).flat_map(|own| own.stretches);
            found.runs.extend(stretches.zip(impacts).map(|(stretch, impacts)| StretchImpacts { stretch, impacts }));
        }
        Ok(found)
    }

    fn impacts_in(
        &mut self,
        stretch: &Stretch,
        own: usize,
        vehicles: &[VehicleContacts],
    ) -> Vec<(Time, Placement, Contact)> {
        let mut impacts: Vec<(Time, Placement, Contact)> = Vec::new();
        for row in vehicles[own].contacts.iter().filter(|row| stretch.covers(row.time, RESPONSE_SPAN)) {
            // A new impact also needs a row since the last one. Otherwise nothing records how the vehicle approached
            // it.
            let is_new =
                |last: Time| row.time.secs_since(last) > SAME_IMPACT_S && stretch.newest_at(row.time).time() > last;
            if !impacts.last().is_none_or(|last| is_new(last.0)) {
                continue;
            }
            let mut others = vehicles.iter().enumerate().filter(|&(index, _)| index != own);
            let other = others.find_map(|(_, other)| Some((&other.track.kind, other.placement_at_same_contact(row)?)));
            let (placement, normal) = (stretch.dead_reckoned_at(row.time), row.state.velocity.unwrap_or_default());
            let contact = Contact::new(&placement, row.state.position, normal, other.as_ref().map(|other| &other.1));
            if contact.is_impact(&placement) {
                impacts.push((row.time, placement, contact));
                self.rivals.extend(other.map(|other| other.0.clone()));
            }
        }
        impacts
    }

    fn all(&self) -> impl Iterator<Item = (&Stretch, Time, Placement, Contact)> {
        self.runs
            .iter()
            .flat_map(|run| run.impacts.iter().map(|&(time, own, contact)| (&run.stretch, time, own, contact)))
    }

    pub fn count(&self) -> usize {
        self.all().count()
    }

    /// Estimates the vehicle's outline. A contact whose normal points along an axis lies on the face or corner at the
    /// end of that axis, so it gives the half-extent.
    pub fn hull(&self) -> Option<Hull> {
        let half_extent = |axis: usize| {
            let contacts = self.all().map(|(.., contact)| contact.in_plane());
            let pushing = contacts.filter(|[_, normal]| normal[axis].abs() > 0.3);
            quantile(pushing.map(|[point, _]| point[axis].abs()).collect(), 0.5)
        };
        Hull::try_from([half_extent(0)?, half_extent(1)?]).ok()
    }

    /// There must be at least one impact.
    pub fn train(&self, hull: Hull, schedule: Schedule, progress: impl FnMut(Progress)) -> Option<CollisionModel> {
        let impacts: Vec<_> = self.all().collect();
        let (mut skids, mut slips) = (Vec::new(), Vec::new());
        for StretchImpacts { stretch, impacts } in &self.runs {
            for motion in &stretch.0 {
                let last = impacts[..impacts.partition_point(|impact| impact.0 < motion.time())].last();
                if last.is_none_or(|impact| motion.time().secs_since(impact.0) > COLLISION_STATE_DURATION.into()) {
                    slips.push(hull.slip(&body(motion)));
                } else if stretch.covers(motion.time(), RESPONSE_SPAN) {
                    skids.push((stretch, motion));
                }
            }
        }
        let examples = SampledExamples::new(schedule, |random| {
            let (stretch, time, own, contact) = if !skids.is_empty() && random.random_bool(SKID_SHARE) {
                let &(stretch, motion) = pick(&skids, random);
                (stretch, motion.time(), body(motion), Contact::default())
            } else {
                *pick(&impacts, random)
            };
            let after = random.random_range(0.05..=1.0) * RESPONSE_SPAN;
            let mut inputs = collision_inputs(&own, &contact, after);
            let mut outputs = collision_outputs(&hull, &own, &stretch.interpolated_at(offset_time(time, after)), after);
            if random.random() {
                mirror_collision(&mut inputs, &mut outputs);
            }
            (inputs, outputs)
        })?;
        Some(CollisionModel {
            hull,
            grip: quantile(slips, GRIPPING_SHARE).unwrap_or(0.0),
            rivals: self.rivals.iter().cloned().collect(),
            network: examples.train_dense(progress)?,
        })
    }
}

/// A vehicle that has contacts.
struct VehicleContacts<'a> {
    track: &'a Track,
    stretches: Vec<Stretch>,
    contacts: &'a [Row],
}

impl VehicleContacts<'_> {
    /// Where this vehicle was, if it recorded the same contact: at that time and place, with the opposite normal.
    fn placement_at_same_contact(&self, contact: &Row) -> Option<Placement> {
        let own = &self.contacts[self.contacts.binary_search_by_key(&contact.time, |row| row.time).ok()?];
        let normal = |row: &Row| glam::Vec3::from(row.state.velocity.unwrap_or_default()).normalize_or_zero();
        let is_same = DVec3::from(own.state.position).distance(contact.state.position.into()) < 2.0
            && normal(own).dot(normal(contact)) < -0.9;
        let stretch = self.stretches.iter().find(|stretch| is_same && stretch.covers(contact.time, 0.0))?;
        Some(stretch.dead_reckoned_at(contact.time))
    }
}

fn vehicles_with_contacts<'a>(
    trace: &'a Trace,
    contacts: &'a Trace,
    windows: &Windows,
) -> Result<Vec<VehicleContacts<'a>>, VehicleError> {
    if !contacts.columns.velocity {
        return Err(VehicleError::NoNormals);
    }
    let with_contacts = |contacts: &'a Track| {
        let track = trace.tracks.iter().find(|track| track.entity == contacts.entity);
        let track = track.ok_or_else(|| VehicleError::UnknownEntity(contacts.entity.clone()))?;
        Ok(VehicleContacts { track, stretches: Stretch::all_of(track, windows).collect(), contacts: &contacts.rows })
    };
    contacts.tracks.iter().map(with_contacts).collect()
}

fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    let index = (share * values.len().checked_sub(1)? as f32) as usize;
    Some(*values.select_nth_unstable_by(index, f32::total_cmp).1)
}
