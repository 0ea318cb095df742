//! Reads `key=value` pairs and JSON objects in place.
//!
//! A JSON library would refuse what logs really hold: invalid UTF-8, Go's `\x` escapes and
//! records cut short. Here a value that never closes runs to the end of the text.

use memchr::{memchr, memchr2, memmem};

/// A value as it stands in the log.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    pub raw: &'a [u8],
    quoting: Quoting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Quoting {
    None,
    Backslashes,
    /// klog's `key=<` form, where each line is indented by a tab.
    Block,
}

impl<'a> From<&'a [u8]> for Text<'a> {
    fn from(raw: &'a [u8]) -> Self {
        Self { raw, quoting: Quoting::None }
    }
}

impl Text<'_> {
    /// Appends the value as the component meant it.
    pub fn decode_into(&self, out: &mut Vec<u8>) {
        let mut rest = self.raw;
        match self.quoting {
            Quoting::None => {}
            Quoting::Backslashes => {
                while let Some(at) = memchr(b'\\', rest) {
                    out.extend_from_slice(&rest[..at]);
                    rest = unescape(&rest[at + 1..], out);
                }
            }
            Quoting::Block => {
                while let Some(at) = memchr(b'\n', rest) {
                    out.extend_from_slice(&rest[..=at]);
                    rest = &rest[at + 1..];
                    rest = rest.strip_prefix(b"\t").unwrap_or(rest);
                }
            }
        }
        out.extend_from_slice(rest);
    }
}

/// Decodes the Go or JSON escape that follows a backslash, and returns what is left.
fn unescape<'a>(text: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    let Some((&letter, rest)) = text.split_first() else {
        return text;
    };
    let hex =
        |digits: usize| u32::from_str_radix(str::from_utf8(rest.get(..digits)?).ok()?, 16).ok();
    let digits = match letter {
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        _ => {
            out.push(match letter {
                b'n' => b'\n',
                b't' => b'\t',
                b'r' => b'\r',
                b'a' => 0x07,
                b'b' => 0x08,
                b'v' => 0x0b,
                b'f' => 0x0c,
                b'"' | b'\\' | b'/' => letter,
                _ => return not_an_escape(text, out),
            });
            return rest;
        }
    };
    match hex(digits) {
        Some(byte) if letter == b'x' => out.push(byte as u8),
        Some(code) => {
            let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        None => return not_an_escape(text, out),
    }
    &rest[digits..]
}

fn not_an_escape<'a>(text: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    out.push(b'\\');
    text
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Pairs,
    Json,
}

/// The top-level fields, in order.
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    rest: &'a [u8],
    syntax: Syntax,
}

impl<'a> Fields<'a> {
    pub fn new(text: &'a [u8], syntax: Syntax) -> Self {
        Self { rest: text, syntax }
    }

    pub fn get(mut self, name: &str) -> Option<Text<'a>> {
        self.find(|(key, _)| *key == name.as_bytes()).map(|(_, value)| value)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub fn skip_value(&mut self) {
        self.rest = value(self.rest, self.syntax).1;
    }

    /// Moves to the next value and returns its key.
    #[inline]
    pub fn key(&mut self) -> Option<&'a [u8]> {
        let rest = self.rest.trim_ascii_start();
        let (key, rest) = match self.syntax {
            Syntax::Pairs => {
                let end = rest.iter().position(|byte| matches!(byte, b'=' | b'"' | b'\n'))?;
                (&rest[..end], rest[end..].strip_prefix(b"=")?)
            }
            Syntax::Json => {
                let [b'{' | b',', rest @ ..] = rest else {
                    return None;
                };
                let (key, rest) = string(rest.trim_ascii_start().strip_prefix(b"\"")?);
                (key.raw, rest.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start())
            }
        };
        self.rest = rest;
        Some(key)
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a [u8], Text<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let key = self.key()?;
        let (value, rest) = value(self.rest, self.syntax);
        self.rest = rest;
        Some((key, value))
    }
}

/// Splits klog's `"message" key=value` body. A printf body may start with a quote too.
pub fn structured(body: &[u8]) -> Option<(Text<'_>, Fields<'_>)> {
    let (message, rest) = string(body.strip_prefix(b"\"")?);
    let fields = Fields::new(rest, Syntax::Pairs);
    let has_pairs = || rest.starts_with(b" ") && fields.clone().key().is_some();
    (rest.trim_ascii().is_empty() || has_pairs()).then_some((message, fields))
}

/// The value at the start of `text`, and what follows it.
#[inline]
pub fn value(text: &[u8], syntax: Syntax) -> (Text<'_>, &[u8]) {
    let end = match text {
        [b'"', rest @ ..] => return string(rest),
        [b'<', b'\n' | b' ', rest @ ..] if syntax == Syntax::Pairs => return block(rest),
        [b'{' | b'[', ..] => Some(nested_length(text)),
        _ if syntax == Syntax::Pairs => memchr2(b' ', b'\n', text),
        _ => text.iter().position(|byte| matches!(byte, b',' | b'}')),
    };
    let (raw, rest) = text.split_at(end.unwrap_or(text.len()));
    (Text::from(raw), rest)
}

/// `text` starts after the opening quote.
#[inline]
fn string(text: &[u8]) -> (Text<'_>, &[u8]) {
    let mut quoting = Quoting::None;
    let mut from = 0;
    while let Some(found) = text.get(from..).and_then(quote_or_backslash) {
        let at = from + found;
        if text[at] == b'"' {
            return (Text { raw: &text[..at], quoting }, &text[at + 1..]);
        }
        quoting = Quoting::Backslashes;
        from = at + 2;
    }
    (Text { raw: text, quoting }, b"")
}

/// Keys and most values are so short that one word of eight bytes is quicker than a call.
#[inline]
fn quote_or_backslash(text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let Some((first, rest)) = text.split_first_chunk() else {
        return text.iter().position(|byte| matches!(byte, b'"' | b'\\'));
    };
    // The lowest set bit marks the first byte that equals the one looked for.
    let equal = |byte: u8| {
        let differences = u64::from_le_bytes(*first) ^ (ONES * u64::from(byte));
        differences.wrapping_sub(ONES) & !differences & (ONES << 7)
    };
    match equal(b'"') | equal(b'\\') {
        0 => memchr2(b'"', b'\\', rest).map(|at| at + 8),
        found => Some(found.trailing_zeros() as usize / 8),
    }
}

fn block(text: &[u8]) -> (Text<'_>, &[u8]) {
    let text = text.trim_ascii_start();
    // Without its newlines, the last `>` that stands alone is the best guess at the end.
    let end = memmem::find(text, b"\n >").map(|at| (at, at + 3));
    let end = end.or_else(|| memmem::rfind(text, b" >").map(|at| (at, at + 2)));
    let (end, after) = end.unwrap_or((text.len(), text.len()));
    (Text { raw: &text[..end], quoting: Quoting::Block }, &text[after..])
}

/// The length of the object or array at the start of `text`.
pub fn nested_length(text: &[u8]) -> usize {
    let mut depth = 0usize;
    let mut rest = text;
    while let Some((byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'"' => rest = string(rest).1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => break,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    text.len() - rest.len()
}

/// The strings of a JSON array.
pub fn strings_in(mut array: &[u8]) -> impl Iterator<Item = Text<'_>> {
    std::iter::from_fn(move || {
        let (text, rest) = string(&array[memchr(b'"', array)? + 1..]);
        array = rest;
        Some(text)
    })
}
