//! What forerun's own tools need of the runtime's insides, to fit profiles and to measure them.
//!
//! It is compiled only with the `fitting` feature, and none of it is promised to games.

pub mod avatars;
mod contents;
mod dissection;
mod file;
pub mod forecast;
mod intake;
pub mod joints;
mod mirror;
mod preview;
mod samples;
mod sessions;
mod symbols;
pub mod vehicles;

use glam::{Quat, Vec3};

pub use self::contents::{Contents, KindProfile};
pub use self::dissection::{Dissection, Item, ReadUpdate};
pub use self::intake::{Intake, skim};
pub use self::mirror::Mirror;
pub use self::preview::Preview;
pub use self::samples::{Odds, PlainCurve, ReceivedSample, weights_after, weights_before};
pub use self::sessions::{Answer, Label, Session, Sessions};
pub use self::symbols::{LOGIT_UNIT, Symbol};
pub use crate::protocol::wire::coder::{unzigzag, zigzag};
pub use crate::protocol::wire::entropy::{CONTEXTS, EntropyModel, TABLE};
pub use crate::protocol::wire::mixture::{COMPONENTS, FLOOR, Mixture, PARAMETERS, sigmoid};
pub use crate::protocol::wire::part::Part;
pub use crate::protocol::wire::quantiser::{Grid, StepRatios, level};
pub use crate::protocol::wire::schema::SAMPLED;
pub use crate::protocol::wire::tuning::{Coding, Tuning};
pub use crate::seams::obstacles::floors::{Cell, FloorMap, Footfall, Footing, SAME_FLOOR};
use crate::seams::predict::Parts;
pub use crate::seams::predict::features::{FeatureAxes, Features};
pub use crate::seams::predict::learned::{KnotFit, LearnedModel, OUTPUTS, TERMS, terms};
pub use crate::seams::predict::play_area::{FACES, PlayArea};
pub use crate::seams::predict::sampled::{CONTEXT, SampleFeatures, SampleModel, TERMS as CURVE_TERMS};
pub use crate::seams::predict::tracker::{Tracker, Windows};
pub use crate::values::Freedom;
use crate::values::Motion;
pub use crate::values::curve::{KNOT_SHARES, KNOTS};

/// How `motion` may rotate.
pub fn freedom(motion: &Motion) -> Freedom {
    motion.freedom
}

/// `motion`, as the learned model sees it when it is told nothing of the place.
pub fn unplaced(motion: &Motion) -> Motion {
    Motion { variant: 1, ..*motion }
}

/// The rotation vector that a curve from `from` would need to reach `orientation`, the short way round.
pub fn turn_to(from: &Motion, orientation: Quat) -> Vec3 {
    from.freedom.turn_between(from.placement.orientation, orientation)
}

impl Grid {
    /// `motion` as a predictor would see it after the wire.
    pub fn round_trip(&self, motion: &Motion, parts: Parts) -> Motion {
        self.restore(&self.quantise(motion, parts), motion.time, motion.freedom)
    }
}
