//! Makes each point's forecast at the knots, once for each new sample: by the network, by the adaptation, or by both.

use forerun_infer::Scratch;
use glam::Vec3;

use super::adaptation::{Adaptation, Example, JUDGED_KNOT};
use super::features::{FeatureExtractor, FeatureLayout};
use super::history::{RelativeMotion, Twist};
use super::learned::{ForecastNetwork, KNOTS, KnotForecast, KnotWeights, Knots, MAX_RELATIVE_SPEED};
use super::tracked_points::TrackedPoints;

/// Motion counts as steady when its variation is below the first value, and as a person's above the second. Between
/// them, the filter bank's forecast is blended in.
const STEADY_VARIATION: [f32; 2] = [0.12, 0.2];
/// The adaptation reads at most this many of the network's last hidden layer.
const MOST_HIDDEN: usize = 128;
/// With no network, the features' step is the tracker's usual interval once a point has this many samples.
const SAMPLES_FOR_STEP: usize = 10;
/// With fewer points than this there is no hand.
const LEAST_GROUPED: usize = 5;

#[derive(Clone, Debug)]
pub(super) struct KnotForecasts {
    extractor: FeatureExtractor,
    has_step: bool,
    adaptation: Option<Box<Adaptation>>,
    /// `None` where a sample has arrived since they were last made.
    forecasts: Vec<Option<KnotForecast>>,
    batch: Vec<usize>,
    /// For each point in the batch: its features, the same standardised, and the network's hidden layer and outputs.
    rows: Vec<f32>,
    inputs: Vec<f32>,
    hidden: Vec<f32>,
    outputs: Vec<f32>,
    /// What the adaptation reads of one point.
    features: Vec<f32>,
    scratch: Scratch,
    knot_weights: KnotWeights,
}

impl KnotForecasts {
    pub fn new(network: Option<&ForecastNetwork>, adapts: bool, points: usize) -> Self {
        let own = FeatureLayout { step: FeatureLayout::STEPS[0], grouped: points >= LEAST_GROUPED, oriented: true };
        let (layout, mlp) = (network.map_or(own, |network| network.layout), network.map(|network| &network.mlp));
        let [width, hidden, outputs] = mlp.map_or([0; 3], |mlp| [mlp.inputs(), mlp.last_hidden(), mlp.outputs()]);
        let features = layout.width() + hidden.min(MOST_HIDDEN);
        let (inputs, mut outputs, mut scratch) =
            (vec![0.0; points * width], vec![0.0; points * outputs], Scratch::default());
        // Run a full batch now to size the buffers, so that nothing allocates when a second hand comes into view.
        mlp.into_iter().for_each(|mlp| mlp.run(&inputs, &mut outputs, &mut scratch));
        Self {
            extractor: FeatureExtractor::new(layout, points),
            has_step: network.is_some(),
            adaptation: adapts.then(|| Box::new(Adaptation::new(features, network.is_some()))),
            forecasts: vec![None; points],
            batch: Vec::with_capacity(points),
            rows: Vec::with_capacity(points * layout.width()),
            inputs,
            hidden: vec![0.0; points * hidden],
            outputs,
            features: vec![0.0; features],
            scratch,
            knot_weights: KnotWeights::at(0.0),
        }
    }

    pub fn is_oriented(&self) -> bool {
        self.extractor.layout.oriented
    }

    pub fn invalidate(&mut self, point: usize) {
        self.forecasts[point] = None;
    }

    /// Makes the forecast of every point that it `serves`, that has none and has the samples for one. With no network,
    /// `unadapted` gives the change that the filter bank expects of a point in so many seconds.
    #[inline(never)]
    pub fn refresh(
        &mut self,
        network: Option<&ForecastNetwork>,
        tracked: &TrackedPoints,
        serves: &dyn Fn(usize) -> bool,
        unadapted: &mut dyn FnMut(usize, f64) -> Twist,
    ) {
        if !self.has_step {
            let Some(history) = tracked.histories().iter().find(|history| history.times().len() >= SAMPLES_FOR_STEP)
            else {
                return;
            };
            let [least, most] = FeatureLayout::STEPS;
            (self.extractor.layout.step, self.has_step) = ((history.interval() as f32).clamp(least, most), true);
        }
        let is_due =
            |&point: &usize| self.forecasts[point].is_none() && tracked.can_extrapolate(point) && serves(point);
        self.batch.clear();
        self.batch.extend((0..self.forecasts.len()).filter(is_due));
        if self.batch.is_empty() {
            return;
        }
        self.extractor.prepare(tracked);
        self.rows.clear();
        for &point in &self.batch {
            let normalisation = self.extractor.extract(tracked, point, &mut self.rows);
            let (log_radii, radius_units) = Default::default();
            self.forecasts[point] =
                Some(KnotForecast { normalisation, rates: Knots::default(), log_radii, radius_units });
        }
        network.into_iter().for_each(|network| self.run(network));
        self.adapt(tracked, network.is_none().then_some(unadapted));
    }

    fn run(&mut self, network: &ForecastNetwork) {
        let ForecastNetwork { layout, linear, angular, standardiser, mlp, .. } = network;
        let (count, inputs) = (self.batch.len(), &mut self.inputs[..self.rows.len()]);
        inputs.copy_from_slice(&self.rows);
        standardiser.apply(inputs);
        let outputs = &mut self.outputs[..count * mlp.outputs()];
        mlp.run_keeping_hidden(inputs, outputs, &mut self.hidden[..count * mlp.last_hidden()], &mut self.scratch);
        let rows = self.rows.chunks_exact(layout.width()).zip(outputs.chunks_exact(mlp.outputs()));
        for (&point, (row, outputs)) in self.batch.iter().zip(rows) {
            let Some(forecast) = &mut self.forecasts[point] else { continue };
            forecast.rates = [linear.apply(row), angular.apply(&row[3 * layout.linear_vectors()..])];
            forecast.radius_units = linear.residuals;
            let correct = |rate: &mut Vec3, correction: &[f32], unit: f32| {
                *rate = (*rate + Vec3::from_slice(correction) * unit).clamp_length_max(MAX_RELATIVE_SPEED);
            };
            for (knot, outputs) in outputs.chunks_exact(ForecastNetwork::outputs_per_knot(*layout)).enumerate() {
                correct(&mut forecast.rates[0][knot], outputs, linear.residuals[knot]);
                forecast.log_radii[knot] = outputs[3];
                if layout.oriented {
                    correct(&mut forecast.rates[1][knot], &outputs[4..], angular.residuals[knot]);
                }
            }
        }
    }

    /// Learns from earlier forecasts, corrects the batch's, and keeps a few of those to learn from later.
    fn adapt(&mut self, tracked: &TrackedPoints, mut bank: Option<&mut dyn FnMut(usize, f64) -> Twist>) {
        let Some(adaptation) = &mut self.adaptation else { return };
        adaptation.review(tracked.histories());
        let (width, count) = (self.extractor.layout.width(), self.batch.len());
        let hidden_width = self.hidden.len() / self.forecasts.len();
        let (wanted, first) =
            adaptation.wanted(tracked.history(self.batch[0]).newest_time().unwrap_or_default(), count);
        // With no network it stands beside the filter bank, and its share is applied when the two are mixed.
        let shares = if bank.is_some() { [1.0; 2] } else { adaptation.shares() };
        for (place, &point) in self.batch.iter().enumerate() {
            let Some(KnotForecast { normalisation, rates, .. }) = &mut self.forecasts[point] else { continue };
            let (row, hidden) = self.features.split_at_mut(width);
            row.copy_from_slice(&self.rows[place * width..][..width]);
            hidden
                .iter_mut()
                .zip(&self.hidden[place * hidden_width..])
                .for_each(|(unit, value)| *unit = value.max(0.0));
            let (base, correction) = (*rates, adaptation.correction(&mut self.features));
            for part in 0..=usize::from(self.extractor.layout.oriented) {
                for (rate, correction) in rates[part].iter_mut().zip(correction[part]) {
                    *rate = (*rate + correction * shares[part]).clamp_length_max(MAX_RELATIVE_SPEED);
                }
            }
            if (0..wanted).any(|example| (first + example * count / wanted) % count == place) {
                let unadapted = bank.as_mut().map_or(base.map(|rates| rates[JUDGED_KNOT]), |bank| {
                    let Twist { linear, angular } = bank(point, KNOTS[JUDGED_KNOT].into());
                    normalisation.mean_rates([linear.as_vec3(), angular.as_vec3()], KNOTS[JUDGED_KNOT])
                });
                let adapted = [0, 1].map(|part| base[part][JUDGED_KNOT] + correction[part][JUDGED_KNOT]);
                let (time, normalisation) = (tracked.history(point).newest_time().unwrap_or_default(), *normalisation);
                adaptation
                    .await_truth(Example { point, time, normalisation, base, adapted, unadapted }, &self.features);
            }
        }
    }

    /// How much the point's forecast here counts for, in position and in orientation. The filter bank has the rest.
    ///
    /// It counts for nothing if the point is 1.5 times as fast as the network is familiar with, or moves more steadily
    /// than people do. A model that has only seen swings expects every motion to turn back.
    pub fn shares(&self, network: Option<&ForecastNetwork>, point: usize) -> [f64; 2] {
        let Some(KnotForecast { normalisation, .. }) = &self.forecasts[point] else { return [0.0; 2] };
        let excess = network.map_or(0.0, |network| {
            (normalisation.speed / network.familiar[0]).max(normalisation.turning_speed / network.familiar[1]) - 1.0
        });
        let steadiness = (STEADY_VARIATION[1] - normalisation.variation) / (STEADY_VARIATION[1] - STEADY_VARIATION[0]);
        let familiarity = 1.0 - steadiness.max(2.0 * excess).clamp(0.0, 1.0);
        let earned = self.adaptation.as_ref().filter(|_| network.is_none()).map_or([1.0; 2], |own| own.shares());
        earned.map(|share| f64::from(share * familiarity))
    }

    /// The motion `ahead` seconds after the point's newest sample and its radius in metres, if it has a forecast.
    pub fn forecast(&mut self, point: usize, ahead: f64) -> Option<(RelativeMotion, f32)> {
        let forecast = self.forecasts[point].as_ref()?;
        if self.knot_weights.ahead != ahead {
            self.knot_weights = KnotWeights::at(ahead);
        }
        Some((forecast.motion(&self.knot_weights), forecast.radius(ahead as f32)))
    }
}
