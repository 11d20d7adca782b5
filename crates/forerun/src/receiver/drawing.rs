//! Draws one replica from frame to frame: follows its updates, and hands each change of curve to the blender.

use glam::DVec3;

use super::extras::Extras;
use super::ground::Ground;
use super::handover::Handover;
use super::level::Level;
use super::restraint::{Restraint, level_view};
use super::timeline::{Timeline, TimelineCurves};
use crate::config::KindRules;
use crate::protocol::wire::baseline::SHORTEST_GAP_MS;
use crate::protocol::wire::bulge::Bulge;
use crate::protocol::wire::quantiser;
use crate::protocol::wire::update::{Identity, Predicted};
use crate::seams::blend::path::Path;
use crate::seams::blend::{Frame, Memory};
use crate::seams::obstacles::clearance::{Blocked, Clearance};
use crate::seams::predict;
use crate::seams::predict::Held;
use crate::seams::predict::batch::{Batch, CurveKind, Sample};
use crate::values::{Curve, Freedom, Kind, MAX_EXTRAS, Motion, Offset, Placement, Time};

/// What drawing needs from outside the replica.
pub(super) struct DrawContext<'a> {
    pub rules: &'a KindRules,
    pub kind: Kind,
    pub time: Time,
    pub viewpoint: Option<DVec3>,
    pub batch: &'a mut Batch,
    pub knowledge: Knowledge,
    /// Seconds by which the latency exceeds the delay.
    pub lead_s: f32,
    pub ground: &'a Ground,
    /// The height at which the replica last stood.
    pub foothold: Option<f32>,
    pub level: Level<'a>,
    /// If the next update is new and has another parent: its line in this one's frame.
    pub crossing: Option<Curve>,
}

/// How far the sender's word reaches, on the game clock.
#[derive(Clone, Copy, Debug)]
pub(super) struct Knowledge {
    /// The newest packet's time, and the last at which every entity was known to be on its curve.
    pub heard: Time,
    pub vouched: Time,
    pub latency_s: f64,
}

impl DrawContext<'_> {
    /// The last time, up to this frame's, at which `curve` is known to have been right.
    pub fn vouched(&self, curve: &Curve) -> Time {
        // A sample may be waiting for its beat.
        (self.knowledge.vouched - self.rules.beat).min(self.time).max(curve.start())
    }

    /// The first and the last pose on `path` that are not guesses.
    pub fn known_poses(&self, path: &Path) -> [Placement; 2] {
        [path.curve.origin(), path.next.map_or_else(|| path.at(self.vouched(&path.curve)), |(_, next)| next)]
    }
}

/// The parts of an update's identity that drawing reads.
#[derive(Clone, Copy, Debug)]
pub(super) struct UpdateMeta {
    pub teleport_count: u32,
    pub epoch: u32,
    pub parent: Option<u64>,
    pub freedom: Freedom,
}

impl From<&Identity> for UpdateMeta {
    fn from(&Identity { teleport_count, epoch, parent, freedom, .. }: &Identity) -> Self {
        Self { teleport_count, epoch, parent, freedom }
    }
}

#[derive(Debug)]
pub(super) struct DrawState {
    pub segment: PathSegment,
    /// The times of the update being drawn and of the next to have arrived, which is the same if there is none.
    pub source: [i64; 2],
    pub time: Time,
    pub world: Placement,
    memory: Memory,
    restraint: Restraint,
    pub optional: Option<Box<OptionalState>>,
}

/// State that only some replicas need. It is allocated once, and kept for the replica's life.
#[derive(Debug, Default)]
pub(super) struct OptionalState {
    /// What the blender gave, in the parent's frame.
    local: Placement,
    previous: Option<(Time, Placement)>,
    predictor_memory: predict::Memory,
    handover: Handover,
    extras: Extras,
    blocked: Blocked,
}

impl DrawState {
    /// Starts at update `index`, with nothing to blend, on a parent that is drawn at `parent`.
    pub fn start(
        timeline: &Timeline,
        index: usize,
        context: &mut DrawContext<'_>,
        parent: Option<&Placement>,
        mut optional: Option<Box<OptionalState>>,
    ) -> Self {
        let rules = context.rules;
        let refines = rules.prediction.own().is_some_and(|predictor| predictor.refines());
        if let Some(optional) = &mut optional {
            **optional = OptionalState::default();
        } else if parent.is_some() || refines || rules.looks_back || !rules.settings.extras.is_empty() {
            optional = Some(Box::default());
        }
        let segment = PathSegment::new(
            &TimelineCurves { timeline, known: None, rules },
            index,
            context,
            optional.as_deref_mut(),
            None,
        );
        let (source, time, world, memory) =
            (source(timeline, index), context.time, Placement::default(), Memory::default());
        let mut drawing = Self { segment, source, time, world, memory, restraint: Restraint::default(), optional };
        drawing.restrain(None, context);
        drawing.step(context, parent, None, None, [true, false]);
        drawing
    }

    /// Moves on to update `index`, which continues this path. Returns the metres of any correction to be blended.
    pub fn follow(
        &mut self,
        timeline: &Timeline,
        index: usize,
        context: &mut DrawContext<'_>,
        parent: Option<&Placement>,
    ) -> Option<f32> {
        let (old, new) = (self.source, source(timeline, index));
        // A next update that follows a teleport has no effect until its time comes.
        let leads_on = || index < timeline.newest() && timeline.update(index).leads_to(&timeline.update(index + 1));
        let is_bridged = self.segment.path.next.is_some() || context.crossing.is_some();
        let is_changed = old[0] != new[0] || old[1] != new[1] && (is_bridged || leads_on());
        let was_held = self.restraint.is_holding();
        let jump = if is_changed { self.change_path(timeline, index, context) } else { self.rebound(context) };
        self.source = new;
        self.step(context, parent, Some(self.local()), jump, [new[0] != old[0], was_held]);
        jump.map(|jump| jump.position.length())
    }

    /// Moves on along the same path.
    pub fn coast(&mut self, context: &DrawContext<'_>, parent: Option<&Placement>) {
        self.step(context, parent, Some(self.local()), None, [false; 2]);
    }

    /// Blends in from `from`, where the entity would have been drawn in this frame.
    pub fn hand_over(&mut self, from: &Placement) {
        self.world = self.optional().handover.begin(from);
    }

    pub fn extras(&self) -> [f32; MAX_EXTRAS] {
        self.optional.as_ref().map_or([0.0; MAX_EXTRAS], |optional| optional.extras.shown)
    }

    /// The time of the update being drawn, and its curve, unless a predictor has refined that.
    pub fn unrefined_curve(&self) -> Option<(i64, &Curve)> {
        (!self.segment.is_refined && !self.segment.path.is_resumed)
            .then_some((self.source[0], &self.segment.path.curve))
    }

    fn optional(&mut self) -> &mut OptionalState {
        let local = self.world;
        let alone = || Box::new(OptionalState { local, handover: Handover::none(local), ..OptionalState::default() });
        self.optional.get_or_insert_with(alone)
    }

    /// Bounds the path for this frame. `last` is where it was drawn in the frame before, unless it is new.
    fn restrain(&mut self, last: Option<Placement>, context: &DrawContext<'_>) {
        if context.rules.is_restrained() {
            // A level knows better than any memory of floors.
            let has_floors = self.segment.meta.parent.is_none() && context.level.shared.is_none();
            self.segment.path.bounds = self.restraint.bounds(&self.segment.path, last.as_ref(), has_floors, context);
        }
    }

    /// Brings the same path's bounds up to date. Returns the jump, if it has been let go.
    fn rebound(&mut self, context: &DrawContext<'_>) -> Option<Offset> {
        let (bounds, was_held) = (self.segment.path.bounds, self.restraint.is_holding());
        let before = (was_held || self.time > bounds.reach).then(|| self.segment.path.at(self.time));
        self.restrain(Some(self.local()), context);
        let jump = before.filter(|_| bounds != self.segment.path.bounds)?.offset_from(&self.segment.path.at(self.time));
        (jump.position != glam::Vec3::ZERO || jump.rotation.length() > 1e-5).then_some(jump)
    }

    fn local(&self) -> Placement {
        self.optional.as_ref().map_or(self.world, |optional| optional.local)
    }

    /// Switches to the path from update `index`. Returns the jump, unless the old path was already bent to meet that
    /// update.
    fn change_path(&mut self, timeline: &Timeline, index: usize, context: &mut DrawContext<'_>) -> Option<Offset> {
        let (rules, old_extras) = (context.rules, self.optional.as_ref().map(|optional| optional.extras));
        let mut optional = self.optional.take();
        let new = PathSegment::new(
            &TimelineCurves { timeline, known: self.unrefined_curve(), rules },
            index,
            context,
            optional.as_deref_mut(),
            self.segment.path.next.as_ref(),
        );
        self.optional = optional;
        let old = std::mem::replace(&mut self.segment, new).path;
        if source(timeline, index)[0] == self.source[0] {
            self.segment.path.resume(&old, self.time);
        } else {
            self.restraint.note_update(&old.curve, &self.segment.path.curve);
        }
        self.restrain(None, context);
        let new = &self.segment.path;
        let start = new.curve.start();
        let was_bridged = old.next.is_some_and(|(next, _)| next <= start && self.time < next);
        let meeting = self.time.max(start).min(context.time);
        (!was_bridged).then(|| {
            if let Some((optional, extras)) = self.optional.as_mut().zip(old_extras) {
                optional.extras.take_over(extras.targets(&old, meeting, rules), new, meeting, rules);
            }
            // The blender moves the jump on by a whole frame, so it is taken back to the last frame's time.
            let mut jump = old.at(meeting).offset_from(&new.at(meeting));
            jump.position -= jump.velocity * meeting.secs_since(self.time) as f32;
            jump
        })
    }

    fn step(
        &mut self,
        context: &DrawContext<'_>,
        parent: Option<&Placement>,
        shown: Option<Placement>,
        jump: Option<Offset>,
        [is_new_curve, was_held]: [bool; 2],
    ) {
        let (time, rules) = (context.time, context.rules);
        let elapsed = time.secs_since(self.time).abs() as f32;
        if !context.level.is_empty() {
            self.optional();
        }
        let (path, last) = (&self.segment.path, shown.map(|_| self.world));
        let previous = self.optional.as_ref().and_then(|optional| optional.previous.as_ref());
        // What has just landed is not moving slowly, however still it was held.
        let tolerances = if was_held { [0.0; 2] } else { rules.tolerances() };
        let is_at_rest = self.segment.is_at_rest;
        let frame = Frame { time, elapsed, shown, path, previous, jump, is_new_curve, is_at_rest, tolerances };
        let mut local = rules.blender.blend(&frame, &mut self.memory);
        if !local.is_finite() {
            (local, self.memory) = (self.segment.path.at(time), Memory::default());
        }
        // Nor may a correction dip under the floor.
        let lowest = shown.map_or(path.bounds.floor, |shown| shown.position.y.min(path.bounds.floor));
        local.position.y = local.position.y.max(lowest);
        if self.segment.freedom == Freedom::Look {
            level_view(&mut local, path, context);
        }
        (self.time, self.world) = (time, local.in_world(parent, self.segment.freedom));
        if let Some(optional) = &mut self.optional {
            optional.local = local;
            let travelled = shown.map(|last| (local.position - last.position).as_vec3());
            self.world =
                optional.handover.advance(self.world, elapsed, travelled, || self.segment.path.at(time).velocity);
            optional.extras.advance(path, time, elapsed, rules);
            if !context.level.is_empty() && self.world.is_finite() {
                let (outline, obstacles, settings) = (&*rules.outline, &context.level, &rules.settings);
                let truths = || {
                    let in_world = |local: Placement| local.in_world(parent, self.segment.freedom);
                    // Nothing is ever inside obstacles that were given for its own kind.
                    obstacles.own.is_none().then(|| context.known_poses(path).map(in_world))
                };
                let clearance = Clearance {
                    outline,
                    obstacles,
                    slides: settings.slides,
                    tolerance: settings.tolerance,
                    lead_s: rules.lead_s(),
                };
                self.world = clearance.advance(&mut optional.blocked, (last, elapsed), self.world, &truths);
            }
        }
    }
}

/// The path from one update to the next.
#[derive(Debug)]
pub(super) struct PathSegment {
    /// Of the first update.
    pub meta: UpdateMeta,
    pub path: Path,
    /// Whether the path follows the predictor's curve for this viewer alone.
    pub is_refined: bool,
    is_at_rest: bool,
    /// The greater of the two updates'.
    freedom: Freedom,
}

impl PathSegment {
    /// The segment that starts at update `index`. It brings `optional` up to that update too.
    ///
    /// `reached` is the end of the segment before, which it must join.
    fn new(
        curves: &TimelineCurves<'_>,
        index: usize,
        context: &mut DrawContext<'_>,
        optional: Option<&mut OptionalState>,
        reached: Option<&(Time, Placement)>,
    ) -> Self {
        let mut current = curves.predicted(index, context.batch);
        if let Some((_, pose)) = reached.filter(|reached| reached.0 == current.curve.start()) {
            current.curve.start_from(pose);
        }
        let mut later = (index + 1..=curves.timeline.newest()).map(|later| curves.predicted(later, context.batch));
        let mut next = later.next();
        if let Some(next) = next.as_mut().filter(|next| next.curve.is_inferred())
            && let Some(after) = later.next().filter(|after| next.update.leads_to(&after.update))
        {
            let has_bulge = [next.update.bulge, after.update.bulge] != [Bulge::default(); 2];
            next.curve.revise(&after.curve, has_bulge);
        }
        let crossing = next.zip(context.crossing).map(|(next, curve)| Predicted { curve, ..next });
        let next = next.as_ref().filter(|next| current.update.leads_to(&next.update)).or(crossing.as_ref());
        let mut own = None;
        if let Some(optional) = optional {
            let is_apart =
                |before: &usize| curves.timeline.time_ms(*before) <= Some(current.update.time_ms - SHORTEST_GAP_MS);
            let previous = (0..index).rev().take_while(|_| curves.rules.looks_back).find(is_apart);
            let previous = previous.map(|before| curves.predicted(before, context.batch));
            let previous = previous.filter(|previous| previous.update.leads_to(&current.update));
            optional.previous = previous.map(|previous| (previous.curve.start(), previous.curve.origin()));
            optional.extras.ends =
                [&current, next.unwrap_or(&current)].map(|end| end.update.extras(&curves.rules.codec));
            own = refined(curves.timeline, index, &current, &mut optional.predictor_memory, context);
        }
        let coarsest = |channel: usize| {
            let level = |predicted: &Predicted| predicted.update.identity.levels[channel];
            quantiser::tolerance(level(&current).max(level(next.unwrap_or(&current))))
        };
        let tolerances = [0, 1].map(|channel| coarsest(channel).max(curves.rules.tolerances()[channel]));
        Self {
            meta: UpdateMeta::from(&current.update.identity),
            path: Path::joining(
                own.unwrap_or(current.curve),
                next.map(|next| &next.curve),
                tolerances,
                crossing.is_some(),
            ),
            is_refined: own.is_some(),
            is_at_rest: matches!(current.update.choice.curve, CurveKind::Rest | CurveKind::Sample(Sample::Stopped)),
            freedom: current.update.identity.freedom.max(next.unwrap_or(&current).update.identity.freedom),
        }
    }
}

pub(super) fn source(timeline: &Timeline, index: usize) -> [i64; 2] {
    [index, timeline.newest().min(index + 1)].map(|index| timeline.time_ms(index).unwrap_or(0))
}

/// The predictor's own curve for `current`, which is update `index`, if it has one that is for this viewer alone.
fn refined(
    timeline: &Timeline,
    index: usize,
    current: &Predicted,
    memory: &mut predict::Memory,
    context: &mut DrawContext<'_>,
) -> Option<Curve> {
    let rules = context.rules;
    let is_own = matches!(current.update.choice.curve, CurveKind::Own(_));
    let predictor = rules.prediction.own().filter(|predictor| is_own && predictor.refines())?;
    let latest = (0..=index).rev().take(3).map(|index| timeline.update(index));
    let (mut motions, mut first) = ([Motion::default(); 3], 3);
    for earlier in latest.take_while(|earlier| earlier.leads_to(&current.update)) {
        first -= 1;
        motions[first] = earlier.motion(&rules.codec);
    }
    let viewpoint = context.viewpoint.map(Into::into);
    predictor.refine(
        &Held { motions: &motions[first..], curve: &current.curve, viewpoint, time: context.time },
        memory,
        &mut context.batch.workspace,
    )
}
