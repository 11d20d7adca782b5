//! The methods that are compared, and the settings that each is swept over.

use std::time::Duration;

use forerun::predict::Predictor;
use forerun::{Profile, Replication};

use super::units::{Unit, two_digits};
use super::{Options, Own, Setting};
use crate::peers::{Dis, Model, Peer, Reckoning, Scheme, Snapshots};

/// As multiples of the error that is aimed for.
const TOLERANCES: [f64; 8] = [0.1, 0.2, 0.4, 1.0, 2.0, 4.0, 10.0, 20.0];
const CELLS: [f64; 2] = [0.5, 1.5];
/// Whole numbers of 60 Hz ticks.
const RATES_HZ: [f64; 8] = [60.0, 30.0, 20.0, 15.0, 12.0, 10.0, 7.5, 5.0];
const INTERVALS_MS: [u64; 6] = [33, 50, 67, 100, 200, 300];
/// Predictors that are meant to be sent on a tolerance. The papers' are also tried at an interval, as published.
const BUILT_IN: [&str; 6] = ["learned", "adaptive", "hold", "linear", "accelerating", "turning"];
pub(super) const DIS_WITH_OUR_CODEC: &str = "DIS model, our codec";

pub(super) struct Method {
    pub name: String,
    pub is_peer: bool,
    /// Each runs from accurate and costly to rough and cheap.
    pub ladders: Vec<Vec<Setting>>,
}

impl Method {
    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.ladders.iter().flatten()
    }
}

pub(super) struct Catalogue<'a> {
    options: &'a Options,
    /// Only if it has learned some kind of entity.
    profile: Option<&'a Profile>,
    aim: f64,
    unit: Unit,
}

impl<'a> Catalogue<'a> {
    pub fn new(options: &'a Options, profile: Option<&'a Profile>, aim: f64, has_points: bool) -> Self {
        let profile = profile.filter(|profile| profile.kinds().next().is_some());
        Self { options, profile, aim, unit: Unit::for_points(has_points) }
    }

    /// Every predictor that can run, with its name in a table. The first is what a game gets by default.
    pub fn predictors(&self) -> Vec<(String, Own)> {
        let mut kept: Vec<&str> =
            self.profile.iter().flat_map(|profile| &profile.contents().kinds).map(|kind| &*kind.predictor).collect();
        kept.sort_unstable();
        kept.dedup();
        let default_name = match kept[..] {
            [] => "adaptive",
            [only] => only,
            _ => "best for each kind",
        };
        let has_profile = self.profile.is_some();
        let mut predictors = vec![(format!("forerun, {default_name}"), Own::new(has_profile, None))];
        predictors.extend(has_profile.then(|| ("forerun, no profile".to_owned(), Own::new(false, None))));
        let named = Replication::predictor_names().filter(|&name| name != default_name);
        predictors.extend(named.map(|name| (format!("forerun, {name}"), Own::new(has_profile, Some(name)))));
        predictors.retain(|(_, own)| own.config(self.profile).is_ok());
        predictors
    }

    /// Everything, drawn as near to the present as it can be.
    pub fn present(&self) -> Vec<Method> {
        let mut methods: Vec<Method> = self.predictors().iter().map(|(name, own)| self.own(name, *own)).collect();
        let with_our_codec = |reckoning: Reckoning| {
            let name = Replication::predictor_names().find(|&name| name == reckoning.law().name());
            self.tolerance_ladder(Own::new(self.profile.is_some(), name))
        };
        let with_pdus = |reckoning| {
            let dis = |(tolerance_m, angle_tolerance_deg)| Dis { reckoning, tolerance_m, angle_tolerance_deg };
            self.tolerances().map(|tolerances| Setting::Peer(Model::Dis(dis(tolerances)))).collect()
        };
        methods.push(peer_method(DIS_WITH_OUR_CODEC, Reckoning::ALL.map(with_our_codec).into()));
        methods.push(peer_method(Peer::Dis.label(), Reckoning::ALL.map(with_pdus).into()));
        // With no buffer at all, each snapshot is shown the moment that it arrives.
        methods.extend(self.snapshot_peers(Duration::ZERO));
        methods
    }

    /// The recommended method and those that interpolate, all drawn `delay` behind.
    pub fn delayed(&self, name: &str, recommended: Own, delay: Duration) -> Vec<Method> {
        let mut methods = vec![self.own(name, recommended.delayed(delay))];
        if recommended.profile {
            methods.push(self.own("forerun, no profile", Own::new(false, None).delayed(delay)));
        }
        let snapshots = Own { blender: Some("snapshot"), ..Own::new(false, Some("hold")) }.delayed(delay);
        methods.push(Method {
            name: "forerun, snapshots".into(),
            is_peer: false,
            ladders: vec![self.interval_ladder(snapshots)],
        });
        methods.extend(self.snapshot_peers(delay));
        methods
    }

    /// The recommended setting under each blender that can draw the present.
    pub fn blenders(&self, recommended: Own) -> Vec<(&'static str, Setting)> {
        let names = Replication::blender_names().filter(|&name| name != "snapshot");
        let blended = names.map(|name| (name, Own { blender: Some(name), ..recommended }));
        blended
            .filter(|(_, own)| own.config(self.profile).is_ok())
            .map(|(name, own)| (name, Setting::Own(own)))
            .collect()
    }

    pub fn own(&self, name: &str, own: Own) -> Method {
        let mut ladders = vec![self.tolerance_ladder(own)];
        if own.predictor.is_some_and(|name| !BUILT_IN.contains(&name)) {
            ladders.push(self.interval_ladder(own));
        }
        Method { name: name.to_owned(), is_peer: false, ladders }
    }

    fn snapshot_peers(&self, delay: Duration) -> impl Iterator<Item = Method> {
        let method = move |peer: Peer, scheme: Scheme| {
            let defaults = Snapshots::at_defaults(scheme, &self.options.link);
            let coarser = CELLS.iter().map(|share| two_digits(share * self.aim)).filter(|_| scheme.rounds_position());
            let ladder = |cell_m| {
                let at = |rate_hz| Snapshots { scheme, rate_hz, cell_m, delay_ms: delay.as_millis() as u64 };
                RATES_HZ.map(|rate| Setting::Peer(Model::Snapshots(at(rate)))).into()
            };
            let finest = defaults.cell_m.min(two_digits(self.aim / 5.0));
            peer_method(peer.label(), std::iter::once(finest).chain(coarser).map(ladder).collect())
        };
        Peer::ALL.into_iter().filter_map(move |peer| match peer {
            Peer::Snapshots(scheme) => Some(method(peer, scheme)),
            Peer::Dis => None,
        })
    }

    /// Metres and degrees.
    fn tolerances(&self) -> impl Iterator<Item = (f64, f64)> {
        TOLERANCES.iter().map(|share| self.with_angle(two_digits(share * self.aim)))
    }

    fn with_angle(&self, metres: f64) -> (f64, f64) {
        let tied = two_digits((metres * self.unit.per_metre).clamp(0.5, 15.0));
        (metres, self.options.angle_tolerance.map_or(tied, |radians| (radians.to_degrees() * 1e3).round() / 1e3))
    }

    fn tolerance_ladder(&self, own: Own) -> Vec<Setting> {
        let at =
            |(tolerance_m, angle_tolerance_deg)| Own { tolerance_m, angle_tolerance_deg, interval_ms: None, ..own };
        self.tolerances().map(at).map(Setting::Own).collect()
    }

    fn interval_ladder(&self, own: Own) -> Vec<Setting> {
        let (tolerance_m, angle_tolerance_deg) = self.with_angle(two_digits(self.aim));
        INTERVALS_MS
            .map(|ms| Setting::Own(Own { tolerance_m, angle_tolerance_deg, interval_ms: Some(ms), ..own }))
            .into()
    }
}

fn peer_method(name: &str, ladders: Vec<Vec<Setting>>) -> Method {
    Method { name: name.to_owned(), is_peer: true, ladders }
}
