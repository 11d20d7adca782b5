//! Writes HTML. All text and data pass through here, so a name from a log stays text.

use serde::Serialize;

use crate::Table;

#[derive(Default)]
pub(super) struct Html(String);

pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

impl Html {
    /// An element that holds only text.
    pub fn text(&mut self, tag: &'static str, text: &str) {
        self.classed(tag, "", text);
    }

    pub fn classed(&mut self, tag: &'static str, class: &'static str, text: &str) {
        self.within(tag, class, |html| html.0 += &escape(text));
    }

    pub fn within(&mut self, tag: &'static str, class: &'static str, fill: impl FnOnce(&mut Self)) {
        self.0 += &if class.is_empty() { format!("<{tag}>") } else { format!("<{tag} class=\"{class}\">") };
        fill(self);
        self.0 += &format!("</{tag}>\n");
    }

    pub fn list(&mut self, class: &'static str, items: &[String]) {
        self.within("ul", class, |html| items.iter().for_each(|item| html.text("li", item)));
    }

    /// A bar that is `share` of the full width.
    pub fn bar(&mut self, share: f64) {
        if share.is_finite() {
            self.0 += &format!("<span class=\"bar\" style=\"width:{:.1}%\"></span>", 100.0 * share);
        }
    }

    /// Data for the script that draws the enclosing element.
    pub fn data(&mut self, data: &impl Serialize) {
        let json = serde_json::to_string(data).expect("the report's data has only strings for keys");
        // A `<` could end the script element. In JSON it occurs only inside strings, where it can be escaped.
        self.0 += &format!("<script type=\"application/json\">{}</script>", json.replace('<', "\\u003c"));
    }

    pub fn table(&mut self, table: &Table) {
        let class = |column: usize| if table.is_text_column(column) { "" } else { "number" };
        self.within("figure", "table", |html| {
            html.text("figcaption", &table.title);
            html.within("div", "scroll", |html| {
                html.within("table", "", |html| {
                    html.within("thead", "", |html| html.row("th", table.headings.iter(), class));
                    html.within("tbody", "", |html| {
                        table.rows.iter().for_each(|row| html.row("td", row.iter(), class))
                    });
                });
            });
            table.notes.iter().for_each(|note| html.classed("p", "note", note));
        });
    }

    fn row(
        &mut self,
        tag: &'static str,
        cells: impl Iterator<Item = impl ToString>,
        class: impl Fn(usize) -> &'static str,
    ) {
        self.within("tr", "", |html| {
            cells.enumerate().for_each(|(column, cell)| html.classed(tag, class(column), &cell.to_string()));
        });
    }

    pub fn finish(self) -> String {
        self.0
    }
}
