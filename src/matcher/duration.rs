//! Go's durations.

/// Reads `1m2.5s` or `850µs` as seconds, and a bare number as itself.
pub fn seconds(text: &[u8]) -> Option<f64> {
    let mut rest = str::from_utf8(text).ok()?.trim();
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    if rest.ends_with(is_numeric) {
        return rest.parse().ok().filter(|number: &f64| (0.0..1e18).contains(number));
    }
    let mut total = None;
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|letter| !is_numeric(letter))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let number: f64 = number.parse().ok()?;
        *total.get_or_insert(0.0) += match unit {
            "h" => number * 3600.0,
            "m" => number * 60.0,
            "s" => number,
            "ms" => number / 1e3,
            "µs" | "μs" | "us" => number / 1e6,
            "ns" => number / 1e9,
            _ => return None,
        };
        rest = after;
    }
    total.filter(|total| *total < 1e18)
}

#[cfg(test)]
mod tests {
    use super::seconds;

    #[test]
    fn reads_durations_and_numbers() {
        for (text, expected) in [
            ("800ms", 0.8),
            ("1m2.5s", 62.5),
            ("850µs", 0.00085),
            ("2h", 7200.0),
            ("0s", 0.0),
            ("42", 42.0),
        ] {
            assert_eq!(seconds(text.as_bytes()), Some(expected), "{text}");
        }
    }

    #[test]
    fn refuses_what_would_spoil_a_sum() {
        for text in [
            "",
            "s",
            "-1s",
            "-1",
            "NaN",
            "inf",
            "1e999",
            "1 fortnight",
            "1.2.3s",
            &format!("{}s", "9".repeat(400)),
        ] {
            assert_eq!(seconds(text.as_bytes()), None, "{text}");
        }
    }
}
