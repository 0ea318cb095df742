//! Gets `FIELD=value` out of a data object, which journald compresses from 512 bytes up.

use std::io;

use ruzstd::decoding::FrameDecoder;
use xz4rust::XzDecoder;

use super::format::{Layout, damaged};

/// The largest field that is read. journald cuts a service's output at 48 KiB by default.
pub const MAX_PAYLOAD: usize = 256 << 10;

const XZ: u8 = 1;
const LZ4: u8 = 2;
const ZSTD: u8 = 4;
/// What journald compresses with.
const XZ_DICTIONARY: usize = 1 << 20;
/// journald puts the plain length before an LZ4 block.
const LZ4_PREFIX: usize = 8;

#[derive(Default)]
pub struct Unpacker {
    plain: Vec<u8>,
    zstd: Option<FrameDecoder>,
}

impl Unpacker {
    pub fn payload<'a>(&'a mut self, object: &'a [u8], layout: Layout) -> io::Result<&'a [u8]> {
        let stored = object
            .get(layout.payload_start()..)
            .ok_or_else(|| damaged("a field has no content"))?;
        match object[1] {
            0 => Ok(stored),
            method => self
                .decompress(method, stored)
                .ok_or_else(|| damaged("a compressed field is damaged or over 256 KiB")),
        }
    }

    fn decompress(&mut self, method: u8, stored: &[u8]) -> Option<&[u8]> {
        if self.plain.is_empty() {
            // Zeroed by the allocator, so only the pages that get used are resident.
            self.plain = vec![0; MAX_PAYLOAD];
        }
        let plain = &mut self.plain[..];
        let len = match method {
            ZSTD => {
                let decoder = self.zstd.get_or_insert_with(FrameDecoder::new);
                decoder.set_max_window_size(MAX_PAYLOAD as u64);
                decoder.decode_all(stored, plain).ok()?
            }
            LZ4 => lz4_flex::block::decompress_into(stored.get(LZ4_PREFIX..)?, plain).ok()?,
            XZ => XzDecoder::in_heap_with_alloc_dict_size(XZ_DICTIONARY, XZ_DICTIONARY)
                .decode(stored, plain)
                .ok()
                .filter(|result| result.is_end_of_stream())?
                .output_produced(),
            _ => return None,
        };
        plain.get(..len)
    }
}
