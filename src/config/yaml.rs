//! Reads YAML files, and points errors at their line.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytes;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor,
};

use crate::matcher::Step;

/// As much as a ConfigMap holds.
const LARGEST_FILE: u64 = 1 << 20;

pub struct Source {
    name: String,
    text: Cow<'static, str>,
}

impl Source {
    pub fn built_in(name: &str, text: &'static str) -> Self {
        Self { name: name.to_owned(), text: text.into() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = File::open(path).and_then(|file| {
            io::read_to_string(DecodeReaderBytes::new(file).take(LARGEST_FILE + 1))
        });
        let text = text.with_context(|| format!("cannot read {name}"))?;
        ensure!(text.len() as u64 <= LARGEST_FILE, "{name} is larger than 1 MiB");
        Ok(Self { name, text: text.into() })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_yaml::from_str(&self.text).map_err(|error| {
            let line = error.location().map_or(1, |location| location.line());
            anyhow!("{}:{line}: {error}", self.name)
        })
    }

    /// The library knows a value's line only while it parses, so this parses again and fails there.
    pub fn error_at(&self, path: &[Step], cause: &str) -> anyhow::Error {
        let failure = Seek(path).deserialize(serde_yaml::Deserializer::from_str(&self.text)).err();
        let line = failure.and_then(|error| error.location()).map_or(1, |location| location.line());
        anyhow!("{}:{line}: {cause}", self.name)
    }
}

/// Fails at the end of the path, or as near to it as the document goes.
#[derive(Clone, Copy)]
struct Seek<'a>(&'a [Step]);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: serde::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("nothing")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if let [Step::Index(index), rest @ ..] = self.0 {
            (0..*index).try_for_each(|_| items.next_element::<IgnoredAny>().map(drop))?;
            items.next_element_seed(Seek(rest))?;
        }
        Err(A::Error::custom("here"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        // One item may stand for a list of one.
        let path = self.0.strip_prefix(&[Step::Index(0)]).unwrap_or(self.0);
        while let (Some(key), [Step::Key(wanted), rest @ ..]) = (map.next_key::<String>()?, path) {
            match key == *wanted {
                true => map.next_value_seed(Seek(rest))?,
                false => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Err(A::Error::custom("here"))
    }
}
