//! Draws a replica's joints: follows the curves from sample to sample, and fades out each change of curve.

use glam::Vec3;

use super::Receiver;
use super::timeline::Timeline;
use crate::protocol::joints::curve::{JointCurve, START, WINDOW, Window};
use crate::protocol::joints::model::JointModel;
use crate::protocol::joints::packed;
use crate::protocol::joints::sample::{Frame, JointSample};
use crate::protocol::wire::baseline::SHORTEST_GAP_MS;
use crate::seams::predict::Workspace;
use crate::values::rig::{HAS_RIGS, Tree};
use crate::values::{EntityId, JointPose, Time};

/// The time constant of a correction: a frame.
const FADE_S: f32 = 0.017;
/// A correction that is smaller than this many metres and radians is over.
const UNSEEN: f32 = 1e-5;

#[derive(Debug)]
pub(super) struct DrawnJoints {
    poses: Vec<Option<JointPose>>,
    frames: Vec<Frame>,
    /// What is left of corrections.
    offsets: Vec<[Vec3; 2]>,
    curves: Vec<JointCurve>,
    /// There is none if there is nothing to blend from.
    segment: Option<Segment>,
}

#[derive(Debug)]
struct Segment {
    /// The times of the updates that the curves start from and lead to, and of the one after.
    source: [Option<i64>; WINDOW - START],
    teleports: u8,
    span: [Time; 2],
    tree: Tree,
    drawn: Time,
    /// Nothing will move until the source changes.
    is_settled: bool,
}

impl Segment {
    fn share(&self, time: Time) -> f32 {
        (time.secs_since(self.span[0]) / self.span[1].secs_since(self.span[0]).max(1e-3)).clamp(0.0, 1.0) as f32
    }
}

/// What drawing needs from outside the replica.
pub(super) struct JointContext<'a> {
    pub time: Time,
    /// Samples up to this time have begun, and updates before the other are out of date.
    pub horizon: Time,
    pub least_ms: i64,
    pub model: Option<&'a JointModel>,
    pub workspace: &'a mut Workspace,
}

impl DrawnJoints {
    pub fn new(count: usize) -> Option<Box<Self>> {
        (HAS_RIGS && count > 0).then(|| {
            let (poses, frames, offsets) =
                (vec![None; count], vec![Frame::default(); count], vec![[Vec3::ZERO; 2]; count]);
            Box::new(Self { poses, frames, offsets, curves: Vec::with_capacity(count), segment: None })
        })
    }

    pub fn note_jump(&mut self) {
        self.segment = None;
    }

    pub fn advance(&mut self, timeline: &Timeline, context: &mut JointContext<'_>) {
        let (time, places) = (context.time, choose(timeline, context));
        let Some(start) = places[START] else { return };
        let source = std::array::from_fn(|ahead| timeline.time_ms(places[START + ahead]?));
        self.segment.take_if(|segment| segment.teleports != timeline.teleports(start));
        if self.segment.as_ref().is_none_or(|segment| segment.source != source) {
            self.change_curves(timeline, places, source, context);
        }
        let Some(segment) = self.segment.as_mut() else { return };
        let elapsed = time.secs_since(std::mem::replace(&mut segment.drawn, time)).abs() as f32;
        if segment.is_settled {
            return;
        }
        // While the game is paused, no time passes in which a correction could fade.
        let kept = if context.horizon == time { libm::expf(-elapsed / FADE_S) } else { 0.5 };
        let mut is_fading = false;
        for offset in self.offsets.as_flattened_mut() {
            *offset = if offset.length_squared() > UNSEEN * UNSEEN { *offset * kept } else { Vec3::ZERO };
            is_fading |= *offset != Vec3::ZERO;
        }
        segment.is_settled = time >= segment.span[1] && !is_fading;
        self.place(time);
        for ((pose, frame), curve) in self.poses.iter_mut().zip(&self.frames).zip(&self.curves) {
            let (position, layout) = (frame.position.as_vec3(), curve.layout);
            // A forged sample can hold rates that overflow.
            *pose = (layout.is_present() && position.is_finite() && frame.orientation.is_finite()).then(|| JointPose {
                position: position.into(),
                orientation: layout.is_oriented.then(|| frame.orientation.into()),
                lost: layout.is_lost,
            });
        }
    }

    /// Puts each joint's frame where the curves and the offsets have it at `time`.
    fn place(&mut self, time: Time) {
        let Some(segment) = &self.segment else { return };
        let share = segment.share(time);
        for joint in segment.tree.order() {
            let curve = &self.curves[joint];
            self.frames[joint] =
                Frame::of(curve.layout.parent(), &self.frames).then(&curve.at(share, self.offsets[joint]));
        }
    }

    fn change_curves(
        &mut self,
        timeline: &Timeline,
        places: [Option<usize>; WINDOW],
        source: [Option<i64>; WINDOW - START],
        context: &mut JointContext<'_>,
    ) {
        let (window, scratch) = context.workspace.shared_with_scratch::<Window>();
        for (place, index) in places.into_iter().enumerate() {
            let packed = index.and_then(|index| Some((timeline.joints(index), timeline.time_ms(index)?)));
            window.set(place, packed.map(|(codes, ms)| move |sample: &mut JointSample| sample.unpack(codes, ms)));
        }
        let Some(tree) = window.start().tree() else { return };
        let span = window.span();
        // The old curves and the new are compared at a time that both cover. If samples were passed over, there is none,
        // and no correction either.
        let old = self.segment.as_ref().map(|old| (old.drawn, old.source[1].is_some() && old.span[1] < span[0]));
        let meeting = old.filter(|old| !old.1).map(|(drawn, _)| drawn.max(span[0]).min(context.time));
        meeting.into_iter().for_each(|meeting| self.place(meeting));
        window.curves(context.model, scratch, &mut self.curves);
        let (teleports, drawn) =
            (timeline.teleports(places[START].unwrap_or(0)), old.map_or(context.time, |old| old.0));
        let segment = self.segment.insert(Segment { source, teleports, span, tree, drawn, is_settled: false });
        let share = segment.share(meeting.unwrap_or(drawn));
        for (joint, (curve, offsets)) in self.curves.iter().zip(&mut self.offsets).enumerate() {
            let parent = curve.layout.parent();
            let was_drawn = [Some(joint), parent].into_iter().flatten().all(|joint| self.poses[joint].is_some());
            *offsets = match meeting.is_some() && was_drawn {
                true => curve.miss(share, &Frame::of(parent, &self.frames).locate(&self.frames[joint])),
                false => [Vec3::ZERO; 2],
            };
        }
    }
}

/// The indices of the updates whose samples make the window for this frame.
fn choose(timeline: &Timeline, context: &JointContext<'_>) -> [Option<usize>; WINDOW] {
    let (mut places, mut later_ms, mut earlier) = ([None; WINDOW], i64::MAX, None);
    for index in (0..=timeline.newest()).rev() {
        let update_ms = timeline.time_ms(index).unwrap_or(0);
        let time_ms = packed::time_ms(timeline.joints(index), update_ms);
        // Of two samples of nearly one time, the later update has the better.
        if update_ms < context.least_ms || time_ms > later_ms - SHORTEST_GAP_MS {
            continue;
        }
        later_ms = time_ms;
        match earlier {
            None => {
                places[START..].rotate_right(1);
                places[START] = Some(index);
                earlier = (Time::from_millis(time_ms) <= context.horizon).then_some(START);
            }
            Some(0) => break,
            Some(place) => (places[place - 1], earlier) = (Some(index), Some(place - 1)),
        }
    }
    let teleports = places[START].map(|start| timeline.teleports(start));
    places.map(|index| index.filter(|&index| Some(timeline.teleports(index)) == teleports))
}

impl Receiver {
    /// Where to draw an entity's [joints](crate::Replication::rig) in this frame, in its own space and in its rig's
    /// order.
    ///
    /// It is empty if the entity has no [pose](Self::pose) or no rig. A joint has none until the sender has been given
    /// it, nor while it is a [detail](crate::Joint::detail) that this viewer is not sent.
    pub fn joints(&self, entity: EntityId) -> &[Option<JointPose>] {
        let replica = self.replicas.listed(entity).map(|listed| listed.1);
        let joints = replica.filter(|replica| self.pose_of(replica).is_some()).and_then(|drawn| drawn.joints.as_ref());
        joints.map_or(&[], |joints| &joints.poses)
    }
}
