//! The hash functions of a journal file's index.

use siphasher::sip::SipHasher24;

/// Files from systemd 246 on have a key.
pub fn hash(key: Option<&[u8; 16]>, payload: &[u8]) -> u64 {
    match key {
        Some(key) => SipHasher24::new_with_key(key).hash(payload),
        None => lookup3(payload),
    }
}

/// Bob Jenkins's `hashlittle2`, with its first result as the upper half.
fn lookup3(payload: &[u8]) -> u64 {
    let mut state = [0xdead_beef_u32.wrapping_add(payload.len() as u32); 3];
    let mut blocks = payload.chunks(12).peekable();
    while let Some(block) = blocks.next() {
        for (at, &byte) in block.iter().enumerate() {
            state[at / 4] = state[at / 4].wrapping_add(u32::from(byte) << (at % 4 * 8));
        }
        if blocks.peek().is_some() {
            for (round, bits) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
                let [x, y, z] = [round % 3, (round + 1) % 3, (round + 2) % 3];
                state[x] = state[x].wrapping_sub(state[z]) ^ state[z].rotate_left(bits);
                state[z] = state[z].wrapping_add(state[y]);
            }
        } else {
            for (round, bits) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
                let [y, z] = [(round + 1) % 3, (round + 2) % 3];
                state[z] = (state[z] ^ state[y]).wrapping_sub(state[y].rotate_left(bits));
            }
        }
    }
    u64::from(state[2]) << 32 | u64::from(state[1])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookup3_gives_the_values_that_its_author_published() {
        assert_eq!(lookup3(b""), 0xdead_beef_dead_beef);
        assert_eq!(lookup3(b"Four score and seven years ago"), 0x1777_0551_ce72_26e6);
    }
}
