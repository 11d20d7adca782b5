//! The ways to forecast, and their names.

use std::fmt;
use std::str::FromStr;

use super::ForecastError;
use super::model::HAS_RECURRENT;

pub(super) const MAX_SAMPLES: usize = 1000;
pub(super) const MAX_LAGRANGE_SAMPLES: usize = 8;

/// How a [`Forecaster`](super::Forecaster) extrapolates.
///
/// It parses from, and prints as, the names in [`Method::NAMES`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// Starts as [`Regressions`](Self::Regressions), and learns its user as they play. The default with no profile.
    Adaptive,
    /// Starts as [`Network`](Self::Network), and learns its user as they play. The default when the profile has one.
    Learned,
    /// The newest sample: no prediction.
    Hold,
    /// A least-squares polynomial through the newest samples.
    Regression {
        /// From 1 to 3.
        order: usize,
        /// From `order + 1` to 1,000.
        samples: usize,
    },
    /// The polynomial that passes exactly through the newest samples.
    Lagrange {
        /// From 2 to 8.
        samples: usize,
    },
    /// The paper's GRU, with a network for each latency.
    Gru,
    /// The paper's LSTM, with a network for each latency.
    Lstm,
    /// Modelled on ALVR: constant velocity from the newest sample, for at most 100 ms.
    Alvr {
        /// How many samples the velocity is fitted to, from 2 to 1,000.
        samples: usize,
    },
    /// Modelled on WiVRn: a parabola through 30 samples, weighted by their nearness to the target time, for at most
    /// 80 ms.
    Wivrn,
    /// A One Euro filter, continued in a straight line.
    OneEuro {
        /// The cutoff at rest, in hertz. It also smooths the velocity.
        cutoff: f32,
        /// The hertz added to the cutoff for each metre a second.
        beta: f32,
    },
    /// Regressions over short and long windows, mixed by how well each has forecast lately.
    Regressions,
    /// The profile's network, which serves every horizon.
    Network,
}

impl Method {
    /// The names that parse. A part in brackets may be left out; `N` is a number of samples.
    pub const NAMES: &[&str] = &[
        "adaptive",
        "learned",
        "regressions",
        "network",
        "hold",
        "line[-N]",
        "parabola[-N]",
        "cubic[-N]",
        "lagrange[-N]",
        "gru",
        "lstm",
        "alvr[-N]",
        "wivrn",
        "one-euro[-CUTOFF-BETA]",
    ];

    pub(super) fn validate(self) -> Result<Self, ForecastError> {
        let valid = match self {
            Self::Regression { order, samples } => {
                (1..=3).contains(&order) && (order + 1..=MAX_SAMPLES).contains(&samples)
            }
            Self::Lagrange { samples } => (2..=MAX_LAGRANGE_SAMPLES).contains(&samples),
            Self::Alvr { samples } => (2..=MAX_SAMPLES).contains(&samples),
            Self::OneEuro { cutoff, beta } => (1e-3..=1e6).contains(&cutoff) && (0.0..=1e6).contains(&beta),
            _ => true,
        };
        if valid { Ok(self) } else { Err(ForecastError::BadMethod(self)) }
    }

    /// Whether forecasts are stabilised and held to bones by default. Only forerun's own methods are: the others run as
    /// their authors describe them.
    pub(super) fn is_stabilised(self) -> bool {
        self.adapts() || matches!(self, Self::Regressions | Self::Network)
    }

    pub(super) fn adapts(self) -> bool {
        matches!(self, Self::Adaptive | Self::Learned)
    }

    pub(super) fn needs_network(self) -> bool {
        matches!(self, Self::Learned | Self::Network)
    }
}

impl FromStr for Method {
    type Err = ForecastError;

    fn from_str(name: &str) -> Result<Self, ForecastError> {
        let unknown = || ForecastError::UnknownMethod(name.to_owned());
        let words: Vec<&str> = name.split('-').collect();
        let samples = |default| match words[1..] {
            [] => Ok(default),
            [count] => count.parse().map_err(|_| unknown()),
            _ => Err(unknown()),
        };
        // Profiles need JSON's parser anyway. The standard one would add a table of 10 kB to the WebAssembly module.
        let number = |word: &str| {
            let value = serde_json::from_str::<serde_json::Value>(word).ok().and_then(|value| value.as_f64());
            value.map(|value| value as f32).ok_or_else(unknown)
        };
        match words[..] {
            ["adaptive"] => Self::Adaptive,
            ["learned"] => Self::Learned,
            ["regressions"] => Self::Regressions,
            ["network"] => Self::Network,
            ["hold"] => Self::Hold,
            // The paper's best line and its chosen parabola.
            ["line", ..] => Self::Regression { order: 1, samples: samples(7)? },
            ["parabola", ..] => Self::Regression { order: 2, samples: samples(20)? },
            ["cubic", ..] => Self::Regression { order: 3, samples: samples(30)? },
            ["lagrange", ..] => Self::Lagrange { samples: samples(3)? },
            ["gru"] if HAS_RECURRENT => Self::Gru,
            ["lstm"] if HAS_RECURRENT => Self::Lstm,
            ["alvr", ..] => Self::Alvr { samples: samples(2)? },
            ["wivrn"] => Self::Wivrn,
            ["one", "euro"] => Self::OneEuro { cutoff: 30.0, beta: 100.0 },
            ["one", "euro", cutoff, beta] => Self::OneEuro { cutoff: number(cutoff)?, beta: number(beta)? },
            _ => return Err(unknown()),
        }
        .validate()
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Adaptive => f.write_str("adaptive"),
            Self::Learned => f.write_str("learned"),
            Self::Regressions => f.write_str("regressions"),
            Self::Network => f.write_str("network"),
            Self::Hold => f.write_str("hold"),
            Self::Regression { order: 1, samples } => write!(f, "line-{samples}"),
            Self::Regression { order: 2, samples } => write!(f, "parabola-{samples}"),
            Self::Regression { order: 3, samples } => write!(f, "cubic-{samples}"),
            Self::Regression { order, samples } => write!(f, "order {order} over {samples} samples"),
            Self::Lagrange { samples } => write!(f, "lagrange-{samples}"),
            Self::Gru => f.write_str("gru"),
            Self::Lstm => f.write_str("lstm"),
            Self::Alvr { samples } => write!(f, "alvr-{samples}"),
            Self::Wivrn => f.write_str("wivrn"),
            Self::OneEuro { cutoff, beta } => write!(f, "one-euro-{cutoff}-{beta}"),
        }
    }
}
