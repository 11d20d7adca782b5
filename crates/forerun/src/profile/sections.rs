//! A profile's parsed sections, each found by a key that gives its name and its type.

use std::any::Any;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::document::Document;
use super::{ProfileError, damaged};

/// The bounds keep the auto traits that `Profile` promises.
pub(crate) trait Section: Any + Send + Sync + UnwindSafe + RefUnwindSafe {}

impl<T: Any + Send + Sync + UnwindSafe + RefUnwindSafe> Section for T {}

/// Names a section that holds a `T`.
pub(crate) struct Key<T> {
    name: &'static str,
    /// Says what is wrong with a value that has been read, if anything is.
    fault: fn(&T) -> Option<&'static str>,
}

impl<T: DeserializeOwned> Key<T> {
    pub const fn new(name: &'static str) -> Self {
        Self::checked(name, |_| None)
    }

    pub const fn checked(name: &'static str, fault: fn(&T) -> Option<&'static str>) -> Self {
        Self { name, fault }
    }

    pub(super) fn parse(&self, object: &Value) -> Result<T, ProfileError> {
        let value = T::deserialize(Document(field(object, self.name)?)).map_err(damaged)?;
        (self.fault)(&value).map_or(Ok(value), |fault| Err(damaged(fault)))
    }
}

fn field<'a>(object: &'a Value, name: &str) -> Result<&'a Value, ProfileError> {
    object.get(name).ok_or_else(|| damaged(format!("missing field `{name}`")))
}

#[derive(Default)]
pub(crate) struct Sections(Vec<(&'static str, Box<dyn Section>)>);

/// Only their names, so that a program need not hold the code to print every model.
impl fmt::Debug for Sections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|section| section.0)).finish()
    }
}

impl Sections {
    pub fn get<T: Section>(&self, key: &Key<T>) -> Option<&T> {
        self.find(key.name)?.downcast_ref()
    }

    pub fn insert<T: Section>(&mut self, key: &Key<T>, value: T) {
        self.0.push((key.name, Box::new(value)));
    }

    fn find(&self, name: &str) -> Option<&dyn Any> {
        self.0.iter().find(|section| section.0 == name).map(|section| &*section.1 as &dyn Any)
    }
}

/// Parses sections out of one object of the file.
pub(crate) struct SectionReader<'a> {
    object: &'a Value,
    sections: Sections,
}

impl<'a> SectionReader<'a> {
    pub(super) fn new(object: &'a Value) -> Self {
        Self { object, sections: Sections::default() }
    }

    pub fn read<T: Section + DeserializeOwned>(&mut self, key: &Key<T>) -> Result<(), ProfileError> {
        key.parse(self.object).map(|value| self.sections.insert(key, value))
    }

    pub fn read_if_present<T: Section + DeserializeOwned>(&mut self, key: &Key<T>) -> Result<(), ProfileError> {
        if self.object.get(key.name).is_some() { self.read(key) } else { Ok(()) }
    }

    pub(super) fn finish(self) -> Sections {
        self.sections
    }
}
