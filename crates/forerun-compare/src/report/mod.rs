//! The report: one HTML file that needs no network.
//!
//! Text and tables are written here. Charts, the map and the player are drawn by the scripts in `web/`, from JSON that
//! is embedded beside each.

mod charts;
mod comparison;
mod html;

use self::charts::Plot;
use self::html::{Html, escape};
use crate::Study;
use crate::compare::Comparison;

const STYLE: &str = concat!(include_str!("../../web/vendor/uPlot.min.css"), include_str!("../../web/style.css"));
const SCRIPT: &str = concat!(
    "/*!\n",
    include_str!("../../web/vendor/uPlot.LICENSE"),
    "*/\n",
    include_str!("../../web/vendor/uPlot.iife.min.js"),
    include_str!("../../web/page/common.js"),
    include_str!("../../web/page/chart.js"),
    include_str!("../../web/page/code.js"),
    include_str!("../../web/page/map.js"),
    include_str!("../../web/page/player.js"),
    include_str!("../../web/page/main.js"),
);
/// The Content Security Policy. It stops the page from loading or sending anything.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

/// A page of one or more parts, which are tabs if there are several.
///
/// A comparison adds at most 1.5 MB, whatever its input.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report {
    title: String,
    /// Each one's name and HTML.
    parts: Vec<(String, String)>,
}

impl Report {
    /// An empty report.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), parts: Vec::new() }
    }

    /// Adds a comparison. `about` says where the motion came from.
    pub fn comparison(mut self, name: &str, about: &str, comparison: &Comparison) -> Self {
        self.parts.push((name.to_owned(), comparison::write(about, comparison).finish()));
        self
    }

    /// Adds a study's charts and tables.
    pub fn study(mut self, study: &Study) -> Self {
        let mut html = Html::default();
        html.text("h2", &study.title);
        study.notes.iter().for_each(|note| html.text("p", note));
        html.within("div", "charts", |html| study.charts.iter().for_each(|chart| Plot::from(chart).write(html)));
        study.tables.iter().for_each(|table| html.table(table));
        self.parts.push((study.title.clone(), html.finish()));
        self
    }

    /// The whole file.
    pub fn to_html(&self) -> String {
        let title = escape(&self.title);
        let article =
            |(name, html): &(String, String)| format!("<article data-name=\"{}\">\n{html}</article>\n", escape(name));
        let articles: String = self.parts.iter().map(article).collect();
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <meta http-equiv=\"Content-Security-Policy\" content=\"{CONTENT_SECURITY_POLICY}\">\n\
             <link rel=\"icon\" href=\"data:,\">\n<title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n\
             <header><h1>{title}</h1><nav></nav></header>\n\
             <noscript><p>The charts and the player need JavaScript.</p></noscript>\n\
             <main>\n{articles}</main>\n<script>\n{SCRIPT}</script>\n</body>\n</html>\n"
        )
    }
}
