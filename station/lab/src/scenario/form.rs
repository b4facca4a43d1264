//! The short ways to write things. Serde's untagged enums would do, but lose the line of a mistake.

use std::{borrow::Cow, fmt, marker::PhantomData, str::FromStr, time::Duration};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{
        Error, IntoDeserializer, MapAccess, SeqAccess, Visitor,
        value::{MapAccessDeserializer, SeqAccessDeserializer},
    },
};
use serde_saphyr::{FlowMap, FlowSeq};

const UNITS: [(&str, u32); 4] = [("h", 3_600_000), ("min", 60_000), ("s", 1000), ("ms", 1)];
const LONGEST_MS: f64 = 48.0 * 3_600_000.0;

/// A mapping whose main field can stand for it.
pub(crate) trait Shorthand: Sized {
    fn from_text(text: &str) -> Result<Self, String>;
    fn main_text(&self) -> Option<String>;
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Short<T>(pub T);

/// One item, or a list of them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Many<T>(pub Vec<T>);

/// A length of time with its unit: 300ms, 1.5s, 10min or 2h.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(extend("pattern" = "^[0-9.]+ *(ms|s|min|h)$"))]
pub struct Millis(pub u32);

/// How one of these forms is read from each shape of YAML.
trait Form<'de>: Sized {
    const EXPECTED: &'static str;
    fn text<E: Error>(text: &str) -> Result<Self, E>;
    fn map<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error>;
    fn list<A: SeqAccess<'de>>(_: A) -> Result<Self, A::Error> {
        Err(A::Error::custom(format!("expected {}, not a list", Self::EXPECTED)))
    }
}

struct Reader<T>(PhantomData<T>);

impl<'de, T: Form<'de>> Visitor<'de> for Reader<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        T::text(text)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<T, E> {
        T::text(&number.to_string())
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<T, E> {
        Err(E::custom("put this number in quotes, since it is taken as text"))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::map(map)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<T, A::Error> {
        T::list(list)
    }
}

impl<'de, T: Shorthand + Deserialize<'de>> Form<'de> for Short<T> {
    const EXPECTED: &'static str = "text or a mapping";

    fn text<E: Error>(text: &str) -> Result<Self, E> {
        T::from_text(text).map(Self).map_err(E::custom)
    }

    fn map<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Self)
    }
}

impl<'de, T: Deserialize<'de>> Form<'de> for Many<T> {
    const EXPECTED: &'static str = "text, a mapping or a list";

    fn text<E: Error>(text: &str) -> Result<Self, E> {
        Ok(Self(vec![T::deserialize(text.into_deserializer())?]))
    }

    fn map<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        Ok(Self(vec![T::deserialize(MapAccessDeserializer::new(map))?]))
    }

    fn list<A: SeqAccess<'de>>(list: A) -> Result<Self, A::Error> {
        let items = Vec::deserialize(SeqAccessDeserializer::new(list))?;
        if items.is_empty() { Err(A::Error::custom("the list is empty")) } else { Ok(Self(items)) }
    }
}

impl<'de, T: Shorthand + Deserialize<'de>> Deserialize<'de> for Short<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Reader(PhantomData))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Reader(PhantomData))
    }
}

impl<T: Shorthand + Serialize + PartialEq> Serialize for Short<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let says_it_all = |text: &String| T::from_text(text).is_ok_and(|short| short == self.0);
        match self.0.main_text().filter(says_it_all) {
            Some(text) => text.serialize(to),
            None => FlowMap(&self.0).serialize(to),
        }
    }
}

impl<T: Serialize> Serialize for Many<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [one] => one.serialize(to),
            many => FlowSeq(many).serialize(to),
        }
    }
}

impl<T: JsonSchema> JsonSchema for Short<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Short{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": ["string", "integer"]}, generator.subschema_for::<T>()]})
    }
}

impl<T: JsonSchema> JsonSchema for Many<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Many{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<T>();
        json_schema!({"anyOf": [one, {"type": "array", "items": one, "minItems": 1}]})
    }
}

impl<T> Many<Short<T>> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|short| &short.0)
    }
}

impl<T> FromIterator<T> for Many<Short<T>> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().map(Short).collect())
    }
}

impl Millis {
    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0.into())
    }
}

impl TryFrom<String> for Millis {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl FromStr for Millis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()));
        let ms = unit.zip(number.trim().parse::<f64>().ok()).map(|(unit, n)| n * f64::from(unit.1));
        let ms = ms.filter(|ms| (0.0..=LONGEST_MS).contains(ms));
        ms.map(|ms| Self(ms.round() as u32)).ok_or_else(|| {
            format!("{text:?} is not a time: write one such as 300ms, 1.5s or 10min, up to 48h")
        })
    }
}

impl fmt::Display for Millis {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            ms @ ..1000 => write!(f, "{ms}ms"),
            ms => write!(f, "{}s", f64::from(ms) / 1000.0),
        }
    }
}

impl From<Millis> for String {
    fn from(millis: Millis) -> Self {
        millis.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_needs_its_unit_and_reads_back_as_written() {
        let read = |text: &str| text.parse::<Millis>().ok().map(|millis| millis.0);
        for (text, ms) in [("300ms", 300), ("1.5 S", 1500), ("10min", 600_000), ("2h", 7_200_000)] {
            assert_eq!(read(text), Some(ms), "{text}");
        }
        for text in ["5", "s", "-1s", "1,5s", "49h", "NaN", "1e9s"] {
            assert_eq!(read(text), None, "{text}");
        }
        let mut random = fastrand::Rng::with_seed(1);
        for ms in (0..1000).map(|_| random.u32(..100_000_000) >> random.u32(..24)) {
            assert_eq!(read(&Millis(ms).to_string()), Some(ms));
        }
    }
}
