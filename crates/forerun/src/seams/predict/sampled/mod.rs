//! The default way to replicate: updates carry only a pose, and the rest is inferred from the poses before.
//!
//! Built-in formulas give a curve through a history, and the odds of the next pose. A profile adds three small
//! networks that correct them.

mod contest;
mod features;
mod history;
mod model;
mod trend;

pub(crate) use self::contest::Contest;
pub use self::features::{CONTEXT, SampleFeatures};
pub use self::history::HISTORY;
pub(crate) use self::history::{History, Point, RECENT_US};
pub use self::model::{SampleModel, TERMS};
pub(crate) use self::trend::kept_of_flick;
