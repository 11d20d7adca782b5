//! Decides which field fills each role, from `--columns` first and then from the fields' names.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::column_map::Mapping;
use super::headings::Heading;
use crate::channels;
use crate::log::error::{Problem, list, quote, suggest};
use crate::log::options::{QuaternionOrder, ReadOptions};
use crate::log::text::{Field, Record, Table, number};

/// What one field can be for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Time,
    Entity,
    Kind,
    Point,
    Input(String),
    Extra(usize),
    /// `sort` is an index in [`channels::SORTS`].
    Channel {
        sort: usize,
        name: String,
    },
    /// One component of a position, rotation or velocity. `prefix` is empty unless the row holds several positions. It
    /// is then the part of the column's name that names the point or entity, such as `head`.
    Motion {
        prefix: String,
        part: Part,
        axis: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Position,
    /// A quaternion, or Euler angles about x, y and z if there is no `w`.
    Rotation,
    /// Yaw, pitch and roll.
    YawPitchRoll,
    Velocity,
    /// Angular velocity.
    AngularVelocity,
}

impl Part {
    pub const ALL: [Self; 5] =
        [Self::Position, Self::Rotation, Self::YawPitchRoll, Self::Velocity, Self::AngularVelocity];

    pub fn axis_names(self) -> &'static [&'static str] {
        match self {
            Self::Position => &["x", "y", "z"],
            Self::Rotation => &["qx", "qy", "qz", "qw"],
            Self::YawPitchRoll => &["yaw", "pitch", "roll"],
            Self::Velocity => &["vx", "vy", "vz"],
            Self::AngularVelocity => &["wx", "wy", "wz"],
        }
    }
}

impl Role {
    pub fn motion(prefix: &str, part: Part, axis: usize) -> Self {
        Self::Motion { prefix: prefix.to_owned(), part, axis }
    }

    /// Whether it is one of the values besides the pose. A column may fill such a role and another too.
    fn is_value(&self) -> bool {
        matches!(self, Self::Input(_) | Self::Extra(_) | Self::Channel { .. })
    }

    fn position_prefix(&self) -> Option<&str> {
        match self {
            Self::Motion { prefix, part: Part::Position, .. } => Some(prefix),
            _ => None,
        }
    }
}

/// As `--columns` spells it.
impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time => f.write_str("time"),
            Self::Entity => f.write_str("entity"),
            Self::Kind => f.write_str("kind"),
            Self::Point => f.write_str("point"),
            Self::Input(name) => write!(f, "input_{}", name.escape_debug()),
            Self::Extra(index) => write!(f, "extra_number_{index}"),
            Self::Channel { sort, name } => write!(f, "{}", channels::column_name(*sort, name).escape_debug()),
            Self::Motion { prefix, part, axis } if prefix.is_empty() => f.write_str(part.axis_names()[*axis]),
            Self::Motion { prefix, part, axis } => write!(f, "{prefix}.{}", part.axis_names()[*axis]),
        }
    }
}

/// A field that has been chosen for a role.
#[derive(Clone, Debug)]
pub(super) struct Column {
    pub field: Field,
    /// Its place among the table's fields.
    pub index: usize,
    /// The unit that its name gives; empty if none.
    pub unit: String,
    pub factor: f64,
}

impl Column {
    pub fn text<'r>(&self, record: &'r Record) -> &'r str {
        self.field.text(record)
    }

    pub fn quoted(&self) -> String {
        quote(&self.field.name)
    }
}

pub(super) struct Roles<'t> {
    table: &'t Table<'t>,
    pub headings: Vec<Heading>,
    /// From `--columns`, in its order. `None` turns a role off.
    given: Vec<(Role, Option<Column>)>,
    /// The fields whose names suit each role.
    found: HashMap<Role, Vec<usize>>,
}

impl<'t> Roles<'t> {
    pub fn new(table: &'t Table<'t>, options: &ReadOptions) -> Result<Self, Problem> {
        let mut headings: Vec<_> = table.fields.iter().map(|field| Heading::parse(&field.name)).collect();
        let order = options.known_quaternion_order();
        for heading in headings.iter_mut().filter(|heading| heading.numbered) {
            match (&mut heading.role, order) {
                (Some(Role::Motion { part: Part::Rotation, .. }), None) => continue,
                (Some(Role::Motion { part: Part::Rotation, axis, .. }), Some(QuaternionOrder::Wxyz)) => {
                    *axis = (*axis + 3) % 4
                }
                _ => {}
            }
            heading.numbered = false;
        }
        let mut roles = Self { table, headings, given: Vec::new(), found: HashMap::new() };
        for mapping in &options.columns.mappings {
            roles.assign(mapping, options.quaternion_order)?;
        }
        let taken: HashSet<usize> = (roles.given.iter().filter(|(role, _)| !role.is_value()))
            .filter_map(|(_, column)| Some(column.as_ref()?.index))
            .collect();
        for (index, heading) in roles.headings.iter().enumerate().filter(|(index, _)| !taken.contains(index)) {
            // The components of an unnamed cell are `3.x` and so on, which says nothing of what they are.
            let is_named = table.has_names() && table.fields[index].cell_name.parse::<usize>().is_err();
            if let Some(role) = heading.role.clone().filter(|_| is_named) {
                roles.found.entry(role).or_default().push(index);
            }
        }
        Ok(roles)
    }

    pub fn column(&self, index: usize) -> Column {
        let (mut field, heading) = (self.table.fields[index].clone(), &self.headings[index]);
        // `new` cleared `numbered` on every heading except the components of a quaternion whose order is unknown.
        field.order_unknown |= heading.numbered;
        Column { field, index, unit: heading.unit.clone(), factor: 1.0 }
    }

    fn assign(&mut self, mapping: &Mapping, order: Option<QuaternionOrder>) -> Result<(), Problem> {
        if mapping.is_none() {
            self.given.extend(mapping.roles.iter().map(|role| (role.clone(), None)));
            return Ok(());
        }
        let (first, factor) = self.locate(mapping)?;
        let fields = &self.table.fields;
        let wanted = mapping.roles.len();
        let len = match fields[first].component {
            Some((0, len)) if wanted > 1 && len <= wanted && (len == wanted || wanted == 3) => len,
            Some((_, len))
                if wanted > 1
                    || mapping.name_and_factor().0 == fields[first].cell_name
                        && fields[first].name != fields[first].cell_name =>
            {
                let (name, role) = (quote(&fields[first].cell_name), &mapping.roles[0]);
                let first = quote(&fields[first].name);
                return Err(Problem::invalid(format!(
                    "column {name} is a vector of {len} numbers, which does not suit {role} in --columns; its first is {first}"
                )));
            }
            _ if first + wanted > fields.len() => {
                let name = quote(&mapping.column);
                return Err(Problem::invalid(format!(
                    "--columns needs {wanted} columns from {name} on, and there are fewer"
                )));
            }
            _ => wanted,
        };
        let roles = match &mapping.roles[..] {
            [Role::Motion { prefix, part, .. }, _, ..] => self.group_roles(prefix, *part, first..first + len, order),
            single => single.to_vec(),
        };
        for (offset, role) in roles.into_iter().enumerate() {
            let mut column = Column { factor, ..self.column(first + offset) };
            column.field.order_unknown = false;
            self.given.push((role, Some(column)));
        }
        Ok(())
    }

    /// The roles of consecutive fields that hold one vector. They follow the fields' names if each names a different
    /// axis, and otherwise their order.
    fn group_roles(
        &self,
        prefix: &str,
        part: Part,
        fields: std::ops::Range<usize>,
        order: Option<QuaternionOrder>,
    ) -> Vec<Role> {
        let len = fields.len();
        let own = |heading: &Heading| match heading.role {
            Some(Role::Motion { part: Part::YawPitchRoll, axis, .. }) if part == Part::Rotation => {
                Some((Part::YawPitchRoll, axis))
            }
            Some(Role::Motion { axis, .. }) if axis < len.max(3) => Some((part, axis)),
            _ => None,
        };
        let named: Vec<_> = self.headings[fields].iter().filter_map(own).collect();
        if named.iter().collect::<HashSet<_>>().len() == len {
            return named.into_iter().map(|(part, axis)| Role::motion(prefix, part, axis)).collect();
        }
        let shift = if len == 4 && order == Some(QuaternionOrder::Wxyz) { 3 } else { 0 };
        (0..len).map(|index| Role::motion(prefix, part, (index + shift) % len)).collect()
    }

    /// The field that an entry names, and its factor.
    fn locate(&self, mapping: &Mapping) -> Result<(usize, f64), Problem> {
        let fields = &self.table.fields;
        let find = |name: &str| {
            let by = |test: &dyn Fn(&Field) -> bool| fields.iter().position(test);
            let number = name.parse::<usize>().ok().filter(|_| self.table.is_delimited());
            by(&|field| number == Some(field.cell + 1))
                .or_else(|| by(&|field| field.name == name))
                .or_else(|| {
                    by(&|field| field.name.eq_ignore_ascii_case(name) || field.cell_name.eq_ignore_ascii_case(name))
                })
                .or_else(|| {
                    by(&|field| field.name.split_once(" (").is_some_and(|(bare, _)| bare.eq_ignore_ascii_case(name)))
                })
        };
        let (name, factor) = mapping.name_and_factor();
        let exact = find(&mapping.column).map(|index| (index, 1.0));
        exact.or_else(|| Some((find(name)?, factor))).ok_or_else(|| {
            let close = suggest(name, fields.iter().map(|field| field.name.as_str()));
            Problem::invalid(format!(
                "--columns names {}, but there is no such column{close}; {}",
                quote(name),
                self.overview()
            ))
        })
    }

    /// The columns, for a message that asks the user to choose among them.
    pub fn overview(&self) -> String {
        let fields = self.table.fields.iter();
        if self.table.has_names() {
            return format!("the columns are {}", list(fields.map(|field| quote(&field.name))));
        }
        let numbers = |record: &&Record| record.cells().filter(|cell| number::is_number(cell)).count();
        let Some(row) = self.table.sample().iter().rev().max_by_key(numbers) else { return "it has no rows".into() };
        let cells =
            row.cells().take(row.filled()).enumerate().map(|(index, cell)| format!("{}={}", index + 1, quote(cell)));
        format!("line {} has {}", row.line, list(cells))
    }

    /// What `--columns` says of a role, if anything.
    pub fn given(&self, role: &Role) -> Option<Option<&Column>> {
        self.given.iter().find(|(given, _)| given == role).map(|(_, column)| column.as_ref())
    }

    pub fn is_given(&self, prefix: &str, part: Part) -> bool {
        (0..4).any(|axis| self.given(&Role::motion(prefix, part, axis)).flatten().is_some())
    }

    /// The fields whose names suit a role.
    pub fn candidates(&self, role: &Role) -> &[usize] {
        self.found.get(role).map_or(&[], Vec::as_slice)
    }

    /// The column for a role.
    pub fn pick(&self, role: &Role) -> Result<Option<Column>, Problem> {
        match self.given(role) {
            Some(column) => Ok(column.cloned()),
            None => self.best(role, self.candidates(role)),
        }
    }

    /// The best ranked of `candidates`, if no other ranks as well.
    pub fn best(&self, role: &Role, candidates: &[usize]) -> Result<Option<Column>, Problem> {
        let rank = candidates.iter().map(|&index| self.headings[index].rank).min();
        let best: Vec<usize> =
            candidates.iter().copied().filter(|&index| Some(self.headings[index].rank) == rank).collect();
        if best.len() > 1 {
            let field = |index: usize| &self.table.fields[index];
            let names = list(best.iter().map(|&index| quote(&field(index).name)));
            let example = if field(best[0]).name == field(best[1]).name { "NUMBER" } else { "NAME" };
            return Err(Problem::ambiguous(format!(
                "several columns could be {role}: {names}; choose one with --columns {role}={example}"
            )));
        }
        Ok(best.first().map(|&index| self.column(index)))
    }

    /// The roles of inputs, extra numbers and channels: those of `--columns`, then the rest in the log's order.
    pub fn values(&self) -> Vec<Role> {
        let found = self
            .headings
            .iter()
            .filter_map(|heading| heading.role.as_ref())
            .filter(|role| self.found.contains_key(role));
        let given: HashSet<usize> = self.given.iter().filter_map(|(_, column)| Some(column.as_ref()?.index)).collect();
        let found = found.filter(|role| self.candidates(role).iter().any(|index| !given.contains(index)));
        let mut seen = HashSet::new();
        let roles = self.given.iter().map(|(role, _)| role).chain(found);
        roles.filter(|role| role.is_value() && seen.insert(*role)).cloned().collect()
    }

    /// Returns the prefixes of the positions to read. If there is only one, its prefix is the empty string.
    pub fn resolve_prefixes(&mut self) -> Vec<String> {
        let positions =
            || self.given.iter().filter_map(|(role, column)| Some((role.position_prefix()?, column.as_ref()?)));
        let given = unique(positions().map(|(prefix, _)| prefix));
        if given.iter().any(|prefix| !prefix.is_empty()) {
            return given;
        }
        // `position=HeadPosX` picks the head's other columns too.
        let picked = positions().find_map(|(_, column)| self.headings[column.index].role.as_ref()?.position_prefix());
        let picked = picked.map(str::to_owned);

        let prefixes = |only_named: bool| {
            let headings = self.headings.iter().filter(|heading| heading.names_its_part || !only_named);
            let mut prefixes = unique(headings.filter_map(|heading| heading.role.as_ref()?.position_prefix()));
            let has = |prefix: &str, axis| self.found.contains_key(&Role::motion(prefix, Part::Position, axis));
            prefixes.retain(|prefix| (0..3).filter(|&axis| has(prefix, axis)).count() >= 2);
            prefixes
        };
        let (all, named) = (prefixes(false), prefixes(true));
        let sole = if !given.is_empty() {
            picked.unwrap_or_default()
        } else if all.iter().any(String::is_empty) || all.is_empty() {
            String::new()
        } else {
            match <[String; 1]>::try_from(if named.is_empty() { all } else { named }) {
                Ok([sole]) => sole,
                Err(several) => return several,
            }
        };
        // As in `p_body_x` and `q_body_x`, a rotation's name may be a part of its position's.
        let is_within_sole = |prefix: &&str| prefix.split('_').all(|word| sole.split('_').any(|other| other == word));
        let rotations = self.headings.iter().filter_map(|heading| match &heading.role {
            Some(Role::Motion { prefix, part: Part::Rotation, .. }) => Some(prefix.as_str()),
            _ => None,
        });
        let rotation = rotations.filter(is_within_sole).max_by_key(|prefix| prefix.len()).unwrap_or(&sole).to_owned();
        for part in Part::ALL {
            let prefix = if part == Part::Rotation { &rotation } else { &sole };
            for axis in 0..4 {
                if let Some(fields) = self.found.remove(&Role::motion(prefix, part, axis)) {
                    self.found.insert(Role::motion("", part, axis), fields);
                }
            }
        }
        vec![String::new()]
    }
}

fn unique<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(*name)).map(str::to_owned).collect()
}
