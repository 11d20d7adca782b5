//! The settings for one kind of entity.

use std::sync::Arc;
use std::time::Duration;

use crate::protocol::limits::{joint_bytes, least_packet_size};
use crate::seams::blend::{Blender, Snapshot};
use crate::seams::obstacles::{Obstacles, Shape};
use crate::seams::policy::{AtInterval, OnTolerance, SendPolicy};
use crate::seams::predict::tracker::DEFAULT_TOLERANCES;
use crate::seams::predict::{Classical, Predictor};
use crate::values::{Channel, Delay, Extra, Rig};

/// How one kind of entity is sent and drawn. [`ConfigBuilder::build`](crate::ConfigBuilder::build) checks the values.
#[derive(Clone, Debug)]
pub struct Replication {
    pub(crate) tolerance: f32,
    pub(crate) angle_tolerance: f32,
    pub(crate) rotation: bool,
    pub(crate) extras: Vec<Extra>,
    pub(crate) channels: Vec<(String, Channel)>,
    pub(crate) rig: Option<Rig>,
    pub(crate) priority: f32,
    pub(crate) always_visible: bool,
    pub(crate) delay: Delay,
    pub(crate) predictor: Selection<dyn Predictor>,
    pub(crate) blender: Selection<dyn Blender>,
    pub(crate) policy: Arc<dyn SendPolicy>,
    pub(crate) has_own_policy: bool,
    pub(crate) rewind_bound: Option<[f32; 2]>,
    pub(crate) obstacles: Option<Arc<dyn Obstacles>>,
    pub(crate) shape: Option<Shape>,
    /// Along a level that it meets. Otherwise it stops there.
    pub(crate) slides: bool,
}

/// Which predictor or blender to use.
#[derive(Debug)]
pub(crate) enum Selection<T: ?Sized> {
    /// The profile's choice, or else the classical default.
    Default,
    Named(String),
    Given(Arc<T>),
}

impl<T: ?Sized> Clone for Selection<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Default => Self::Default,
            Self::Named(name) => Self::Named(name.clone()),
            Self::Given(method) => Self::Given(Arc::clone(method)),
        }
    }
}

impl Default for Replication {
    /// 10 cm and 10°, which is hard to see on a car or a running player, drawn with no delay.
    fn default() -> Self {
        Self {
            tolerance: DEFAULT_TOLERANCES[0],
            angle_tolerance: DEFAULT_TOLERANCES[1],
            rotation: true,
            extras: Vec::new(),
            channels: Vec::new(),
            rig: None,
            priority: 1.0,
            always_visible: false,
            delay: Delay::NONE,
            predictor: Selection::Default,
            blender: Selection::Default,
            policy: Arc::new(OnTolerance),
            has_own_policy: false,
            rewind_bound: None,
            obstacles: None,
            shape: None,
            slides: true,
        }
    }
}

impl Replication {
    /// Snapshot interpolation: poses 20 times a second, drawn 100 ms behind, with 200 ms of extrapolation in a gap.
    pub fn snapshot_interpolation() -> Self {
        Self::default()
            .tolerance(0.02)
            .angle_tolerance(1_f32.to_radians())
            .predictor(Classical::Hold)
            .blender(Snapshot::default())
            .interval(Duration::from_millis(50))
            .delay(Delay::Fixed(Duration::from_millis(100)))
    }

    /// How many metres the prediction may be off, at most, before an update is sent, from 0.0001 to 1,000.
    ///
    /// The quantiser's steps follow it, also when sending at an interval.
    pub fn tolerance(mut self, metres: f32) -> Self {
        self.tolerance = metres;
        self
    }

    /// How many radians the predicted orientation may be off, from 0.0001 to π.
    pub fn angle_tolerance(mut self, radians: f32) -> Self {
        self.angle_tolerance = radians;
        self
    }

    /// Sends no orientation, whatever the states hold.
    pub fn position_only(mut self) -> Self {
        self.rotation = false;
        self
    }

    /// Adds an extra number, up to [`MAX_EXTRAS`](crate::MAX_EXTRAS). Both ends must declare as many, and step the same
    /// ones. The sender's tolerances are the ones that count.
    pub fn extra(mut self, extra: Extra) -> Self {
        self.extras.push(extra);
        self
    }

    /// Adds a named channel, up to [`MAX_CHANNELS`](crate::MAX_CHANNELS). Receivers learn of it from the sender.
    ///
    /// A kind with over 8 channels needs a packet size and budgets of at least 200 bytes, plus 12 for each.
    pub fn channel(mut self, name: &str, channel: Channel) -> Self {
        self.channels.push((name.to_owned(), channel));
        self
    }

    /// The channels that have been added, in order.
    pub fn channels(&self) -> impl ExactSizeIterator<Item = (&str, Channel)> {
        self.channels.iter().map(|(name, channel)| (name.as_str(), *channel))
    }

    /// Gives each entity of this kind these joints, which the game [sets](crate::Sender::set_joints) in the entity's
    /// own space. Receivers learn of them from the sender.
    ///
    /// The tolerances then bound where each joint ends up in the world, and how it is turned. A predictor, blender or
    /// policy acts only on the entity's own pose. Budgets must be at least 216 bytes plus 24 for each joint, or the
    /// packet size if that is less.
    pub fn rig(mut self, rig: Rig) -> Self {
        self.rig = Some(rig);
        self
    }

    pub(crate) fn joint_count(&self) -> usize {
        self.rig.as_ref().map_or(0, |rig| rig.joints().len())
    }

    /// The most bytes that a sample of its joints takes: all that a packet leaves, within what it needs and could use.
    pub(crate) fn joint_bytes(&self, packet_size: usize) -> usize {
        let [least, most] = joint_bytes(self.joint_count());
        packet_size.saturating_sub(least_packet_size(self.channels.len(), most) - most).clamp(least, most)
    }

    /// How much this kind matters when a budget is short, from 0.01 to 100. The default is 1.
    pub fn priority(mut self, weight: f32) -> Self {
        self.priority = weight;
        self
    }

    /// Sends this kind to every viewer, whatever its area of interest.
    pub fn always_visible(mut self) -> Self {
        self.always_visible = true;
        self
    }

    /// The delay that receivers start with.
    ///
    /// A sender that knows of a delay spends it: it lets updates wait for each other, so that they leave in fewer
    /// packets.
    pub fn delay(mut self, delay: Delay) -> Self {
        self.delay = delay;
        self
    }

    /// Chooses a built-in predictor: one of [`Replication::predictor_names`]. Both ends must choose the same.
    ///
    /// The default is `sampled`, which sends poses alone. With any other, each update carries the rates for its curve.
    pub fn predictor_named(mut self, name: &str) -> Self {
        self.predictor = Selection::Named(name.to_owned());
        self
    }

    /// Supplies the predictor. Both ends must supply the same.
    pub fn predictor(mut self, predictor: impl Predictor + 'static) -> Self {
        self.predictor = Selection::Given(Arc::new(predictor));
        self
    }

    /// Chooses a built-in blender: one of [`Replication::blender_names`].
    pub fn blender_named(mut self, name: &str) -> Self {
        self.blender = Selection::Named(name.to_owned());
        self
    }

    /// Supplies the blender.
    pub fn blender(mut self, blender: impl Blender + 'static) -> Self {
        self.blender = Selection::Given(Arc::new(blender));
        self
    }

    /// Sends at an interval, in place of on the tolerance.
    pub fn interval(self, interval: Duration) -> Self {
        self.policy(AtInterval(interval))
    }

    /// Supplies the send policy.
    pub fn policy(mut self, policy: impl SendPolicy + 'static) -> Self {
        (self.policy, self.has_own_policy) = (Arc::new(policy), true);
        self
    }

    /// How far from its true path [`Sender::rewind`](crate::Sender::rewind) accepts a pose: from 0.001 to 10,000
    /// metres, and from 0.001 to π radians.
    ///
    /// The default is 25 cm and 30° if the kind's [`delay`](Self::delay) is automatic or at least 100 ms, and otherwise
    /// 1 m and 90°.
    pub fn rewind_bound(mut self, metres: f32, radians: f32) -> Self {
        self.rewind_bound = Some([metres, radians]);
        self
    }

    /// In metres and radians.
    #[doc(hidden)]
    pub fn tolerances(&self) -> [f32; 2] {
        [self.tolerance, self.angle_tolerance]
    }

    /// The shape that receivers keep out of their [level](crate::Receiver::set_level).
    ///
    /// The default is [`Shape::default`], or for a kind with [`obstacles`](Self::obstacles) the outline that its
    /// profile learned from contacts, if it has one.
    pub fn shape(mut self, shape: Shape) -> Self {
        self.shape = Some(shape);
        self
    }

    /// Says what this kind can hit, besides a receiver's [level](crate::Receiver::set_level). Receivers keep its
    /// [`shape`](Self::shape) out of them.
    ///
    /// The predictors that model impacts look for them with these obstacles, so for those leave out the ground.
    pub fn obstacles(mut self, obstacles: Arc<dyn Obstacles>) -> Self {
        self.obstacles = Some(obstacles);
        self
    }

    /// The built-in predictors. Some need a model in the profile.
    pub fn predictor_names() -> impl Iterator<Item = &'static str> {
        super::table::predictor_names()
    }

    /// The built-in blenders.
    pub fn blender_names() -> impl Iterator<Item = &'static str> {
        super::table::blender_names()
    }
}
