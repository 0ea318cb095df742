//! Reads the syntax of a pattern.

use memchr::memmem::Finder;

use super::{Pattern, Piece, Run, Until};
use crate::matcher::subject::{Names, Slot};

pub fn parse(source: &str, names: &mut Names) -> Result<Pattern, String> {
    let (mut wildcards, mut between, mut pieces) = (Vec::new(), Vec::new(), Vec::new());
    let mut rest = source;
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        let name = match letter {
            '*' => "*",
            '<' => {
                let (name, after) = rest
                    .split_once('>')
                    .ok_or("a < is never closed; write \\< for the character")?;
                rest = after;
                name
            }
            '$' if rest.is_empty() => {
                pieces.push(Piece::End);
                break;
            }
            '\\' => {
                let escaped = rest
                    .chars()
                    .next()
                    .filter(|it| "*<$\\".contains(*it))
                    .ok_or("a backslash goes before * < $ or \\")?;
                rest = &rest[1..];
                push_letter(&mut pieces, escaped);
                continue;
            }
            _ => {
                push_letter(&mut pieces, letter);
                continue;
            }
        };
        if pieces.last().map_or(!wildcards.is_empty(), |piece| piece.text().is_empty()) {
            return Err("there must be text between two wildcards or captures".to_owned());
        }
        let bare = name.strip_suffix('*').unwrap_or(name);
        let slot = if matches!(bare, "" | "_") { None } else { Some(names.capture(bare)?) };
        if bare == name {
            pieces.push(Piece::Word { slot, next: Vec::new(), space: None });
        } else {
            wildcards.push(slot);
            between.push(std::mem::take(&mut pieces));
        }
    }
    let mut between = between.into_iter().chain([pieces]);
    let first = between.next().unwrap_or_default();
    Ok(Pattern::Runs(first, wildcards.into_iter().zip(between).map(run).collect()))
}

fn push_letter(pieces: &mut Vec<Piece>, letter: char) {
    let mut buffer = [0; 4];
    let bytes = letter.encode_utf8(&mut buffer).as_bytes();
    match pieces.last_mut() {
        Some(Piece::Text(text)) => text.extend_from_slice(bytes),
        Some(Piece::Word { next, space, .. }) => {
            *space = space.or((letter == ' ').then_some(next.len()));
            next.extend_from_slice(bytes);
        }
        _ => pieces.push(Piece::Text(bytes.to_vec())),
    }
}

fn run((slot, mut pieces): (Option<Slot>, Vec<Piece>)) -> Run {
    let until = match &pieces[..] {
        [Piece::Text(text), Piece::End] if text.trim_ascii_end() == text => {
            Until::Suffix(text.clone())
        }
        [Piece::Text(text), ..] => Until::Text(Box::new(Finder::new(text).into_owned())),
        _ => Until::End,
    };
    Run { slot, until, rest: pieces.split_off(pieces.len().min(1)) }
}
