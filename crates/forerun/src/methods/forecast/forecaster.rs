//! The forecaster, which takes samples of tracked points and predicts their poses at a later time.

use std::borrow::Borrow;
use std::sync::Arc;
use std::time::Duration;

use forerun_infer::Scratch;
use glam::{DQuat, DVec3};

use super::features::FeatureLayout;
use super::filter_bank::FilterBank;
use super::history::{History, RelativeMotion};
use super::knot_forecasts::KnotForecasts;
use super::learned::ForecastNetwork;
use super::model::{ForecastModel, cell};
use super::one_euro::OneEuro;
use super::radius::RadiusCalibration;
use super::recurrent::{self, Sequences};
use super::slew::SlewLimiter;
use super::stabilisation::{clamp_to_reach, stabilise};
use super::tracked_points::{TrackedPoints, check_count};
use super::{ForecastError, ForecasterBuilder, MAX_HORIZON, Method};
use crate::seams::predict::lookahead::Lookahead;
use crate::values::math::rotation;
use crate::values::{State, Time};

/// Seconds. When a point's samples stop, it keeps moving for this long, or for two sample intervals if that is longer.
/// It then takes the same time again to slow to a stop.
const SILENCE_TIMEOUT: f64 = 0.05;
/// The ratio of the filter bank's 90th-percentile error to its recent mean error, before calibration.
const RADIUS_PER_ERROR: f32 = 2.2;
/// Metres. A lost point's radius grows by a metre a second, and by at most this much: an arm's reach.
const MAX_LOST_RADIUS: f64 = 1.0;

/// Where one tracked point is expected to be.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// Metres.
    pub position: [f64; 3],
    /// A unit quaternion `[x, y, z, w]`, if the samples have one. Its sign does not flip from frame to frame.
    pub orientation: Option<[f32; 4]>,
    /// Metres a second at the forecast time.
    pub velocity: [f32; 3],
    /// Radians a second at the forecast time, in the world frame.
    pub angular_velocity: [f32; 3],
    /// Metres. Nine times in ten the tracker will report the point within this distance of `position`.
    pub radius: f32,
    /// The point's samples have stopped, and it is held where it came to rest.
    pub lost: bool,
}

impl Forecast {
    /// Its pose and rates, as [`Sender::set_joints`](crate::Sender::set_joints) takes them.
    pub fn state(&self) -> State {
        let mut state = State::at(self.position).with_velocity(self.velocity);
        (state.orientation, state.angular_velocity) =
            (self.orientation, self.orientation.map(|_| self.angular_velocity));
        state
    }
}

/// Forecasts one user's tracked points.
///
/// Give each tracker frame to [`observe`](Self::observe), and call [`forecast`](Self::forecast) or
/// [`forecast_round_trip`](Self::forecast_round_trip) as often as the simulation steps. All times are on the tracker's
/// clock. Points are numbered from zero, and need not share timestamps or all be present.
#[derive(Clone, Debug)]
pub struct Forecaster {
    method: Method,
    model: Arc<ForecastModel>,
    tracked: TrackedPoints,
    bank: FilterBank,
    /// Only for the methods that have a network or adapt: for the points that the network serves, and for the rest.
    knots: [Option<KnotForecasts>; 2],
    /// Only for [`Method::OneEuro`].
    one_euro: Vec<OneEuro>,
    scratch: Scratch,
    calibrations: Vec<RadiusCalibration>,
    horizon: SlewLimiter,
    positions: Vec<DVec3>,
    forecasts: Vec<Option<Forecast>>,
}

impl Forecaster {
    /// Starts the settings for a forecaster of this many points.
    pub fn builder(points: usize) -> ForecasterBuilder {
        ForecasterBuilder::new(points)
    }

    pub(super) fn new(
        points: usize,
        model: Arc<ForecastModel>,
        method: Method,
        bones: Option<&[[usize; 2]]>,
    ) -> Result<Self, ForecastError> {
        check_count(points)?;
        let bank = FilterBank::new(method, points);
        let network = model.network.as_ref().filter(|_| method.needs_network());
        let has_others = method.adapts() && network.is_none_or(|network| network.layout.oriented);
        let knots = [
            network.map(|network| KnotForecasts::new(Some(network), method.adapts(), points)),
            has_others.then(|| KnotForecasts::new(None, true, points)),
        ];
        let samples = match method {
            _ if knots.iter().any(Option::is_some) => FeatureLayout::SAMPLES,
            Method::Gru | Method::Lstm => Sequences::SAMPLES,
            _ => bank.samples_needed(),
        };
        Ok(Self {
            method,
            tracked: TrackedPoints::new(
                points,
                samples,
                knots.iter().flatten().any(KnotForecasts::is_oriented),
                bones,
            )?,
            bank,
            knots,
            one_euro: vec![OneEuro::default(); if matches!(method, Method::OneEuro { .. }) { points } else { 0 }],
            scratch: Scratch::default(),
            calibrations: vec![RadiusCalibration::NEW; points],
            horizon: SlewLimiter::default(),
            positions: vec![DVec3::ZERO; points],
            forecasts: vec![None; points],
            model,
        })
    }

    /// The number of points.
    pub fn points(&self) -> usize {
        self.forecasts.len()
    }

    /// The method in use.
    pub fn method(&self) -> Method {
        self.method
    }

    /// Records the points that the tracker saw at `time`, each with its index. Only position and orientation are read.
    ///
    /// A sample within 3 ms of the last one kept is skipped. After a gap of 150 ms, or a jump, a point starts afresh and
    /// is held until its third sample.
    ///
    /// # Errors
    /// The first sample that has an unknown index, a bad value, or a time no later than that point's last. Such samples
    /// are left out, and the rest take effect.
    pub fn observe(
        &mut self,
        time: Time,
        points: impl IntoIterator<Item = (usize, impl Borrow<State>)>,
    ) -> Result<(), ForecastError> {
        let mut outcome = Ok(());
        for (point, state) in points {
            if let Err(error) = self.observe_point(point, time, state.borrow()) {
                outcome = outcome.and(Err(error));
            }
        }
        outcome
    }

    fn observe_point(&mut self, point: usize, time: Time, state: &State) -> Result<(), ForecastError> {
        if !self.tracked.push(point, time, state)? {
            return Ok(());
        }
        let history = self.tracked.history(point);
        self.calibrations[point].observe(history);
        if self.needs_bank(history) {
            self.bank.observe(point, history);
        }
        self.knots.iter_mut().flatten().for_each(|knots| knots.invalidate(point));
        if let Method::OneEuro { cutoff, beta } = self.method {
            self.one_euro[point].observe(history, f64::from(cutoff), f64::from(beta));
        }
        Ok(())
    }

    /// Whether the point needs the filter bank. It does if there is no network, if the network needs orientations that
    /// the point lacks, or if the point has orientations that the network cannot forecast.
    fn needs_bank(&self, history: &History) -> bool {
        self.network().is_none_or(|network| network.layout.oriented != history.orientation().is_some())
    }

    fn network(&self) -> Option<&ForecastNetwork> {
        self.model.network.as_ref().filter(|_| self.method.needs_network())
    }

    /// The network, if the point has all that it reads.
    fn network_for(&self, point: usize) -> Option<&ForecastNetwork> {
        self.network().filter(|network| network.has_inputs_for(self.tracked.history(point)))
    }

    /// The shares of a point's position and orientation that do not come from the filter bank.
    fn shares(&self, point: usize) -> [f64; 2] {
        let network = self.network_for(point);
        let Some(knots) = &self.knots[usize::from(network.is_none())] else { return [0.0; 2] };
        let [linear, angular] = knots.shares(network, point);
        [linear, if knots.is_oriented() { angular } else { 0.0 }]
    }

    /// Forgets every sample, but not what it has learned of its user. Call it when the player is moved or turned in one
    /// step, or the tracker's clock restarts.
    pub fn reset(&mut self) {
        self.tracked.clear();
        self.horizon = SlewLimiter::default();
    }

    /// Each point's pose at `now + horizon`, or `None` for one that has never been seen.
    ///
    /// `now` is used to detect lost points. A point with no sample for 50 ms slows down, and by 100 ms it is
    /// [lost](Forecast::lost). A time before the newest sample is interpolated.
    ///
    /// # Errors
    /// If the horizon is past [`MAX_HORIZON`].
    pub fn forecast(&mut self, now: Time, horizon: Duration) -> Result<&[Option<Forecast>], ForecastError> {
        if horizon > MAX_HORIZON {
            return Err(ForecastError::Horizon(horizon));
        }
        Ok(self.forecast_all(now, horizon.as_secs_f64()))
    }

    /// Like [`forecast`](Self::forecast), one round trip ahead.
    ///
    /// The horizon follows a changing round trip at a quarter of a second each second, so the poses stay continuous.
    /// It stops at [`MAX_HORIZON`].
    pub fn forecast_round_trip(&mut self, now: Time, round_trip: Duration) -> &[Option<Forecast>] {
        let horizon = self.horizon.follow(now, round_trip.min(MAX_HORIZON).as_secs_f64());
        self.forecast_all(now, horizon)
    }

    pub(super) fn forecast_all(&mut self, now: Time, horizon: f64) -> &[Option<Forecast>] {
        self.tracked.update_skeleton();
        self.bank.pool(&self.tracked);
        let Self { knots, bank, tracked, model, method, .. } = self;
        let network = model.network.as_ref().filter(|_| method.needs_network());
        let has_inputs = |point| network.is_some_and(|network| network.has_inputs_for(tracked.history(point)));
        for (knots, own) in
            knots.iter_mut().zip([network, None]).filter_map(|(knots, own)| Some((knots.as_mut()?, own)))
        {
            let serves = |point| has_inputs(point) == own.is_some();
            knots.refresh(own, tracked, &serves, &mut |point, ahead| bank.forecast(tracked, point, ahead).0.change);
        }
        if network.is_some() {
            // With a network, the filter bank is updated only for points whose forecast it contributes to.
            for (point, history) in self.tracked.histories().iter().enumerate() {
                if self.shares(point)[0] < 1.0 {
                    self.bank.observe(point, history);
                } else if !self.needs_bank(history) {
                    self.bank.forget(point);
                }
            }
            self.bank.pool(&self.tracked);
        }
        for point in 0..self.points() {
            let newest = self.tracked.history(point).newest_time();
            self.forecasts[point] = newest.map(|newest| self.forecast_point(point, now.secs_since(newest), horizon));
            self.positions[point] = self.forecasts[point].map_or(DVec3::ZERO, |forecast| forecast.position.into());
        }
        self.tracked.constrain_lengths(&mut self.positions);
        let target = Time::from_micros(now.as_micros() + (horizon * 1e6) as i64);
        for (point, forecast) in self.forecasts.iter_mut().enumerate() {
            let Some(forecast) = forecast else { continue };
            forecast.position = self.positions[point].into();
            if !forecast.lost && self.tracked.history(point).newest_time() < Some(target) {
                self.calibrations[point].record(target, self.positions[point], forecast.radius);
            }
        }
        &self.forecasts
    }

    fn forecast_point(&mut self, point: usize, silence: f64, horizon: f64) -> Forecast {
        let timeout = SILENCE_TIMEOUT.max(2.0 * self.tracked.history(point).interval());
        // After the timeout, the point's own clock slows evenly to a stop, so the point neither flies off nor jumps
        // back.
        let overdue = (silence - timeout).clamp(0.0, timeout);
        let time_scale = 1.0 - overdue / timeout;
        let ahead = horizon + silence.min(timeout) + overdue * (1.0 + time_scale) / 2.0;
        let (motion, radius) = self.extrapolate(point, ahead);
        let history = self.tracked.history(point);
        let lost_radius = (silence - timeout).clamp(0.0, MAX_LOST_RADIUS) as f32;
        let turned = |from: DQuat| (rotation(motion.change.angular.as_vec3()) * from.as_quat()).to_array();
        Forecast {
            position: (history.newest().linear + motion.change.linear).into(),
            orientation: history.orientation().map(turned),
            velocity: (motion.rate.linear * time_scale).as_vec3().into(),
            angular_velocity: (motion.rate.angular * time_scale).as_vec3().into(),
            radius: self.calibrations[point].radius(radius) + lost_radius,
            lost: overdue >= timeout,
        }
    }

    /// The motion `ahead` seconds after the point's newest sample, and the radius that the method suggests.
    fn extrapolate(&mut self, point: usize, ahead: f64) -> (RelativeMotion, f32) {
        let history = self.tracked.history(point);
        if ahead < 0.0 {
            return (history.look_back([(-ahead).min(history.span())]).next().unwrap_or_default(), 0.0);
        }
        if !history.can_extrapolate() {
            // Its velocity is not known yet, so the radius allows for a hand that moves briskly, at a metre a second.
            return (RelativeMotion::default(), ahead as f32);
        }
        let (shares, has_network) = (self.shares(point), self.network_for(point).is_some());
        let (mut motion, mut radius) = (RelativeMotion::default(), 0.0);
        if self.needs_bank(history) || shares[0] < 1.0 {
            (motion, radius) = self.bank.forecast(&self.tracked, point, ahead);
            radius *= RADIUS_PER_ERROR;
        }
        let knots = self.knots[usize::from(!has_network)].as_mut();
        if let Some((learned, learned_radius)) = knots.and_then(|knots| knots.forecast(point, ahead)) {
            motion = motion.shared(shares.map(|share| 1.0 - share)) + learned.shared(shares);
            radius += if has_network { (learned_radius - radius) * shares[0] as f32 } else { 0.0 };
        } else if let Some(filter) = self.one_euro.get(point) {
            motion = filter.forecast(history, ahead);
        } else if let Some(cell) = cell(self.method) {
            let models = &self.model.latency_models;
            motion.rate.linear = recurrent::velocity(models, cell, &self.tracked, point, ahead, &mut self.scratch);
            motion.change.linear = motion.rate.linear * ahead;
        }
        if self.method.is_stabilised() {
            stabilise(history, ahead, &mut motion);
        }
        clamp_to_reach(history, ahead, &mut motion);
        (motion, radius)
    }
}

impl Lookahead for Forecaster {
    fn observe(&mut self, time: Time, joint: usize, state: &State) {
        // A second state for one time is refused, and the first will do.
        _ = self.observe_point(joint, time, state);
    }

    fn look(&mut self, now: Time, ahead: Duration, visit: &mut dyn FnMut(usize, &State)) {
        let forecasts = self.forecast_all(now, ahead.min(MAX_HORIZON).as_secs_f64()).iter().enumerate();
        forecasts.for_each(|(joint, forecast)| forecast.iter().for_each(|forecast| visit(joint, &forecast.state())));
    }

    fn reset(&mut self) {
        self.reset();
    }
}
