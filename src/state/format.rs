//! The state file: a line of JSON with the format and a checksum, then a line with the state.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

/// A change that an older reader would misread, or a newer one could not, needs a new number and
/// a migration in `decode`.
pub const FORMAT: u64 = 1;

#[derive(Deserialize)]
struct Header {
    format: u64,
    #[serde(default)]
    checksum: serde_json::Value,
}

pub struct Encoded {
    pub checksum: u64,
    pub body: Vec<u8>,
}

#[derive(Debug)]
pub enum Refusal {
    Newer(u64),
    Damaged(String),
}

impl Encoded {
    pub fn new(state: &impl Serialize) -> serde_json::Result<Self> {
        let mut body = serde_json::to_vec(state)?;
        body.push(b'\n');
        Ok(Self { checksum: XxHash3_64::oneshot(&body), body })
    }

    pub fn header(&self) -> String {
        format!("{{\"format\":{FORMAT},\"checksum\":\"{:016x}\"}}\n", self.checksum)
    }
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    let damaged = |error: serde_json::Error| Refusal::Damaged(error.to_string());
    let (header, body) =
        bytes.split_at(memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1));
    let header: Header = serde_json::from_slice(header).map_err(damaged)?;
    if header.format > FORMAT {
        return Err(Refusal::Newer(header.format));
    }
    if header.format < FORMAT {
        return Err(Refusal::Damaged(format!("there never was a format {}", header.format)));
    }
    if header.checksum != format!("{:016x}", XxHash3_64::oneshot(body)) {
        return Err(Refusal::Damaged("its checksum is wrong".to_owned()));
    }
    serde_json::from_slice(body).map_err(damaged)
}
