//! Hands a tree to serde, reading each scalar as the type that is asked for.

use std::collections::BTreeMap;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::YamlError;
use super::error::fold;
use super::shapes::LOCATED;
use super::tree::{Entry, Node, Value, duplicate};

type Names = &'static [&'static str];
type Decoded<T> = Result<T, YamlError>;

impl Node {
    fn is_null(&self) -> bool {
        match &self.value {
            Value::Text { text, quoted } => !quoted && matches!(text.as_str(), "null" | "Null" | "NULL"),
            value => matches!(value, Value::Empty),
        }
    }

    fn text(&self, wanted: &str) -> Decoded<&str> {
        let (found, sign) = match &self.value {
            Value::Text { text, .. } => return Ok(text),
            Value::Empty => ("nothing", "starts with `#`"),
            Value::List(_) => ("a list", "starts with `[`"),
            Value::Map(_) => ("keys", "starts with `{` or holds a `:`"),
        };
        Err(YamlError::custom(format!("expected {wanted}, but found {found}; text that {sign} needs quotes")))
    }
}

fn known_name(found: &str, known: Names) -> Option<&'static str> {
    let folded = fold(found);
    known.iter().find(|name| **name == found).or_else(|| known.iter().find(|name| fold(name) == folded)).copied()
}

/// The entries that have a value, each under the known name that its key stands for.
fn fields(entries: &[Entry], known: Names) -> Decoded<Vec<(Option<&'static str>, &Entry)>> {
    let mut first_lines = BTreeMap::new();
    let mut fields = Vec::new();
    for entry in entries {
        let name = known_name(&entry.name, known)
            .ok_or_else(|| YamlError::unknown("key", &entry.name, entry.quotable, known).or_line(entry.line))?;
        if let Some(first) = first_lines.insert(name, entry.line) {
            return Err(duplicate(entry.line, first));
        }
        if !matches!(entry.value.value, Value::Empty) {
            fields.push((Some(name), entry));
        }
    }
    Ok(fields)
}

macro_rules! numbers {
    ($visit:ident, $wanted:literal: $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
            let number = self.text($wanted)?.trim().parse();
            visitor.$visit(number.map_err(|_| YamlError::custom(concat!("expected ", $wanted)))?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &Node {
    type Error = YamlError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        match &self.value {
            Value::Empty => visitor.visit_unit(),
            Value::Text { text, quoted: true } => visitor.visit_str(text),
            // `17.10` and `007` would not read back as they were written, and so stay text.
            Value::Text { text, .. } => match serde_json::from_str::<serde_json::Value>(text) {
                Ok(scalar) if format!("{scalar}") == *text => {
                    scalar.deserialize_any(visitor).map_err(YamlError::custom)
                }
                _ => visitor.visit_str(text),
            },
            Value::List(items) => visitor.visit_seq(Items(items.iter().map(|item| &**item))),
            Value::Map(entries) => visitor.visit_map(Pairs::new(entries.iter().map(|entry| (None, entry)).collect())),
        }
    }

    numbers!(visit_u64, "a whole number, 0 or more": deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    numbers!(visit_i64, "a whole number": deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    numbers!(visit_f64, "a number": deserialize_f32 deserialize_f64);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        match fold(self.text("true or false")?).as_str() {
            "true" | "yes" | "on" => visitor.visit_bool(true),
            "false" | "no" | "off" => visitor.visit_bool(false),
            _ => Err(YamlError::custom("expected true or false")),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_str(self.text("text")?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Decoded<V::Value> {
        if name == LOCATED { visitor.visit_map(LineAndValue(self)) } else { visitor.visit_newtype_struct(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        match &self.value {
            Value::List(_) => self.deserialize_any(visitor),
            _ => visitor.visit_seq(Items((!self.is_null()).then_some(self).into_iter())),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        match &self.value {
            _ if self.is_null() => visitor.visit_map(Pairs::new(Vec::new())),
            Value::Text { text, .. } => visitor.visit_str(text),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &'static str, known: Names, visitor: V) -> Decoded<V::Value> {
        let no_keys = || YamlError::custom(format!("expected `key: value` lines; the keys are {}", known.join(", ")));
        match &self.value {
            Value::Map(entries) => visitor.visit_map(Pairs::new(fields(entries, known)?)),
            _ if self.is_null() => visitor.visit_map(Pairs::new(Vec::new())),
            // A type may have a short form, as `reset: URL` is.
            Value::Text { text, .. } => visitor.visit_str::<YamlError>(text).map_err(|_| no_keys()),
            _ => Err(no_keys()),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &'static str, known: Names, visitor: V) -> Decoded<V::Value> {
        match &self.value {
            Value::Text { text, .. } => {
                let name = known_name(text, known).ok_or_else(|| YamlError::unknown("value", text, true, known))?;
                visitor.visit_enum(name.into_deserializer())
            }
            Value::Map(entries) if entries.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Pairs::new(fields(entries, known)?)))
            }
            _ => Err(YamlError::custom(format!("expected one of {}", known.join(", ")))),
        }
    }

    serde::forward_to_deserialize_any! {
        char bytes byte_buf unit unit_struct tuple tuple_struct identifier ignored_any
    }
}

struct Items<I>(I);

impl<'de, 'tree, I: Iterator<Item = &'tree Node>> SeqAccess<'de> for Items<I> {
    type Error = YamlError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        self.0.next().map(|item| seed.deserialize(item).map_err(|error| error.or_line(item.line))).transpose()
    }
}

/// A map's entries, each with its known name, or `None` where the user chooses the keys.
struct Pairs<'tree> {
    rest: std::vec::IntoIter<(Option<&'static str>, &'tree Entry)>,
    current: Option<(Option<&'static str>, &'tree Entry)>,
}

impl<'tree> Pairs<'tree> {
    fn new(entries: Vec<(Option<&'static str>, &'tree Entry)>) -> Self {
        Self { rest: entries.into_iter(), current: None }
    }
}

impl<'de> MapAccess<'de> for Pairs<'_> {
    type Error = YamlError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        self.current = self.rest.next();
        let Some((name, entry)) = self.current else { return Ok(None) };
        let text = name.unwrap_or(&entry.name).to_owned();
        let key = Node { line: entry.line, value: Value::Text { text, quoted: true } };
        seed.deserialize(&key).map(Some).map_err(|error| error.or_line(entry.line))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<S::Value> {
        let (name, entry) = self.current.take().expect("serde asks for a key before its value");
        seed.deserialize(&*entry.value).map_err(|error| error.or_key(name).or_line(entry.line))
    }
}

/// A node as `Located` takes it: one entry, from the line to the value.
struct LineAndValue<'tree>(&'tree Node);

impl<'de> MapAccess<'de> for LineAndValue<'_> {
    type Error = YamlError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        seed.deserialize(self.0.line.into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<S::Value> {
        seed.deserialize(self.0)
    }
}
