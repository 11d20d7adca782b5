//! The updates before one update, which it is coded against or inferred from.

use super::codec::KindCodec;
use super::update::{Predicted, Update};
use crate::seams::predict::Workspace;
use crate::seams::predict::batch::{CurveKind, Sample};
use crate::seams::predict::sampled::{HISTORY, History, Point};
use crate::values::{Curve, Motion};

/// Two updates closer than this, as those of two tiers are, give no rate. The earlier is passed over.
pub(crate) const SHORTEST_GAP_MS: i64 = 4;

/// A run of one entity's updates, newest first: samples, and perhaps then one that carries its curve.
#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    updates: [Update; HISTORY],
    count: usize,
}

impl Baseline {
    /// Takes as many of `earlier` as say something about what follows `newest`.
    pub fn new(newest: &Update, earlier: &mut dyn Iterator<Item = Update>) -> Self {
        let mut baseline = Self { updates: [*newest; HISTORY], count: 1 };
        while !baseline.is_full()
            && let Some(update) = earlier.next()
        {
            (baseline.updates[baseline.count], baseline.count) = (update, baseline.count + 1);
        }
        baseline
    }

    /// Whether no earlier update would add to it.
    pub fn is_full(&self) -> bool {
        self.count == HISTORY || !self.oldest().choice.curve.is_inferred()
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn newest(&self) -> &Update {
        &self.updates[0]
    }

    pub fn oldest(&self) -> &Update {
        &self.updates[self.count - 1]
    }

    /// The history before `next`, as both ends know it.
    pub fn history(&self, codec: &KindCodec, next: &Update) -> History {
        self.history_for(codec, next, false)
    }

    /// The history that ends with the newest update, for a viewer that holds every update.
    pub fn own_history(&self, codec: &KindCodec) -> History {
        self.history(codec, self.newest())
    }

    /// The curve that a receiver draws for the newest update, which is a sample.
    pub fn curve(&self, codec: &KindCodec, workspace: &mut Workspace) -> Curve {
        let is_trained = self.newest().choice.curve == CurveKind::Sample(Sample::Trained);
        self.history_for(codec, self.newest(), true).curve(codec.model.as_deref().filter(|_| is_trained), workspace)
    }

    /// The newest update, which is a sample, with rates and a curve that both ends can work out.
    pub fn as_line(&self, codec: &KindCodec) -> Predicted {
        let mut update = *self.newest();
        let motion = Motion { placement: self.history(codec, &update).placement(), ..update.motion(codec) };
        update.set_rates(codec, &motion);
        Predicted { update, curve: Curve::linear(&motion) }
    }

    /// A sample has rates only where it came whole. If `is_local`, they stand in for the updates before it.
    fn history_for(&self, codec: &KindCodec, next: &Update, is_local: bool) -> History {
        let (mut points, mut count, mut before) = ([Point::default(); HISTORY], 0, None);
        let (mut roundings, mut later_ms) = ([0.0_f32; 2], i64::MAX);
        for update in self.updates[..self.count].iter().take_while(|update| update.leads_to(self.newest())) {
            if !update.choice.curve.is_inferred() {
                before = Some(update.choice.curve.classical(&update.motion(codec)));
                break;
            }
            if update.time_ms > later_ms - SHORTEST_GAP_MS {
                continue;
            }
            let grid = update.grid(codec);
            (roundings, later_ms) = ([roundings[0].max(grid.position), roundings[1].max(grid.angle())], update.time_ms);
            let (position, orientation) = (grid.point(update.codes.position), grid.orientation(update.codes.angles));
            (points[count], count) = (Point { time: update.time(), position, orientation }, count + 1);
            if is_local && [update.codes.velocity, update.codes.spin] != [[0; 3]; 2] {
                before = Some(Curve::linear(&update.motion(codec)));
                break;
            }
        }
        let grid = next.grid(codec);
        let steps = [grid.position, grid.angle()];
        History::new(
            &points[..count],
            before.as_ref(),
            next.time(),
            next.identity.freedom,
            [steps, [0, 1].map(|at| roundings[at].max(steps[at]))],
        )
    }
}
