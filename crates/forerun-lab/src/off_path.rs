//! How far a drawn position is from anywhere that the entity really was. Being early or late does not count.

use forerun::Time;
use forerun_trace::Row;
use glam::DVec3;

/// The true path is taken from this many steps of this many microseconds on either side of a frame: half a second.
const STEPS: i64 = 20;
const STEP_US: i64 = 25_000;
/// A frame that is off by more metres than this is astray, or sunk.
pub(crate) const NOTICED_M: f32 = 0.1;

/// The metres from `shown` to the path of `rows` around `time`, and below that path's lowest point.
pub(crate) fn off_path(rows: &[Row], time: Time, shown: DVec3) -> (f32, f32) {
    let start_us = time.as_micros() - STEPS * STEP_US;
    let mut later = rows.partition_point(|row| row.time.as_micros() <= start_us).clamp(1, rows.len() - 1);
    let mut truth = |step: i64| {
        let time = Time::from_micros(start_us + step * STEP_US);
        while later + 1 < rows.len() && rows[later].time <= time {
            later += 1;
        }
        let (before, after) = (&rows[later - 1], &rows[later]);
        let along = (time.secs_since(before.time) / after.time.secs_since(before.time).max(1e-9)).clamp(0.0, 1.0);
        DVec3::from(before.state.position).lerp(after.state.position.into(), along) - shown
    };
    let mut from = truth(0);
    let (mut nearest, mut lowest) = (f64::INFINITY, from.y);
    for step in 1..=2 * STEPS {
        let to = truth(step);
        let along = (-from.dot(to - from) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0);
        (nearest, lowest, from) = (nearest.min(from.lerp(to, along).length_squared()), lowest.min(to.y), to);
    }
    (nearest.sqrt() as f32, lowest.max(0.0) as f32)
}

#[cfg(test)]
mod tests {
    use forerun::State;

    use super::*;

    #[test]
    fn only_a_place_where_it_never_was_is_off_the_path() {
        let row = |n: i64| Row { time: Time::from_millis(100 * n), state: State::at([n.min(20) as f64, 1.0, 0.0]) };
        let rows: Vec<Row> = (0..40).map(row).collect();
        let off = |seconds: f64, shown: [f64; 3]| off_path(&rows, Time::from_secs(seconds), shown.into());
        assert_eq!(off(1.0, [6.0, 1.0, 0.0]), (0.0, 0.0), "late");
        assert_eq!(off(1.0, [4.0, 1.0, 0.0]), (1.0, 0.0), "too late");
        assert_eq!(off(2.1, [20.5, 1.0, 0.0]), (0.5, 0.0), "past its stop");
        assert_eq!(off(1.0, [10.0, 0.75, 0.0]), (0.25, 0.25), "under its floor");
        assert_eq!(off(1.0, [10.0, 1.25, 0.0]), (0.25, 0.0), "over its floor");
    }
}
