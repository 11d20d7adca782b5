//! The methods that are compared, and the settings that each is swept over.

use std::time::Duration;

use forerun::fitting::{KindProfile, SAMPLED};
use forerun::predict::Predictor;
use forerun::{Profile, Replication};

use super::units::{Unit, two_digits};
use super::{ForerunSetting, Options, Setting};
use crate::peers::{DeltaSnapshots, Dis, Model, Peer, Reckoning, Scheme, Snapshots};

/// The tolerances to try, as multiples of the target error.
const TOLERANCES: [f64; 8] = [0.1, 0.2, 0.4, 1.0, 2.0, 4.0, 10.0, 20.0];
/// The position grid sizes to try for snapshots, as multiples of the target error.
const CELL_SIZES: [f64; 2] = [0.5, 1.5];
/// Snapshot rates to try. Each period is a whole number of 60 Hz ticks.
const RATES_HZ: [f64; 8] = [60.0, 30.0, 20.0, 15.0, 12.0, 10.0, 7.5, 5.0];
/// The snapshot netcode extrapolates, so it is also tried at lower rates.
const LOW_RATES_HZ: [f64; 3] = [6.0, 4.0, 3.0];
/// The snapshot netcode's grids: a cell as a multiple of the target error, and an angle step in degrees. The search
/// then tunes the two apart.
const GRIDS: [(f64, f64); 5] = [(0.1, 0.2), (0.6, 1.5), (1.5, 4.0), (4.0, 10.0), (10.0, 30.0)];
/// forerun's ticks to try besides 30 Hz, since headers can cost more than updates. The last needs a delay.
const SLOW_TICKS_HZ: [f64; 2] = [10.0, 5.0];
/// Those of the tolerances that are tried at a slow tick, where the finest gain nothing and the roughest miss the goal.
const TOLERANCES_WHEN_SLOW: std::ops::Range<usize> = 2..7;
const INTERVALS_MS: [u64; 6] = [33, 50, 67, 100, 200, 300];
/// These predictors are swept over tolerances only. Any other is from a paper, and is also swept over fixed send
/// intervals, because that is how it was published.
const TOLERANCE_ONLY: [&str; 7] = [SAMPLED, "learned", "adaptive", "hold", "linear", "accelerating", "turning"];
pub(super) const DIS_WITH_OUR_CODEC: &str = "DIS model, our codec";

pub(super) struct Method {
    pub name: String,
    pub is_peer: bool,
    /// One or more lists of settings. Each list runs from accurate and costly to rough and cheap.
    pub setting_lists: Vec<Vec<Setting>>,
}

impl Method {
    /// Whether its angle grid is free of its other settings, so that only a goal for angles can choose it.
    pub fn needs_angle_goal(&self) -> bool {
        match self.settings().next() {
            Some(Setting::Peer(Model::DeltaSnapshots(_))) => true,
            Some(Setting::Peer(Model::Snapshots(snapshots))) => snapshots.scheme.rotation_bits().len() > 1,
            _ => false,
        }
    }

    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.setting_lists.iter().flatten()
    }
}

pub(super) struct Catalogue<'a> {
    options: &'a Options,
    /// `None` if there is no profile, or if it has a model for no kind of entity and none for rigs.
    profile: Option<&'a Profile>,
    target_m: f64,
    unit: Unit,
    /// Whether the default setting sends tracked points as rigs.
    has_rigs: bool,
}

impl<'a> Catalogue<'a> {
    pub fn new(
        options: &'a Options,
        profile: Option<&'a Profile>,
        target_m: f64,
        has_points: bool,
        has_rigs: bool,
    ) -> Self {
        let profile = profile.filter(|profile| profile.kinds().next().is_some() || profile.contents().joints.is_some());
        Self { options, profile, target_m, unit: Unit::for_points(has_points), has_rigs }
    }

    /// Every predictor that can run, with its name in a table. The first is what a game gets by default.
    pub fn predictors(&self) -> Vec<(String, ForerunSetting)> {
        let kinds = self.profile.map_or_else(Vec::new, |profile| profile.contents().kinds);
        let mut kept: Vec<&str> = kinds.iter().map(KindProfile::default_predictor).collect();
        kept.sort_unstable();
        kept.dedup();
        let default_name = match kept[..] {
            _ if self.has_rigs => "as a rig",
            [] => SAMPLED,
            [only] => only,
            _ => "best for each kind",
        };
        let has_profile = self.profile.is_some();
        let mut predictors = vec![(format!("forerun, {default_name}"), ForerunSetting::new(has_profile, None))];
        predictors.extend(has_profile.then(|| ("forerun, no profile".to_owned(), ForerunSetting::new(false, None))));
        let named = Replication::predictor_names().filter(|&name| name != default_name);
        let way = if self.has_rigs { " for each point" } else { "" };
        predictors
            .extend(named.map(|name| (format!("forerun, {name}{way}"), ForerunSetting::new(has_profile, Some(name)))));
        predictors.retain(|(_, ours)| ours.config(self.profile).is_ok());
        predictors
    }

    /// Every method, set to draw with no delay.
    pub fn present(&self) -> Vec<Method> {
        let mut methods: Vec<Method> =
            self.predictors().iter().map(|(name, ours)| self.forerun_method(name, *ours)).collect();
        let with_our_codec = |reckoning: Reckoning| {
            let name = Replication::predictor_names().find(|&name| name == reckoning.predictor().name());
            self.tolerance_lists(ForerunSetting::new(self.profile.is_some(), name))
        };
        let with_dis_codec = |reckoning| {
            let dis = |(tolerance_m, angle_tolerance_deg)| Dis { reckoning, tolerance_m, angle_tolerance_deg };
            self.tolerances().map(|tolerances| Setting::Peer(Model::Dis(dis(tolerances)))).collect()
        };
        methods.push(peer_method(DIS_WITH_OUR_CODEC, Reckoning::ALL.map(with_our_codec).concat()));
        methods.push(peer_method(Peer::Dis.label(), Reckoning::ALL.map(with_dis_codec).into()));
        // With no buffer at all, each snapshot is shown the moment that it arrives.
        methods.extend(self.snapshot_peers(Duration::ZERO));
        methods
    }

    /// What a game gets by default, drawn `delay` behind.
    pub fn default_method(&self, delay: Duration) -> Method {
        let (name, ours) = &self.predictors()[0];
        self.forerun_method(name, ours.delayed(delay))
    }

    /// The default method and those that interpolate, all drawn `delay` behind.
    pub fn delayed(&self, delay: Duration) -> Vec<Method> {
        let mut methods = vec![self.default_method(delay)];
        if self.profile.is_some() {
            methods.push(self.forerun_method("forerun, no profile", ForerunSetting::new(false, None).delayed(delay)));
        }
        let snapshots =
            ForerunSetting { blender: Some("snapshot"), ..ForerunSetting::new(false, Some("hold")) }.delayed(delay);
        methods.push(Method {
            name: "forerun, snapshots".into(),
            is_peer: false,
            setting_lists: vec![self.interval_settings(snapshots)],
        });
        methods.extend(self.snapshot_peers(delay));
        methods
    }

    /// The recommended setting under each blender that can draw the present. No blender acts on a rig's joints.
    pub fn blenders(&self, recommended: ForerunSetting) -> Vec<(&'static str, Setting)> {
        let is_rig = self.has_rigs && recommended.predictor.is_none();
        let names = Replication::blender_names().filter(|&name| name != "snapshot" && !is_rig);
        let blended = names.map(|name| (name, ForerunSetting { blender: Some(name), ..recommended }));
        blended
            .filter(|(_, ours)| ours.config(self.profile).is_ok())
            .map(|(name, ours)| (name, Setting::Forerun(ours)))
            .collect()
    }

    pub fn forerun_method(&self, name: &str, ours: ForerunSetting) -> Method {
        let mut setting_lists = self.tolerance_lists(ours);
        if ours.predictor.is_some_and(|name| !TOLERANCE_ONLY.contains(&name)) {
            setting_lists.push(self.interval_settings(ours));
        }
        Method { name: name.to_owned(), is_peer: false, setting_lists }
    }

    pub fn snapshot_netcode(&self, delay: Duration) -> Method {
        let on_each_grid = |rate_hz| {
            let on = |(share, angle_step_deg): (f64, f64)| DeltaSnapshots {
                rate_hz,
                cell_m: two_digits(share * self.target_m),
                angle_step_deg,
                delay_ms: delay.as_millis() as u64,
            };
            GRIDS.map(|grid| Setting::Peer(Model::DeltaSnapshots(on(grid)))).into()
        };
        peer_method(Peer::DeltaSnapshots.label(), RATES_HZ.into_iter().chain(LOW_RATES_HZ).map(on_each_grid).collect())
    }

    fn snapshot_peers(&self, delay: Duration) -> impl Iterator<Item = Method> {
        let method = move |peer: Peer, scheme: Scheme| {
            let defaults = Snapshots::at_defaults(scheme, &self.options.link);
            let cells =
                CELL_SIZES.iter().map(|share| two_digits(share * self.target_m)).filter(|_| scheme.rounds_position());
            let coarser = cells.flat_map(|cell_m| scheme.rotation_bits().iter().map(move |&bits| (cell_m, bits)));
            let at_each_rate = |(cell_m, rotation_bits)| {
                let at =
                    |rate_hz| Snapshots { scheme, rate_hz, cell_m, rotation_bits, delay_ms: delay.as_millis() as u64 };
                RATES_HZ.map(|rate| Setting::Peer(Model::Snapshots(at(rate)))).into()
            };
            let finest = (defaults.cell_m.min(two_digits(self.target_m / 5.0)), defaults.rotation_bits);
            peer_method(peer.label(), std::iter::once(finest).chain(coarser).map(at_each_rate).collect())
        };
        Peer::ALL.into_iter().filter_map(move |peer| match peer {
            Peer::Snapshots(scheme) => Some(method(peer, scheme)),
            Peer::DeltaSnapshots => Some(self.snapshot_netcode(delay)),
            Peer::Dis => None,
        })
    }

    /// The pairs of position tolerance (metres) and angle tolerance (degrees) to try.
    fn tolerances(&self) -> impl Iterator<Item = (f64, f64)> {
        TOLERANCES.iter().map(|share| self.with_angle(two_digits(share * self.target_m)))
    }

    /// Pairs a position tolerance with an angle tolerance: the user's, or else one that grows with the position's.
    fn with_angle(&self, metres: f64) -> (f64, f64) {
        let scaled = two_digits((metres * self.unit.per_metre).clamp(0.5, 15.0));
        (metres, self.options.angle_tolerance.map_or(scaled, |radians| (radians.to_degrees() * 1e3).round() / 1e3))
    }

    /// A list of tolerances for each tick rate.
    fn tolerance_lists(&self, ours: ForerunSetting) -> Vec<Vec<Setting>> {
        let at_tick = |tick_hz: f64| -> Vec<Setting> {
            let at = |(tolerance_m, angle_tolerance_deg)| {
                Setting::Forerun(ForerunSetting {
                    tolerance_m,
                    angle_tolerance_deg,
                    interval_ms: None,
                    tick_hz,
                    ..ours
                })
            };
            self.tolerances().map(at).collect()
        };
        let slow = SLOW_TICKS_HZ.into_iter().take(if ours.delay_ms > 0 { 2 } else { 1 });
        std::iter::once(at_tick(30.0)).chain(slow.map(|hertz| at_tick(hertz)[TOLERANCES_WHEN_SLOW].to_vec())).collect()
    }

    fn interval_settings(&self, ours: ForerunSetting) -> Vec<Setting> {
        let (tolerance_m, angle_tolerance_deg) = self.with_angle(two_digits(self.target_m));
        INTERVALS_MS
            .map(|ms| {
                Setting::Forerun(ForerunSetting { tolerance_m, angle_tolerance_deg, interval_ms: Some(ms), ..ours })
            })
            .into()
    }
}

fn peer_method(name: &str, setting_lists: Vec<Vec<Setting>>) -> Method {
    Method { name: name.to_owned(), is_peer: true, setting_lists }
}
