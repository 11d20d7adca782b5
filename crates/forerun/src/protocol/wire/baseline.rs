//! The updates before one update, which it is coded against or inferred from.

use super::codec::KindCodec;
use super::quantiser::Codes;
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
    pub newest: Update,
    /// How many updates it has, the time of the oldest, and whether no earlier one would add to it.
    pub count: usize,
    pub oldest_ms: i64,
    pub is_full: bool,
    /// The poses of those that are samples and lead to the newest, and the coarsest steps of their grids.
    points: [Point; HISTORY],
    samples: usize,
    roundings: [f32; 2],
    /// The update whose curve stands in for any poses before those.
    before: Option<Update>,
}

impl Baseline {
    /// Takes as many of `earlier` as say something about what follows `newest`, as both ends know them.
    pub fn new(codec: &KindCodec, newest: &Update, earlier: &mut dyn Iterator<Item = Update>) -> Self {
        Self::gather(codec, newest, earlier, false)
    }

    /// The curve that a receiver draws for a `sample`, given the updates before it that have arrived.
    pub fn curve(
        codec: &KindCodec,
        sample: &Update,
        earlier: &mut dyn Iterator<Item = Update>,
        workspace: &mut Workspace,
    ) -> Curve {
        let model = codec.model.as_deref().filter(|_| sample.choice.curve == CurveKind::Sample(Sample::Trained));
        let mut curve = Self::gather(codec, sample, earlier, true).own_history(codec).curve(model, workspace);
        if sample.bulge != Default::default() {
            curve.bulge(sample.bulge.turn(&sample.grid(codec)));
        }
        curve
    }

    /// A sample has rates only where it came whole. If `is_local`, they stand in for the updates before it.
    fn gather(codec: &KindCodec, newest: &Update, earlier: &mut dyn Iterator<Item = Update>, is_local: bool) -> Self {
        let (points, roundings) = ([Point::default(); HISTORY], [0.0; 2]);
        let mut baseline = Self {
            newest: *newest,
            count: 0,
            oldest_ms: 0,
            is_full: false,
            points,
            samples: 0,
            roundings,
            before: None,
        };
        let mut is_unbroken = true;
        let mut add = |update: &Update| {
            let is_inferred = update.choice.curve.is_inferred();
            (baseline.count, baseline.oldest_ms) = (baseline.count + 1, update.time_ms);
            baseline.is_full = baseline.count == HISTORY || !is_inferred;
            is_unbroken &= update.leads_to(newest) && baseline.before.is_none();
            let later = baseline.samples.checked_sub(1).map(|later| baseline.points[later].time);
            let is_apart = later.is_none_or(|later| later.micros_since(update.time()) >= 1000 * SHORTEST_GAP_MS);
            if is_unbroken && is_inferred && is_apart {
                baseline.add_point(codec, update);
            }
            let has_rates = is_local && is_apart && update.has_rates;
            if is_unbroken && (!is_inferred || has_rates) {
                baseline.before = Some(*update);
            }
            baseline.is_full
        };
        if !add(newest) {
            while earlier.next().as_ref().is_some_and(|update| !add(update)) {}
        }
        baseline
    }

    fn add_point(&mut self, codec: &KindCodec, update: &Update) {
        let (grid, Codes { position, angles, .. }) = (update.grid(codec), &update.codes);
        let look = [angles[0] as f32 * grid.angle(), angles[1] as f32 * grid.angle()];
        self.points[self.samples] = Point {
            time: update.time(),
            position: grid.point(*position),
            orientation: grid.orientation(*angles),
            look,
        };
        self.roundings = [self.roundings[0].max(grid.position), self.roundings[1].max(grid.angle())];
        self.samples += 1;
    }

    /// The history before `next`.
    pub fn history(&self, codec: &KindCodec, next: &Update) -> History {
        let before = self.before.as_ref().map(|update| update.choice.curve.classical(&update.motion(codec)));
        let grid = next.grid(codec);
        let steps = [grid.position, grid.angle()];
        let coarsest = [self.roundings[0].max(steps[0]), self.roundings[1].max(steps[1])];
        History::new(
            &self.points[..self.samples],
            before.as_ref(),
            next.time(),
            next.identity.freedom,
            [steps, coarsest],
        )
    }

    /// The history that ends with the newest update.
    pub fn own_history(&self, codec: &KindCodec) -> History {
        self.history(codec, &self.newest)
    }

    /// The newest update, which is a sample, with rates and a curve that both ends can work out.
    pub fn as_line(&self, codec: &KindCodec) -> Predicted {
        let (mut update, mut history) = (self.newest, self.own_history(codec));
        history.estimate();
        let motion = Motion { placement: history.placement(), ..update.motion(codec) };
        update.set_rates(codec, &motion);
        Predicted { update, curve: Curve::linear(&motion) }
    }
}
