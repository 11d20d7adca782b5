//! Says what looks wrong in a log's motion, and which flag may put it right.

use serde::Serialize;

use super::motion::{Agreement, Anomalies, MotionStats};
use super::round;
use crate::log::error::{count, quote};

/// The checks of units and axes report nothing with fewer steps than this.
const MIN_STEPS: u64 = 20;

/// Something that looks wrong.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The check that found it.
    pub check: Check,
    /// What was seen, and what to try.
    pub message: String,
}

/// A check of a log's motion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Check {
    /// Speeds are implausible in metres a second.
    Unit,
    /// Things move up and down more than along a level axis.
    UpAxis,
    /// Things face away from where they go, or are upside down.
    Orientation,
    /// Velocities disagree with positions.
    Velocity,
    /// Angular velocities disagree with orientations.
    AngularVelocity,
    /// Positions are rounded coarsely.
    Precision,
    /// Positions repeat while things move.
    Stalls,
    /// An entity's rows stop for a while.
    Gaps,
    /// An entity jumps.
    Teleports,
    /// An entity goes back and forth from row to row, as when several things were read as one.
    Merged,
}

pub(crate) fn find(motion: &mut MotionStats) -> Vec<Finding> {
    motion.finish();
    // Every other check would only describe the leaps from one thing to the next.
    if let Some(message) = merged(motion) {
        return vec![Finding { check: Check::Merged, message }];
    }
    let has_points = motion.has_points;
    // Hands and heads can move in any direction, whichever way they face, so the checks of direction skip them.
    let whole_bodies = !has_points;
    let spin_hint = "if they are in degrees, divide them, as in --columns angular_velocity=NAME/57.2958";
    [
        (Check::Unit, unit(motion, has_points)),
        (Check::UpAxis, up_axis(motion).filter(|_| whole_bodies)),
        (Check::Orientation, orientation(motion).filter(|_| whole_bodies)),
        (Check::Velocity, disagreement(&motion.velocity, "velocities", "positions", "check --time-unit and --rate")),
        (
            Check::AngularVelocity,
            disagreement(&motion.angular_velocity, "angular velocities", "orientations", spin_hint),
        ),
        (Check::Precision, precision(motion)),
        (Check::Stalls, stalls(motion)),
        (Check::Gaps, anomalies(&motion.gaps, "gap", "longest", "s")),
        (Check::Teleports, anomalies(&motion.teleports, "teleport", "furthest", "m")),
    ]
    .into_iter()
    .filter_map(|(check, message)| Some(Finding { check, message: message? }))
    .collect()
}

fn merged(motion: &MotionStats) -> Option<String> {
    let percent = 100 * motion.returns / motion.speeds.count.max(1);
    (motion.returns >= MIN_STEPS && percent >= 50).then(|| {
        format!(
            "{percent}% of moves go back to where an earlier row was, so several things were probably read as one; \
             pass --columns entity=.. or point=.. with the column that tells them apart"
        )
    })
}

fn unit(motion: &MotionStats, has_points: bool) -> Option<String> {
    let fast = motion.speeds.quantile(0.9).filter(|_| motion.speeds.count >= MIN_STEPS)?;
    // In m/s. No hand is this fast, even on a moving avatar, and no racing car is.
    let most = if has_points { 30.0 } else { 130.0 };
    match round(fast) {
        speed if fast > most => Some(format!(
            "a tenth of all movement is faster than {speed} m/s; if positions are not in metres, pass --unit cm, mm or the like"
        )),
        speed if fast < 0.005 => {
            Some(format!("hardly anything moves faster than {speed} m/s; check --unit and --time-unit"))
        }
        _ => None,
    }
}

fn up_axis(motion: &MotionStats) -> Option<String> {
    let [x, y, z] = motion.travel;
    let (level, name) = if z <= x { (z, "z") } else { (x, "x") };
    (x + y + z >= MIN_STEPS as f64 && y > 0.15 * (x + y + z) && level < y / 5.0).then(|| {
        format!(
            "things move up and down, but hardly along the trace's {name}; unless the game is seen from the side, \
             the up axis is wrong: check --axes (z-up and unreal have Z up)"
        )
    })
}

fn orientation(motion: &MotionStats) -> Option<String> {
    let hint = "check --axes, --angle-unit and --quaternion-order";
    let [right, up, back] = motion.heading.get().map(|mean| if motion.heading.count >= MIN_STEPS { mean } else { 0.0 });
    match () {
        _ if motion.up.count >= MIN_STEPS && motion.up.get()[1] < -0.5 => {
            Some(format!("things are mostly upside down; {hint}"))
        }
        _ if back > 0.6 => Some("things mostly move backwards; check --axes (unity has forward +Z)".to_owned()),
        _ if right.abs().max(up.abs()) > 0.6 => Some(format!("things mostly move sideways to where they face; {hint}")),
        _ => None,
    }
}

fn disagreement(agreement: &Agreement, rates: &str, values: &str, size_hint: &str) -> Option<String> {
    let steps = agreement.ratios.count;
    let ratio = agreement.ratios.quantile(0.5).filter(|_| steps >= MIN_STEPS)?;
    let [in_world, in_body] = [agreement.in_world, agreement.in_body].map(|agreeing| 100 * agreeing / steps);
    if in_body > in_world + 15 && in_body > 60 {
        Some(format!(
            "{rates} follow the {values} in {in_world}% of steps, but in {in_body}% if they are in the body's frame; \
             change --velocity-frame"
        ))
    } else if !(0.75..1.33).contains(&ratio) {
        Some(format!("{rates} are {} times what the {values} show; {size_hint}", round(ratio)))
    } else {
        (in_world < 60).then(|| {
            format!(
                "{rates} follow the {values} in only {in_world}% of steps; check their columns and --velocity-frame"
            )
        })
    }
}

fn precision(motion: &MotionStats) -> Option<String> {
    (!motion.finer_than_10_cm && motion.speeds.count >= MIN_STEPS)
        .then(|| "positions are rounded to 10 cm or more, which hides small errors; log more decimals".to_owned())
}

fn stalls(motion: &MotionStats) -> Option<String> {
    let percent = 100 * motion.stalls / motion.speeds.count.max(1);
    (motion.stalls >= MIN_STEPS && percent >= 15).then(|| {
        format!("{percent}% of moves follow one row that stood still, as when a log runs faster than the physics; log once a physics step")
    })
}

fn anomalies(anomalies: &Anomalies, noun: &str, superlative: &str, unit: &str) -> Option<String> {
    let worst = anomalies.worst.as_ref()?;
    let (all, size, entity) = (count(anomalies.count, noun), round(worst.size), quote(&worst.entity));
    Some(format!("{all}; the {superlative} is {size} {unit}, of entity {entity} after {} s", worst.time_s))
}
