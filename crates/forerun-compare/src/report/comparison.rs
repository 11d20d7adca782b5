//! A comparison's part of the report, from the answer down to the evidence.

use serde::Serialize;

use super::charts::Plot;
use super::html::Html;
use crate::compare::code::Code;
use crate::compare::scenes::{Clip, FEATURED_FIRST};
use crate::compare::summary::{FREE_ACKNOWLEDGEMENTS_NOTE, NO_LOSSES, WIRE_BYTES_NOTE};
use crate::compare::units::{angle_text, figure, millis};
use crate::compare::{Comparison, Match, Setting, Trial};
use crate::{Cell, Table};

type Section = (&'static str, fn(&mut Html, &Comparison));

const SECTIONS: [Section; 8] = [
    ("Settings to use", settings),
    ("Where forerun loses", losses),
    ("Error against bytes", error_against_bytes),
    ("Error against horizon", error_against_horizon),
    ("Smoothness", smoothness),
    ("Where updates are spent", update_map),
    ("The worst moments, and the motion itself", player),
    ("How this was measured", method),
];

pub(super) fn write(about: &str, comparison: &Comparison) -> Html {
    let mut html = Html::default();
    html.within("section", "answer", |html| {
        html.classed("h2", "headline", &comparison.headline());
        html.text("p", &comparison.present_summary());
        html.classed("p", "note", &format!("{about} {}", comparison.method_notes()[2]));
        comparison.warnings.iter().for_each(|warning| html.classed("p", "warning", &format!("Warning: {warning}.")));
        cards(html, comparison);
    });
    for (title, fill) in SECTIONS {
        html.within("section", "", |html| {
            html.text("h2", title);
            fill(html, comparison);
        });
    }
    html
}

fn cards(html: &mut Html, comparison: &Comparison) {
    let (Match { peer, forerun, basis, .. }, unit) = (comparison.likely(), comparison.unit());
    let mut cards = vec![("card", peer.method.as_str(), *basis, peer)];
    cards.extend((peer.delay_s > 0.0).then_some(("card own", "forerun", "drawing equally late", forerun)));
    cards.push(("card lead", "forerun", "drawing the present (recommended)", &comparison.recommended));
    let bytes = |value: f64| if value.is_nan() { "no codec".to_owned() } else { format!("{} B/s", figure(value)) };
    let acknowledgements = |value: f64| if value.is_nan() { "counted as free".to_owned() } else { bytes(value) };
    let most = |of: fn(&Trial) -> f64| cards.iter().map(|card| of(card.3)).fold(0.0, f64::max);
    let most_bytes = most(|trial| trial.at_present.total_bytes_per_entity_s);
    let most_error = most(|trial| trial.at_present.error_mean.max(trial.at_own_delay.error_mean));

    html.within("div", "cards", |html| {
        for &(class, name, role, trial) in &cards {
            let (now, then) = (&trial.at_present, &trial.at_own_delay);
            let mut figures = vec![
                (
                    "Wire bytes, both ways",
                    bytes(now.total_bytes_per_entity_s),
                    now.total_bytes_per_entity_s / most_bytes,
                ),
                ("Sender's payload", bytes(now.bytes_per_entity_s), f64::NAN),
                ("Acknowledgements", acknowledgements(now.up_bytes_per_entity_s), f64::NAN),
                ("Error now", unit.error_text(now), now.error_mean / most_error),
                ("Error at its delay", unit.error_text(then), then.error_mean / most_error),
            ];
            figures
                .extend(comparison.input.has_orientation.then(|| ("Angle at its delay", angle_text(then), f64::NAN)));
            figures.extend([("Delay", millis(trial.delay_s), f64::NAN), ("Setting", trial.label.clone(), f64::NAN)]);
            html.within("div", class, |html| {
                html.text("h3", name);
                html.classed("p", "note", role);
                for (what, value, share) in &figures {
                    html.within("p", "figure", |html| {
                        html.text("span", what);
                        html.text("strong", value);
                        html.bar(*share);
                    });
                }
            });
        }
    });
    let entity = if comparison.input.has_points { "tracked point" } else { "entity" };
    let note = format!(
        "Bytes are for one {entity} and one viewer. Errors are means, with the 99th percentile beside each. Error now \
         is how far from the truth a player sees it. Error at its delay forgives the lag, and measures only the path."
    );
    html.classed("p", "note", &note);
}

fn settings(html: &mut Html, comparison: &Comparison) {
    let (ours, delayed, unit) = (&comparison.recommended, &comparison.likely().forerun, comparison.unit());
    let lead = format!(
        "“{}” at {} is the cheapest way to draw the present with a mean error near {}. Build the same config on both \
         ends. Where the code names no predictor, that one is the default.",
        ours.method,
        ours.label,
        unit.length(comparison.present.goal_m)
    );
    html.text("p", &lead);
    code(html, comparison, ours, Some(&comparison.code));
    if delayed.delay_s > 0.0 {
        let (delay, score) = (millis(delayed.delay_s), &delayed.at_own_delay);
        let (bytes, error) = (figure(score.total_bytes_per_entity_s), unit.text(score.error_mean));
        html.within("details", "", |html| {
            html.text("summary", &format!("To draw {delay} behind instead, for {bytes} B/s and {error} off the path"));
            code(html, comparison, delayed, None);
        });
    }
}

/// A setting in each language. `rust` replaces the code in Rust.
fn code(html: &mut Html, comparison: &Comparison, trial: &Trial, rust: Option<&str>) {
    let Setting::Forerun(setting) = &trial.setting else { return };
    let mut languages = Code::new(setting, &comparison.declared).in_each_language();
    rust.into_iter().for_each(|rust| rust.clone_into(&mut languages[0].1));
    html.within("div", "code", |html| {
        html.text("pre", &languages[0].1);
        html.data(&languages);
    });
}

/// The first table, and the second behind a fold.
fn brief_and_whole(html: &mut Html, brief: &Table, whole: &Table) {
    html.table(brief);
    html.within("details", "", |html| {
        html.text("summary", "All methods");
        html.table(whole);
    });
}

fn losses(html: &mut Html, comparison: &Comparison) {
    if comparison.losses.is_empty() { html.text("p", NO_LOSSES) } else { html.list("", &comparison.losses) }
}

fn error_against_bytes(html: &mut Html, comparison: &Comparison) {
    html.text(
        "p",
        "Each line is one method, swept over its settings: lower and further left is better. Solid lines are forerun \
         with different predictors, and dashed lines are other netcode.",
    );
    for view in [&comparison.present, &comparison.delayed] {
        Plot::error_against_bytes(comparison, view).write(html);
        brief_and_whole(html, &comparison.brief_table(view), &comparison.best_table(view));
    }
    brief_and_whole(html, &comparison.brief_match_table(), &comparison.match_table());
    comparison.value_table().iter().for_each(|table| html.table(table));
}

fn error_against_horizon(html: &mut Html, comparison: &Comparison) {
    let lead = match comparison.input.has_points {
        true => {
            "A server that simulates with a player's hands has to forecast them a round trip ahead. Each \
                 forecaster has its best setting at each horizon, and there is no link here. Lower is better."
        }
        false => {
            "Prediction alone, with no link and no codec. A predictor that stays right for longer needs fewer \
                  updates. Lower is better."
        }
    };
    html.text("p", lead);
    Plot::error_against_horizon(comparison).write(html);
    comparison.forecast_table().iter().for_each(|table| html.table(table));
}

fn smoothness(html: &mut Html, comparison: &Comparison) {
    html.text(
        "p",
        "A kink is the change in an entity's step from one frame to the next, at 60 frames a second: it is what a \
         correction or a stall looks like. Lower is smoother. A blender is what hides corrections.",
    );
    Plot::kinks(comparison).write(html);
    if !comparison.blenders.is_empty() {
        html.table(&comparison.blender_table());
    }
}

fn update_map(html: &mut Html, comparison: &Comparison) {
    let map = &comparison.scenes.map;
    html.text(
        "p",
        "The recommended setting sends an update only when its prediction fails, so the hot cells are where motion \
         is busy or hard to predict.",
    );
    html.within("figure", "map", |html| {
        html.text(
            "figcaption",
            &format!("Updates in each {} cell, seen {}", comparison.unit().length(map.cell_m), map.view),
        );
        html.data(map);
    });
}

#[derive(Serialize)]
struct Player<'a> {
    /// The name of the truth and of each method, and a line about it.
    methods: Vec<[String; 2]>,
    /// How many of them are on screen at once.
    screens: usize,
    clips: &'a [Clip],
    unit: &'static str,
    per_metre: f64,
    /// Whether to open on one entity, and not on all of them.
    follows: bool,
    /// The fewest metres to show across when following.
    width_m: f64,
}

fn player(html: &mut Html, comparison: &Comparison) {
    let (scenes, unit) = (&comparison.scenes, comparison.unit());
    let headings = ["entity", "trace", "time (s)", &unit.heading("error"), "packets lost just before"];
    let mut table = Table::new("The recommended setting's largest errors against the present", &headings);
    table.rows.extend(scenes.moments.iter().map(|moment| {
        let time = Cell::Text(format!("{:.2}", moment.miss.time.as_secs()));
        let (entity, trace) = (moment.entity.as_str().into(), moment.trace.as_str().into());
        vec![entity, trace, time, unit.cell(moment.miss.distance), moment.packets_lost.into()]
    }));
    let screen = |trial: &Trial| {
        let bytes = trial.at_present.total_bytes_per_entity_s;
        let cost = if bytes.is_nan() { String::new() } else { format!("{} B/s, ", figure(bytes)) };
        [trial.method.clone(), format!("{cost}{} behind", millis(trial.delay_s))]
    };
    let truth = ["Truth".to_owned(), "where things are now".to_owned()];
    let errors = scenes.featured.iter().take(FEATURED_FIRST).map(|trial| trial.at_present.error_mean);
    let player = Player {
        screens: 1 + FEATURED_FIRST,
        methods: std::iter::once(truth).chain(scenes.featured.iter().map(screen)).collect(),
        clips: &scenes.clips,
        unit: unit.name,
        per_metre: unit.per_metre,
        follows: !comparison.input.has_points,
        width_m: 7.0 * errors.fold(3.0 * comparison.present.goal_m, f64::max),
    };
    html.within("div", "player", |html| {
        html.table(&table);
        html.data(&player);
    });
    let note = format!(
        "Seen {}. Outlines are the truth, solid shapes are what each method draws, and the line between is the error.",
        scenes.map.view
    );
    html.classed("p", "note", &note);
}

fn method(html: &mut Html, comparison: &Comparison) {
    let mut notes = comparison.method_notes();
    notes.extend([
        "The models' sizes are worked out from their sources, and they pay nothing for spawns or for their transports' \
         own headers. The snapshot netcode is really encoded and decoded. Every peer has perfect clocks."
            .to_owned(),
        WIRE_BYTES_NOTE.to_owned(),
        FREE_ACKNOWLEDGEMENTS_NOTE.to_owned(),
        "The line charts of error use the swept part; the kinks and the map use the largest scored piece.".to_owned(),
    ]);
    html.list("", &notes);
}
