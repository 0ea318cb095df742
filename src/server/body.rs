//! Response bodies. A large page waits for its reader compressed, whatever the reader asked for.

use std::io::{self, Cursor, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};
use http_body_util::{Either, Full};
use hyper::body::{Bytes, Frame, SizeHint};

use super::connection::Answer;

/// Up to here, saving the memory is not worth the time.
pub const LARGEST_PLAIN_PAGE: usize = 1024 * 1024;
const CHUNK_BYTES: usize = 16 * 1024;
/// The decoder's window and tables, and the chunks that hyper has queued.
const INFLATING_BYTES: usize = 48 * 1024 + 2 * CHUNK_BYTES;

pub type Body = Either<Full<Bytes>, Inflating>;

pub fn fixed(text: &'static str) -> Body {
    Either::Left(text.into())
}

pub fn gzipped(page: &str, answer: Answer) -> io::Result<Body> {
    Ok(Either::Left(answer.hold(gzip(page)?, 0).into()))
}

pub fn plain(page: String, answer: Answer) -> io::Result<Body> {
    if page.len() <= LARGEST_PLAIN_PAGE {
        return Ok(Either::Left(answer.hold(page.into_bytes(), 0).into()));
    }
    let compressed = answer.hold(gzip(&page)?, INFLATING_BYTES);
    let decoder = Box::new(GzDecoder::new(Cursor::new(compressed)));
    Ok(Either::Right(Inflating { decoder, remaining: page.len() }))
}

fn gzip(text: &str) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes())?;
    encoder.finish()
}

/// Gives a page back a chunk at a time, as the client takes it.
pub struct Inflating {
    decoder: Box<GzDecoder<Cursor<Bytes>>>,
    remaining: usize,
}

impl hyper::body::Body for Inflating {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        if self.is_end_stream() {
            return Poll::Ready(None);
        }
        let mut chunk = vec![0; self.remaining.min(CHUNK_BYTES)];
        self.remaining -= chunk.len();
        let read = self.decoder.read_exact(&mut chunk);
        Poll::Ready(Some(read.map(|()| Frame::data(chunk.into()))))
    }

    fn is_end_stream(&self) -> bool {
        self.remaining == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.remaining as u64)
    }
}
