//! What one run cost and how wrong it looked, and the same over several seeds.

use forerun_lab::Score;

/// Bytes and updates are for one entity-second. A figure that the method does not have is NaN.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    /// The payload in both directions, plus UDP and IP headers on the sender's packets.
    pub wire_bytes: f64,
    /// The sender's payload.
    pub bytes: f64,
    /// From the receiver.
    pub up_bytes: f64,
    pub updates: f64,
    pub error_cm: f64,
    pub p99_cm: f64,
    pub angle_deg: f64,
    pub p99_deg: f64,
    pub kink_cm: f64,
    pub delay_ms: f64,
    /// The share of frames that were drawn.
    pub coverage: f64,
}

impl Figures {
    /// Bytes and updates are from `traffic`, and the rest from `score`.
    pub fn new(traffic: &Score, score: &Score, delay_ms: f64) -> Self {
        let if_any = |bytes: f64| if bytes > 0.0 { bytes } else { f64::NAN };
        Self {
            bytes: if_any(traffic.bytes_per_entity_s),
            wire_bytes: if_any(traffic.total_bytes_per_entity_s),
            up_bytes: if_any(traffic.up_bytes_per_entity_s),
            updates: if_any(traffic.updates_per_entity_s),
            error_cm: 100.0 * score.error_mean,
            p99_cm: 100.0 * score.error_p99,
            angle_deg: score.angle_mean_deg,
            p99_deg: score.angle_p99_deg,
            kink_cm: 100.0 * score.kink_p99,
            delay_ms,
            coverage: score.coverage,
        }
    }

    /// The mean and the 99th percentile of the error in position, and then of the error in angle.
    pub fn errors(&self) -> [f64; 4] {
        [self.error_cm, self.p99_cm, self.angle_deg, self.p99_deg]
    }

    /// Interpolates between this run and `other`, on logarithmic axes, to the point with this mean error.
    pub fn at_error(&self, other: &Self, error_cm: f64) -> Self {
        let share = (error_cm / self.error_cm).ln() / (other.error_cm / self.error_cm).ln();
        let mix = |pick: fn(&Self) -> f64| pick(self).powf(1.0 - share) * pick(other).powf(share);
        Self {
            bytes: mix(|run| run.bytes),
            wire_bytes: mix(|run| run.wire_bytes),
            up_bytes: mix(|run| run.up_bytes),
            updates: mix(|run| run.updates),
            error_cm,
            p99_cm: mix(|run| run.p99_cm),
            angle_deg: mix(|run| run.angle_deg),
            p99_deg: mix(|run| run.p99_deg),
            kink_cm: mix(|run| run.kink_cm),
            ..*self
        }
    }
}

/// The runs of one method, in order of the link's seed.
#[derive(Clone, Debug)]
pub struct Runs(pub Vec<Figures>);

impl Runs {
    pub fn per_seed(&self, pick: fn(&Figures) -> f64) -> PerSeed {
        PerSeed(self.0.iter().map(pick).collect())
    }

    pub fn mean(&self, pick: fn(&Figures) -> f64) -> f64 {
        self.per_seed(pick).mean()
    }

    /// The mean of each of [`Figures::errors`].
    pub fn errors(&self) -> [f64; 4] {
        std::array::from_fn(|index| PerSeed(self.0.iter().map(|run| run.errors()[index]).collect()).mean())
    }

    /// A figure as a share of `other`'s, seed by seed.
    pub fn share_of(&self, other: &Self, pick: fn(&Figures) -> f64) -> PerSeed {
        PerSeed(self.0.iter().zip(&other.0).map(|(own, other)| pick(own) / pick(other)).collect())
    }
}

/// One figure, for each seed.
#[derive(Clone, Debug)]
pub struct PerSeed(Vec<f64>);

impl PerSeed {
    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    /// The mean, to about three digits.
    pub fn plain(&self) -> String {
        match self.mean() {
            mean if mean.is_finite() => format!("{mean:.*}", self.decimals()),
            _ => "–".to_owned(),
        }
    }

    /// The mean, and how far from it the furthest seed lies.
    pub fn with_range(&self) -> String {
        let (mean, decimals) = (self.mean(), self.decimals());
        let furthest = self.0.iter().map(|value| (value - mean).abs()).fold(0.0, f64::max);
        match self.0.len() {
            2.. if mean.is_finite() => format!("{mean:.decimals$} ± {furthest:.decimals$}"),
            _ => self.plain(),
        }
    }

    fn decimals(&self) -> usize {
        [100.0, 10.0, 1.0].iter().filter(|&&bound| self.mean() < bound).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spread_reaches_its_furthest_seed() {
        assert_eq!(PerSeed(vec![40.0, 41.0, 45.0]).with_range(), "42.0 ± 3.0");
        assert_eq!(PerSeed(vec![0.25]).with_range(), "0.250");
        assert_eq!(PerSeed(vec![f64::NAN; 2]).with_range(), "–");
    }

    #[test]
    fn wire_bytes_count_both_directions() {
        let mut score = forerun_lab::Scorer::default().score();
        (score.wire_bytes_per_entity_s, score.total_bytes_per_entity_s) = (10.0, 11.0);
        assert_eq!(Figures::new(&score, &score, 0.0).wire_bytes, 11.0);
    }

    #[test]
    fn bytes_between_two_runs_follow_a_power_law() {
        let score = forerun_lab::Scorer::default().score();
        let nothing = Figures::new(&score, &score, 0.0);
        let run = |bytes, error_cm| Figures { bytes, error_cm, ..nothing };
        assert!((run(100.0, 1.0).at_error(&run(25.0, 4.0), 2.0).bytes - 50.0).abs() < 1e-9);
    }
}
