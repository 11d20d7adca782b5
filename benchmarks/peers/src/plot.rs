//! Charts of error against bytes, as SVG.
//!
//! They are written by hand because `plotters` changes a feature of `num-traits`, and so builds the physics engine twice.

use crate::figures::Figures;

/// A panel's size, and the edges of its chart within it, in pixels.
const PANEL: [f64; 2] = [420.0, 370.0];
const X_PIXELS: [f64; 2] = [56.0, 404.0];
const Y_PIXELS: [f64; 2] = [322.0, 92.0];
/// Okabe and Ito's colours, which most colour-blind readers can tell apart. forerun's comes first.
const COLOURS: [&str; 4] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7"];

/// Methods that draw at one delay.
pub struct Panel {
    pub title: String,
    pub curves: Vec<(String, Vec<Figures>)>,
}

/// A logarithmic axis.
struct Axis {
    values: [f64; 2],
    pixels: [f64; 2],
}

impl Axis {
    fn around(values: impl Iterator<Item = f64>, pixels: [f64; 2]) -> Self {
        let widen = |[least, most]: [f64; 2], value: f64| [least.min(value / 1.25), most.max(value * 1.25)];
        Self { values: values.map(|value| value.max(0.01)).fold([f64::INFINITY, 0.0], widen), pixels }
    }

    fn place(&self, value: f64) -> f64 {
        let ([least, most], [from, to]) = (self.values, self.pixels);
        (from + (to - from) * (value.max(least) / least).ln() / (most / least).ln()).round()
    }

    fn marks(&self) -> impl Iterator<Item = f64> {
        let hundredths = (0..8).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u32.pow(power)));
        hundredths.map(|mark| f64::from(mark) / 100.0).filter(|mark| (self.values[0]..self.values[1]).contains(mark))
    }
}

pub fn svg(panels: &[Panel]) -> String {
    let (width, height) = (PANEL[0] * panels.len() as f64, PANEL[1]);
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}""#
        ),
        r#"font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>"#.to_owned(),
    ];
    for (index, panel) in panels.iter().enumerate() {
        parts.push(format!(r#"<g transform="translate({})">"#, PANEL[0] * index as f64));
        draw(panel, &mut parts);
        parts.push("</g>".to_owned());
    }
    parts.join("\n") + "\n</svg>\n"
}

fn draw(panel: &Panel, parts: &mut Vec<String>) {
    let runs = || panel.curves.iter().flat_map(|curve| &curve.1);
    let bytes = Axis::around(runs().map(|run| run.wire_bytes), X_PIXELS);
    let error = Axis::around(runs().map(|run| run.error_cm), Y_PIXELS);
    let ([left, right], [bottom, top]) = (X_PIXELS, Y_PIXELS);
    let text = |x: f64, y: f64, style: &str, words: &str| format!(r#"<text x="{x}" y="{y}" {style}>{words}</text>"#);
    let rule = |path: String| format!(r#"<path d="{path}" stroke="gainsboro"/>"#);
    let centred = r#"text-anchor="middle""#;

    parts.push(text(left, 24.0, r#"font-size="15" font-weight="bold""#, &panel.title));
    parts.push(text((left + right) / 2.0, bottom + 38.0, centred, "wire bytes per entity-second"));
    parts.push(text(-(top + bottom) / 2.0, 16.0, &format!(r#"{centred} transform="rotate(-90)""#), "mean error, cm"));
    for mark in bytes.marks() {
        let x = bytes.place(mark);
        parts.extend([rule(format!("M{x} {top}V{bottom}")), text(x, bottom + 18.0, centred, &mark.to_string())]);
    }
    for mark in error.marks() {
        let y = error.place(mark);
        parts.push(rule(format!("M{left} {y}H{right}")));
        parts.push(text(left - 6.0, y + 4.0, r#"text-anchor="end""#, &mark.to_string()));
    }
    for (index, ((name, runs), colour)) in panel.curves.iter().zip(COLOURS).enumerate() {
        let points = || runs.iter().map(|run| (bytes.place(run.wire_bytes), error.place(run.error_cm)));
        let line: Vec<String> = points().map(|(x, y)| format!("{x},{y}")).collect();
        parts
            .push(format!(r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#, line.join(" ")));
        let key = (left + 4.0, 42.0 + 17.0 * index as f64);
        parts.extend(
            points().chain([key]).map(|(x, y)| format!(r#"<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>"#)),
        );
        parts.push(text(key.0 + 10.0, key.1 + 4.0, "", name));
    }
}

#[test]
fn an_axis_gives_equal_room_to_equal_ratios() {
    let axis = Axis::around([1.0, 100.0].into_iter(), [0.0, 200.0]);
    assert_eq!(axis.place(10.0), 100.0);
    assert_eq!(axis.marks().collect::<Vec<_>>(), [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0]);
}
