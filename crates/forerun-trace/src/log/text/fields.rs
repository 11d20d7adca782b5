//! The values that a row holds: each cell, or each component of a vector in a cell.

use super::number;
use super::record::Record;
use super::vector::Vector;
use crate::log::meaning::is_name_heading;
use crate::log::options::QuaternionOrder;

#[derive(Clone, Debug)]
pub(in crate::log) struct Field {
    /// The heading, the key or the column's number, then any component: `Position.x`.
    pub name: String,
    /// The same without the component.
    pub cell_name: String,
    pub cell: usize,
    /// Its index in the cell's vector, and the vector's length.
    pub component: Option<(usize, usize)>,
    /// True for a component of a quaternion if neither the log nor an option says whether `w` is first or last.
    pub order_unknown: bool,
}

impl Field {
    /// Its text in `record`. A cell that is not the expected vector is given whole, so that it fails as a number.
    #[inline]
    pub fn text<'r>(&self, record: &'r Record) -> &'r str {
        let cell = record.cell(self.cell);
        self.component.map_or(cell, |(index, len)| Self::component_text(cell, index, len))
    }

    fn component_text(cell: &str, index: usize, len: usize) -> &str {
        match Vector::parse(cell).filter(|vector| vector.len == len) {
            Some(vector) => vector.values[index],
            None if number::is_number(cell) => "not a vector",
            None => cell,
        }
    }
}

/// The fields of a table with these `names` (none if it has no header), from a sample of its rows.
pub(super) fn find(names: &[String], sample: &[Record], order: Option<QuaternionOrder>) -> Vec<Field> {
    let mut widths: Vec<_> = sample.iter().map(Record::len).collect();
    widths.sort_unstable();
    let usual_width = widths.get(widths.len() / 2).copied().unwrap_or(0);
    let width = if names.is_empty() { usual_width } else { names.len() };

    let mut fields = Vec::new();
    for cell in 0..width {
        let name = names.get(cell).filter(|name| !name.is_empty());
        let cell_name = name.cloned().unwrap_or_else(|| (cell + 1).to_string());
        let whole = Field { name: cell_name.clone(), cell_name, cell, component: None, order_unknown: false };
        // An entity may be called "1 2 3".
        match usual_vector(sample, cell).filter(|_| !is_name_heading(&whole.name)) {
            None => fields.push(whole),
            Some(vector) => fields.extend((0..vector.len).map(|index| Field {
                name: format!("{}.{}", whole.cell_name, component_name(&vector, index, order)),
                component: Some((index, vector.len)),
                order_unknown: vector.len == 4 && vector.names[0].is_empty() && order.is_none(),
                ..whole.clone()
            })),
        }
    }

    // Under the header `time,x,y,z`, a row such as `0.5,(1, 2, 3)` has a name for each component.
    let in_rows = fields.iter().take_while(|field| field.cell < usual_width).count();
    if names.len() > usual_width && names.len() == in_rows {
        fields.truncate(in_rows);
        for (field, name) in fields.iter_mut().zip(names) {
            (field.name, field.cell_name, field.order_unknown) = (name.clone(), name.clone(), false);
        }
    }
    fields
}

/// A vector from the cell, if most of its first values are vectors.
fn usual_vector(sample: &[Record], cell: usize) -> Option<Vector<'_>> {
    let values =
        sample.iter().map(|record| record.cell(cell)).filter(|text| text.contains(|c: char| c.is_ascii_digit()));
    let (vectors, others): (Vec<_>, Vec<_>) = values.take(25).map(Vector::parse).partition(Option::is_some);
    (vectors.len() > others.len()).then(|| vectors.into_iter().flatten().next()).flatten()
}

fn component_name<'a>(vector: &Vector<'a>, index: usize, order: Option<QuaternionOrder>) -> &'a str {
    match vector.names {
        ["P", "Y", "R", ""] if vector.len == 3 => ["pitch", "yaw", "roll"][index],
        names if !names[index].is_empty() => names[index],
        _ if vector.len == 4 && order == Some(QuaternionOrder::Wxyz) => ["w", "x", "y", "z"][index],
        _ => ["x", "y", "z", "w"][index],
    }
}
