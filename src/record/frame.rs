//! The frames that container runtimes put around each line.

use super::fields::{Fields, Syntax};
use super::head::has_shape;

pub struct Frame<'a> {
    pub stamp: &'a [u8],
    pub is_stdout: bool,
    /// The line goes on in the next frame of the same stream.
    pub is_partial: bool,
    pub content: &'a [u8],
}

const DOCKER_OPENING: &[u8] = b"{\"log\":";
const SECONDS: &[u8; 19] = b"0000-00-00T00:00:00";

impl<'a> Frame<'a> {
    /// `<time> <stdout|stderr> <F|P>[:more tags] <content>`
    #[inline(always)]
    pub fn cri(line: &'a [u8]) -> Option<Self> {
        if !has_shape(line, b"0000-00-00T00:00") {
            return None;
        }
        // Nine in ten of containerd's stamps have this length.
        let usual = SECONDS.len() + ".000000000Z".len();
        let space = match line.get(usual - 1..usual + 2) {
            Some(b"Z s") if line[SECONDS.len()] == b'.' => usual,
            _ => {
                SECONDS.len()
                    + line.get(SECONDS.len()..)?.iter().take(20).position(|&byte| byte == b' ')?
            }
        };
        let (stamp, rest) = line.split_at(space);
        let (stream, rest) = rest.split_first_chunk()?;
        let is_stdout = stream == b" stdout ";
        if !is_stdout && stream != b" stderr " {
            return None;
        }
        let (tag, content) = match rest {
            [tag @ (b'F' | b'P'), b' ', content @ ..] => (tag, content),
            [tag @ (b'F' | b'P')] => (tag, &[][..]),
            [tag @ (b'F' | b'P'), b':', more @ ..] => {
                (tag, more.splitn(2, |&byte| byte == b' ').nth(1).unwrap_or_default())
            }
            _ => return None,
        };
        Some(Self { stamp, is_stdout, is_partial: *tag == b'P', content })
    }

    /// `{"log":"<content>\n","stream":"stderr","time":"<time>"}`
    pub fn docker(line: &'a [u8], decoded: &'a mut Vec<u8>) -> Self {
        let mut frame = Self { stamp: b"", is_stdout: false, is_partial: false, content: b"" };
        decoded.clear();
        for (key, value) in Fields::new(line, Syntax::Json) {
            match key {
                b"log" => value.decode_into(decoded),
                b"stream" => frame.is_stdout = value.raw == b"stdout",
                b"time" => frame.stamp = value.raw,
                _ => {}
            }
        }
        frame.is_partial = decoded.pop_if(|last| *last == b'\n').is_none();
        frame.content = decoded;
        frame
    }

    /// `journalctl -o json`, whose keys are in capitals and in no order.
    pub fn journal(line: &'a [u8], decoded: &'a mut Vec<u8>) -> Option<Self> {
        matches!(line, [_, b'"', b'A'..=b'Z' | b'_', ..] | [_, b' ', b'"', b'_', ..])
            .then_some(())?;
        let message = Fields::new(line, Syntax::Json).get("MESSAGE")?;
        decoded.clear();
        message.decode_into(decoded);
        Some(Self { stamp: b"", is_stdout: false, is_partial: false, content: decoded })
    }
}

pub fn is_docker(line: &[u8]) -> bool {
    line.starts_with(DOCKER_OPENING)
}

pub fn is_framed(line: &[u8]) -> bool {
    is_docker(line) || Frame::cri(line).is_some()
}
