//! A buffer that drops its middle when it outgrows the limit.
//!
//! The start of a record says what it is and the end says why, so both are kept. What remains
//! does not depend on the pieces in which the text arrived.

use serde::{Deserialize, Serialize};

use super::Output;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clipped {
    #[serde(with = "crate::base64_bytes")]
    bytes: Vec<u8>,
    was_cut: bool,
}

/// Capacity above this goes back to the allocator once the long record is over.
const KEPT_CAPACITY: usize = 4096;

impl Clipped {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    #[inline]
    pub fn push(&mut self, more: &[u8], output: &mut Output) {
        // The slack keeps many small pushes from each moving the tail.
        if self.bytes.len() > output.limit + output.limit / 4 {
            self.clip(output);
        }
        self.bytes.extend_from_slice(more);
    }

    /// The text so far, which may be somewhat over the limit.
    pub fn unclipped(&self) -> &[u8] {
        &self.bytes
    }

    pub fn clip(&mut self, output: &mut Output) -> &[u8] {
        if self.bytes.len() > output.limit {
            let tail = output.limit / 4;
            self.bytes.drain(output.limit - tail..self.bytes.len() - tail);
            output.tally.cut += u64::from(!self.was_cut);
            self.was_cut = true;
        }
        &self.bytes
    }

    pub fn drop_front(&mut self, length: usize) {
        self.bytes.drain(..length);
        self.was_cut = false;
    }

    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bytes.shrink_to(KEPT_CAPACITY);
        self.was_cut = false;
    }
}
