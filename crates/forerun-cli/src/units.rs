//! Parsers for values with units, as in `#[arg(value_parser = units::duration, default_value = "300ms")]`.
//!
//! A bare number other than zero is refused, since `--latency 50` could be seconds or milliseconds.

use std::f64::consts::PI;
use std::time::Duration;

use forerun::Delay;

/// A kind of value and the units that it comes in.
struct Quantity {
    /// Each spelling, and its size in the base unit.
    units: &'static [(&'static str, f64)],
    example: &'static str,
    /// The largest value in the base unit, and as a user would write it.
    max: (f64, &'static str),
}

/// `300ms`, `1.5s`, `2min`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let units = &[("us", 1e-6), ("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0)];
    let seconds = Quantity { units, example: "300ms", max: (3.6e6, "1000h") }.parse(text)?;
    Ok(Duration::from_micros((seconds * 1e6).round() as u64))
}

/// A duration, or `auto`.
pub fn delay(text: &str) -> Result<Delay, String> {
    if text.eq_ignore_ascii_case("auto") { Ok(Delay::Automatic) } else { duration(text).map(Delay::Fixed) }
}

/// `10cm`, in metres.
pub fn length(text: &str) -> Result<f64, String> {
    let units = &[("mm", 1e-3), ("cm", 1e-2), ("m", 1.0), ("km", 1e3)];
    Quantity { units, example: "10cm", max: (1e6, "1000km") }.parse(text)
}

/// `10deg` or `0.2rad`, in radians.
pub fn angle(text: &str) -> Result<f64, String> {
    let units = &[("deg", PI / 180.0), ("°", PI / 180.0), ("rad", 1.0)];
    Quantity { units, example: "10deg", max: (2.0 * PI, "360deg") }.parse(text)
}

/// `5%`, as a share from 0 to 1.
pub fn share(text: &str) -> Result<f64, String> {
    Quantity { units: &[("%", 0.01)], example: "5%", max: (1.0, "100%") }.parse(text)
}

/// `30Hz` or `30`, in hertz. It is above zero.
pub fn rate(text: &str) -> Result<f64, String> {
    let units = &[("Hz", 1.0), ("kHz", 1e3), ("fps", 1.0), ("", 1.0)];
    let hertz = Quantity { units, example: "30Hz", max: (1e5, "100kHz") }.parse(text)?;
    if hertz < 1e-3 { Err("the least allowed is 0.001Hz".into()) } else { Ok(hertz) }
}

/// A factor on the time spent training.
pub fn effort(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|effort| (0.01..=100.0).contains(effort)).ok_or("expected a number from 0.01 to 100")
}

impl Quantity {
    fn parse(&self, text: &str) -> Result<f64, String> {
        let Self { units, example, max } = self;
        let text = text.trim();
        let (number, unit) = text.split_at(text.trim_end_matches(|c: char| !c.is_ascii_digit() && c != '.').len());
        let Some(number) = number.parse::<f64>().ok().filter(|number| number.is_finite()) else {
            let hint = if text.contains(',') { ", with a point for decimals" } else { "" };
            return Err(format!("expected a number and a unit, such as {example}{hint}"));
        };
        let unit = unit.trim();
        let known = units.iter().map(|&(name, _)| name).filter(|name| !name.is_empty()).collect::<Vec<_>>().join(", ");
        let value = match units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)) {
            Some((_, size)) => number * size,
            None if unit.is_empty() && number == 0.0 => 0.0,
            None if unit.is_empty() => return Err(format!("it needs a unit ({known}), as in {example}")),
            None => return Err(format!("{unit:?} is not one of its units ({known})")),
        };
        match value {
            _ if value < 0.0 => Err("it cannot be negative".into()),
            _ if value > max.0 => Err(format!("the most allowed is {}", max.1)),
            _ => Ok(value.abs()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_out_in_base_units() {
        assert_eq!(duration("300ms"), Ok(Duration::from_millis(300)));
        assert_eq!(duration("1.5 min"), Ok(Duration::from_secs(90)));
        assert_eq!(duration("0"), Ok(Duration::ZERO));
        assert_eq!(length("10cm"), Ok(0.1));
        assert_eq!(angle("180deg"), Ok(PI));
        assert_eq!(share("100%"), Ok(1.0));
        assert_eq!(rate("30hz"), rate("30"));
    }

    #[test]
    fn a_refusal_says_what_to_write() {
        for (error, expected) in [
            (duration("50").unwrap_err(), "needs a unit (us, ms, s, min, h), as in 300ms"),
            (duration("1e300s").unwrap_err(), "the most allowed is 1000h"),
            (length("10deg").unwrap_err(), "\"deg\" is not one of its units (mm, cm, m, km)"),
            (length("0,5m").unwrap_err(), "a point for decimals"),
            (length("-1m").unwrap_err(), "negative"),
            (angle("NaNdeg").unwrap_err(), "such as 10deg"),
            (share("101%").unwrap_err(), "100%"),
            (rate("0Hz").unwrap_err(), "the least allowed"),
        ] {
            assert!(error.contains(expected), "{error}");
        }
    }
}
