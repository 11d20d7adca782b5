//! The figures in words: the answer, where forerun loses, and what may mislead.

use forerun_lab::Score;

use super::horizons::round_trip;
use super::search::TIE_RATIO;
use super::units::{figure, millis};
use super::{Against, Comparison, Forecast, HorizonCurve, Match, Trial, View};

/// With fewer rows a second than this, a trace gives the sender older states than a running game would.
const SPARSE_ROWS_PER_S: f64 = 15.0;
const MIN_COVERAGE: f64 = 0.95;
/// Players notice if more than this share of frames are sunk.
const MAX_SUNK: f64 = 0.005;
pub(crate) const WIRE_BYTES_NOTE: &str =
    "Wire B/s is for each entity: the payload both ways, and 28 bytes of UDP/IP on each of the sender's packets.";
pub(crate) const FREE_ACKNOWLEDGEMENTS_NOTE: &str = "The models' acknowledgements count as free, except with our codec. \
     forerun and the snapshot netcode pay for theirs.";
pub(crate) const NO_LOSSES: &str = "No peer is more than 5% better in any of the measures compared.";

impl Comparison {
    /// What forerun costs at the delay of the user's peer and of a second peer, in a sentence for each.
    pub fn headline(&self) -> String {
        let sentence = |Match { peer, forerun, basis, .. }: &Match| {
            let cost = relative_cost(&forerun.at_own_delay, &peer.at_own_delay);
            format!("Against the {} {basis}, forerun sends {cost} at the same delay.", peer.method)
        };
        self.leading_matches().map(sentence).collect::<Vec<_>>().join(" ")
    }

    /// One sentence that compares the recommended setting, which draws the present, with the user's peer.
    pub fn present_summary(&self) -> String {
        let (peer, unit) = (&self.likely().peer, self.unit());
        let (ours, theirs) = (&self.recommended.at_present, &peer.at_present);
        format!(
            "With no delay, forerun sends {} than the {} does {} behind, and draws things {} from where they are now \
             instead of {}.",
            relative_cost(ours, theirs),
            peer.method,
            millis(peer.delay_s),
            unit.error_text(ours),
            unit.error_text(theirs)
        )
    }

    /// What was scored, and over what link.
    pub(crate) fn method_notes(&self) -> Vec<String> {
        let (input, link) = (&self.input, &self.link);
        let plural = |count: usize, one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
        let bursts =
            if link.burst > 1.0 { format!(" in bursts of about {} packets", link.burst) } else { String::new() };
        let mut scored = format!("Scored on {:.0} entity-seconds", input.scored_entity_s);
        if input.scored_entity_s < input.held_out_entity_s {
            scored += &format!(", spread over the {:.0} that there are", input.held_out_entity_s);
        }
        if input.swept_entity_s < input.scored_entity_s {
            scored += &format!("; settings were swept on {:.0} of them", input.swept_entity_s);
        }
        vec![
            format!(
                "{} in {}, at {:.0} rows a second.{}",
                plural(input.entities, "entity", "entities"),
                plural(input.traces, "trace", "traces"),
                input.rows_per_s,
                if input.has_points { " Each tracked point counts as an entity below." } else { "" }
            ),
            format!("{scored}. {}", input.profile),
            format!(
                "Link: {} ± {} each way, {}% loss{bursts}. forerun and the snapshot netcode are run; the other peers \
                 are models, not the real thing.",
                millis(link.latency_s),
                millis(link.jitter_s),
                (link.loss * 1e4).round() / 100.0
            ),
        ]
    }

    /// Each forecaster at the link's round trip.
    pub(crate) fn at_round_trip(&self) -> impl Iterator<Item = (&HorizonCurve, &Forecast)> {
        let horizon_s = round_trip(self.link.latency_s).as_secs_f64();
        let curves = self.horizons.iter().filter(|_| self.input.has_points);
        curves.filter_map(move |curve| Some((curve, curve.forecasts.iter().find(|at| at.horizon_s == horizon_s)?)))
    }

    pub(super) fn find_losses(&self) -> Vec<String> {
        let mut losses = self.losses_in(&self.present, &self.recommended);
        let (ours, theirs) = (&self.recommended.at_present, &self.likely().peer);
        if ours.kink_p99 > TIE_RATIO * theirs.at_present.kink_p99 {
            let (ours, their_kink) = (self.unit().text(ours.kink_p99), self.unit().text(theirs.at_present.kink_p99));
            losses.push(format!(
                "Drawing the present is less smooth than the {} {}: kinks of {ours} against {their_kink}.",
                theirs.method,
                self.likely().basis
            ));
        }
        losses.extend(self.losses_in_charted_kinks());
        losses.extend(self.losses_in(&self.delayed, &self.delayed.best[0]));
        losses.extend(self.matches.iter().filter_map(|pair| self.losses_in_match(pair)));
        losses.extend(self.value_losses());
        losses.extend(self.forecasting_loss());
        losses
    }

    /// Each peer whose line is under the recommended setting's in the chart of kinks, where it is furthest under.
    fn losses_in_charted_kinks(&self) -> Option<String> {
        let (unit, [_, ours, others @ ..]) = (self.unit(), &self.scenes.kinks[..]) else { return None };
        let peers = self.scenes.featured[1..].iter().zip(others).filter(|(trial, _)| trial.is_peer);
        let smoother = peers.filter_map(|(trial, theirs)| {
            let pairs = ours.iter().zip(theirs).map(|(&[percent, ours], &[_, theirs])| (percent, ours, theirs));
            let losses = pairs.filter(|&(_, ours, theirs)| ours > TIE_RATIO * theirs + self.present.goal_m / 100.0);
            let (percent, ours, theirs) = losses.max_by(|a, b| (a.1 - a.2).total_cmp(&(b.1 - b.2)))?;
            Some(format!(
                "the {} ({} against {} in {percent}% of frames)",
                trial.method,
                unit.text(theirs),
                unit.text(ours)
            ))
        });
        let smoother = smoother.collect::<Vec<_>>().join(", ");
        (!smoother.is_empty())
            .then(|| format!("These have smaller kinks than forerun has drawing the present: {smoother}."))
    }

    fn losses_in(&self, view: &View, ours: &Trial) -> Vec<String> {
        let (unit, against) = (self.unit(), view.against);
        let place = against.pick("Drawing the present".to_owned(), format!("Drawing {} behind", millis(view.delay_s)));
        let mut losses = Vec::new();
        for theirs in view.best.iter().filter(|trial| trial.is_peer && view.is_reached_by(trial)) {
            let cheaper = self.advantages(theirs.score(against), ours.score(against), &METRICS[..1]);
            if !cheaper.is_empty() {
                losses.push(format!(
                    "{place} within {}, the {} has {cheaper}.",
                    unit.length(view.goal_m),
                    theirs.method
                ));
            }
        }
        let least = |is_peer: bool| {
            let sweeps = view.sweeps.iter().filter(|sweep| sweep.is_peer == is_peer);
            let errors = sweeps.map(|sweep| (sweep.min_error(against), &sweep.method));
            errors.filter(|(error, _)| error.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        if let Some(((theirs, peer), (ours, _))) = least(true).zip(least(false))
            && TIE_RATIO * theirs < ours
        {
            let (theirs, ours) = (unit.text(theirs), unit.text(ours));
            losses.push(format!(
                "{place} with no limit on bytes, the {peer} gets to {theirs}; forerun's best in the sweep is {ours}."
            ));
        }
        losses
    }

    fn losses_in_match(&self, Match { peer, forerun, basis, .. }: &Match) -> Option<String> {
        let better = self.advantages(peer.score(Against::OwnDelay), forerun.score(Against::OwnDelay), &METRICS);
        (!better.is_empty()).then(|| format!("At the same delay, the {} {basis} has {better}.", peer.method))
    }

    fn forecasting_loss(&self) -> Option<String> {
        let best = |is_peer: bool| {
            let rows = self.at_round_trip().filter(|(curve, _)| curve.is_peer == is_peer);
            rows.min_by(|a, b| a.1.error_mean.total_cmp(&b.1.error_mean))
        };
        let ((rival, theirs), (_, ours)) = best(true).zip(best(false))?;
        (theirs.error_mean < ours.error_mean).then(|| {
            let (ahead, unit) = (millis(ours.horizon_s), self.unit());
            let (theirs, ours) = (unit.text(theirs.error_mean), unit.text(ours.error_mean));
            format!("Forecasting {ahead} ahead, \"{}\" is off by {theirs}, and forerun by {ours}.", rival.method)
        })
    }

    /// The measures in which `theirs` is clearly lower, as a list in words.
    fn advantages(&self, theirs: &Score, ours: &Score, metrics: &[Metric]) -> String {
        let lower = metrics.iter().filter(|metric| TIE_RATIO * (metric.of)(theirs) < (metric.of)(ours));
        let words = lower.map(|metric| {
            let text = |score| match metric.unit {
                Some(unit) => format!("{}{unit}", figure((metric.of)(score))),
                None => self.unit().text((metric.of)(score)),
            };
            format!("{} ({} against {})", metric.advantage, text(theirs), text(ours))
        });
        words.collect::<Vec<_>>().join(", ")
    }

    pub(super) fn find_warnings(&self, asked_error: Option<f64>, target_m: f64) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(asked) = asked_error.filter(|&asked| asked < self.present.goal_m) {
            let (asked, goal) = (self.unit().length(asked), self.unit().length(self.present.goal_m));
            warnings.push(format!("no setting draws the present within {asked} on this link, so the goal is {goal}"));
        }
        if self.input.rows_per_s < SPARSE_ROWS_PER_S {
            warnings.push(format!(
                "at {} rows a second, every method has staler states than a running game would give it, and the peers' \
                 models send less often than they would; record at 20 a second or more",
                figure(self.input.rows_per_s)
            ));
        }
        let our_sweep = self.present.sweeps.iter().find(|sweep| sweep.method == self.recommended.method);
        if our_sweep
            .is_some_and(|sweep| sweep.trials.iter().all(|trial| trial.at_present.error_mean <= self.present.goal_m))
        {
            let advice = if self.present.goal_m > target_m {
                "no tolerance makes much difference to the error, which must come from the link or from a fault in the log"
            } else {
                "every setting meets the goal, so the scored play is too still or too regular to choose a tolerance \
                 by; score livelier play"
            };
            warnings.push(advice.to_owned());
        }
        let (sunk, delayed) = (self.recommended.at_present.sunk_share, &self.delayed);
        if sunk > MAX_SUNK {
            warnings.push(format!(
                "drawing the present sinks {}% of frames, against {}% at a delay of {}; give receivers the level, or \
                 use a preset's delay",
                percent(sunk),
                percent(delayed.best[0].at_own_delay.sunk_share),
                millis(delayed.delay_s)
            ));
        }
        let coverage = self.recommended.at_present.coverage;
        if coverage < MIN_COVERAGE {
            let percent = 100.0 * coverage;
            warnings.push(format!(
                "entities live so briefly for this link that only {percent:.0}% of their frames are drawn"
            ));
        }
        warnings
    }
}

struct Metric {
    advantage: &'static str,
    of: fn(&Score) -> f64,
    /// `None` for a length.
    unit: Option<&'static str>,
}

/// The first is the cost, which `losses_in` uses alone.
const METRICS: [Metric; 8] = [
    Metric { advantage: "fewer wire bytes", of: |score| score.total_bytes_per_entity_s, unit: Some(" B/s") },
    Metric { advantage: "a lower mean error", of: |score| score.error_mean, unit: None },
    Metric { advantage: "a lower p99 error", of: |score| score.error_p99, unit: None },
    Metric { advantage: "a lower mean angle error", of: |score| score.angle_mean_deg, unit: Some("°") },
    Metric { advantage: "a lower p99 angle error", of: |score| score.angle_p99_deg, unit: Some("°") },
    Metric { advantage: "smaller kinks", of: |score| score.kink_p99, unit: None },
    Metric { advantage: "fewer frames astray", of: |score| percent(score.astray_share), unit: Some("%") },
    Metric { advantage: "fewer frames sunk", of: |score| percent(score.sunk_share), unit: Some("%") },
];

/// To a tenth, so that a stray frame or two is no difference.
fn percent(share: f64) -> f64 {
    (1e3 * share).round() / 10.0
}

/// As in "79% fewer wire bytes". It compares updates if the peer has no codec.
fn relative_cost(ours: &Score, theirs: &Score) -> String {
    match theirs.total_bytes_per_entity_s.is_nan() {
        true => format!("{} updates", more_or_fewer(ours.updates_per_entity_s, theirs.updates_per_entity_s)),
        false => {
            format!("{} wire bytes", more_or_fewer(ours.total_bytes_per_entity_s, theirs.total_bytes_per_entity_s))
        }
    }
}

/// As in "79% fewer".
fn more_or_fewer(ours: f64, theirs: f64) -> String {
    let percent = 100.0 * (ours / theirs - 1.0);
    // Capped, so that a saving of 99.6% does not print as 100%.
    if percent <= 0.0 { format!("{:.0}% fewer", percent.abs().min(99.0)) } else { format!("{percent:.0}% more") }
}
