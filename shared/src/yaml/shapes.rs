//! Types that keep what serde's own would lose: a value's line, and the order of a map.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};

use super::YamlError;

/// The type name by which the decoder recognises a [`Located`].
pub(super) const LOCATED: &str = "yaml::Located";

/// A value and its line, for checks that are made after parsing.
pub struct Located<T> {
    pub line: usize,
    pub value: T,
}

impl<T> Located<T> {
    pub fn error(&self, message: impl Into<String>) -> YamlError {
        YamlError::new(self.line, message)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Locate<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Locate<T> {
            type Value = Located<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a value read by `yaml::parse`")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let (line, value) = map.next_entry()?.ok_or_else(|| A::Error::invalid_length(0, &self))?;
                Ok(Located { line, value })
            }
        }

        deserializer.deserialize_newtype_struct(LOCATED, Locate(PhantomData))
    }
}

/// A map whose keys the user chooses, in the order and the spelling of the file.
pub struct Entries<V>(pub Vec<(Located<String>, V)>);

impl<V> Default for Entries<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Entries<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect<V>(PhantomData<V>);

        impl<'de, V: Deserialize<'de>> Visitor<'de> for Collect<V> {
            type Value = Entries<V>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("`name: value` lines")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Entries)
            }
        }

        deserializer.deserialize_map(Collect(PhantomData))
    }
}

macro_rules! schema_as {
    ($shape:ident, $plain:ty) => {
        impl<T: JsonSchema> JsonSchema for $shape<T> {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                <$plain>::schema_name()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                <$plain>::json_schema(generator)
            }
        }
    };
}

schema_as!(Located, T);
schema_as!(Entries, BTreeMap<String, T>);
