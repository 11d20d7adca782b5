//! The names of units, as headings and flags spell them.

use crate::log::options::{AngleUnit, TimeUnit};

/// Metres in the unit of length with this name, such as `cm`, `ft` or `yards`.
#[doc(hidden)]
pub fn metres_in(unit: &str) -> Option<f64> {
    Some(match unit.to_lowercase().replace("meter", "metre").as_str() {
        "mm" | "millimetre" | "millimetres" => 0.001,
        "cm" | "centimetre" | "centimetres" => 0.01,
        "m" | "metre" | "metres" => 1.0,
        "km" | "kilometre" | "kilometres" => 1000.0,
        "in" | "inch" | "inches" => 0.0254,
        "ft" | "foot" | "feet" => 0.3048,
        "yd" | "yard" | "yards" => 0.9144,
        _ => return None,
    })
}

/// Metres a second in a unit of speed.
pub(super) fn speed(unit: &str) -> Option<f64> {
    match unit {
        "km/h" | "kmh" | "kph" => Some(1.0 / 3.6),
        "mph" => Some(0.44704),
        "mps" => Some(1.0),
        _ => metres_in(unit.trim_end_matches("/s")),
    }
}

/// Also for angular velocities.
pub(super) fn angle(unit: &str) -> Option<AngleUnit> {
    match unit.trim_end_matches("/s") {
        "rad" | "radian" | "radians" => Some(AngleUnit::Radians),
        "deg" | "degree" | "degrees" | "°" => Some(AngleUnit::Degrees),
        _ => None,
    }
}

pub(super) fn time(unit: &str) -> Option<TimeUnit> {
    Some(match unit {
        "s" | "sec" | "secs" | "second" | "seconds" => TimeUnit::Seconds,
        "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => TimeUnit::Milliseconds,
        "us" | "µs" | "μs" | "usec" | "micros" | "microsecond" | "microseconds" => TimeUnit::Microseconds,
        "ns" | "nsec" | "nanos" | "nanosecond" | "nanoseconds" => TimeUnit::Nanoseconds,
        _ => return None,
    })
}

/// A unit in lower case, with `m s^-1` as `m/s` and `m s^-2` as `m/s²`.
pub(super) fn in_short(unit: &str) -> String {
    unit.to_lowercase().replace(" s^-1", "/s").replace(" s^-2", "/s²").replace("/s^2", "/s²")
}

pub(in crate::log) fn is_unit(text: &str) -> bool {
    let text = in_short(text).replace("/s²", "/s");
    speed(&text).is_some() || angle(&text).is_some() || time(&text).is_some()
}
