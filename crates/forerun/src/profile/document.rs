//! Reads types out of a JSON value as serde_json does, in far less code for a browser to download.
//!
//! A struct is given its fields in its own order, so only the smaller of its two visitors is compiled. It therefore
//! cannot have an alias for a field. An error does not quote the value, which would need two more formatters.

use std::fmt::Display;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{
    self, DeserializeSeed, Deserializer, Error as _, Expected, IntoDeserializer, SeqAccess, Unexpected, Visitor,
};
use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub(super) struct Document<'a>(pub &'a Value);

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Error(String);

impl de::Error for Error {
    #[cold]
    fn custom<T: Display>(message: T) -> Self {
        Self(message.to_string())
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        mismatch(expected)
    }

    fn invalid_value(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("invalid value: expected {expected}"))
    }
}

#[cold]
fn mismatch(expected: &dyn Expected) -> Error {
    Error::custom(format_args!("invalid type: expected {expected}"))
}

impl<'de> Document<'de> {
    fn number<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match (self.0.as_u64(), self.0.as_i64(), self.0.as_f64()) {
            (Some(whole), ..) => visitor.visit_u64(whole),
            (_, Some(negative), _) => visitor.visit_i64(negative),
            (.., Some(float)) => visitor.visit_f64(float),
            _ => Err(mismatch(&visitor)),
        }
    }

    fn text<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.0.as_str().ok_or_else(|| mismatch(&visitor))?;
        visitor.visit_borrowed_str(text)
    }
}

macro_rules! forward {
    ($to:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.$to(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Document<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Number(_) => self.number(visitor),
            Value::String(_) => self.text(visitor),
            Value::Array(_) => self.deserialize_seq(visitor),
            Value::Object(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = self.0.as_bool().ok_or_else(|| mismatch(&visitor))?;
        visitor.visit_bool(value)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let object = self.0.as_object().ok_or_else(|| mismatch(&visitor))?;
        visitor.visit_map(MapDeserializer::new(object.iter().map(entry)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let object = self.0.as_object().ok_or_else(|| mismatch(&visitor))?;
        let mut fields = Fields { object, names: names.iter(), missing: None };
        visitor.visit_seq(&mut fields).map_err(|error| fields.missing.map_or(error, Error::missing_field))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = self.0.as_array().ok_or_else(|| mismatch(&visitor))?;
        SeqDeserializer::new(items.iter().map(Document)).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            Value::String(variant) => visitor.visit_enum(StrDeserializer::new(variant)),
            Value::Object(object) if object.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(object.iter().map(entry))))
            }
            _ => Err(mismatch(&visitor)),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward! {
        number: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_u8 deserialize_u16
        deserialize_u32 deserialize_u64 deserialize_f32 deserialize_f64
    }

    forward! { text: deserialize_str deserialize_string }

    serde::forward_to_deserialize_any! { char bytes byte_buf unit unit_struct tuple_struct identifier }
}

/// A function, where a closure would be a new type for each visitor.
fn entry<'a>((name, value): (&'a String, &'a Value)) -> (&'a str, Document<'a>) {
    (name, Document(value))
}

/// An object's values, in the order of a struct's fields.
struct Fields<'a> {
    object: &'a Map<String, Value>,
    names: std::slice::Iter<'static, &'static str>,
    /// The last field that was asked for, if it is absent. The struct may have a default for it.
    missing: Option<&'static str>,
}

impl<'a> Fields<'a> {
    /// Null stands for an absent field.
    #[inline(never)]
    fn next(&mut self) -> Document<'a> {
        let name = self.names.next().copied().unwrap_or_default();
        let value = self.object.get(name);
        self.missing = value.is_none().then_some(name);
        Document(value.unwrap_or(&Value::Null))
    }

    #[inline(never)]
    fn forgive_if_missing(&self, error: Error) -> Result<(), Error> {
        self.missing.map(drop).ok_or(error)
    }
}

impl<'de> SeqAccess<'de> for Fields<'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        match seed.deserialize(self.next()) {
            Ok(value) => Ok(Some(value)),
            Err(error) => self.forgive_if_missing(error).map(|()| None),
        }
    }
}

impl<'de> IntoDeserializer<'de, Error> for Document<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
