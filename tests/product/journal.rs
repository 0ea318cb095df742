//! The journal reader on files that systemd wrote, kept in tests/journals.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::{FileExt, symlink};
use std::path::Path;
use std::time::{Duration, SystemTime};

use flate2::read::GzDecoder;
use kubelog_exporter::tail::journal::Losses;
use memchr::memmem;
use tempfile::TempDir;

use crate::support::Follower;

/// Compact and keyed, regular and keyed, regular and unkeyed.
const FORMATS: [&str; 3] = ["zstd", "lz4", "xz"];
const ONE_CORRUPTION: Losses = Losses { deleted: 0, corrupt: 1 };

fn k3s_text() -> String {
    let numbered: String = (1..=12).map(|n| format!("line {n}\n")).collect();
    format!("{numbered}{:02000}\nfirst\nsecond\ncut here\n", 7)
}

struct Fixture {
    folder: TempDir,
    file: File,
    bytes: Vec<u8>,
}

impl Fixture {
    fn new(format: &str) -> Self {
        let journals = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/journals");
        let packed = File::open(journals.join(format!("{format}.journal.gz"))).unwrap();
        let mut bytes = Vec::new();
        GzDecoder::new(packed).read_to_end(&mut bytes).unwrap();
        let folder = TempDir::new().unwrap();
        let file = File::create(folder.path().join("system.journal")).unwrap();
        file.write_all_at(&bytes, 0).unwrap();
        Self { folder, file, bytes }
    }

    fn follower(&self) -> Follower {
        Follower::new(vec![self.folder.path().into()])
    }

    fn find(&self, text: &str) -> usize {
        memmem::find(&self.bytes, text.as_bytes()).unwrap()
    }

    fn number(&self, at: usize) -> usize {
        u64::from_le_bytes(*self.bytes[at..].first_chunk().unwrap()) as usize
    }

    fn overwrite(&self, at: usize, bytes: &[u8]) {
        self.file.write_all_at(bytes, at as u64).unwrap();
    }
}

/// The files also hold another unit's entries that claim to be from k3s or about it.
#[test]
fn every_format_gives_the_same_cri_lines() {
    for format in FORMATS {
        let fixture = Fixture::new(format);
        let mut follower = fixture.follower();
        follower.catch_up();
        let framed = String::from_utf8_lossy(&follower.framed);
        assert!(framed.starts_with("2026-01-02T03:04:05.250001000Z stderr F line 1\n"));
        assert!(framed.ends_with(
            "2026-01-02T03:04:12.000028000Z stderr F first\n\
             2026-01-02T03:04:12.000028000Z stderr F second\n\
             2026-01-02T03:04:12.250029000Z stderr P cut\n\
             2026-01-02T03:04:12.500030000Z stderr F  here\n"
        ));
        follower.expect(&k3s_text());
    }
}

#[test]
fn a_position_of_the_first_release_resumes() {
    let fixture = Fixture::new("zstd");
    let mut follower = fixture.follower();
    // Ten entries were read from this file, and the eleventh from a copy in another folder.
    let saved = r#"{"units":{"k3s.service":{"lines":{
        "files":[["1f467bb851aa4b66",10]],
        "fronts":[{"folder":"/run/log/journal","boot":"0123456789abcdef","monotonic_micros":21,"rank":1}],
        "last_entry_micros":1767323050250021}}},
        "series":{"1f467bb851aa4b66":21}}"#;
    follower.resume(&["k3s"], saved);
    let time = SystemTime::UNIX_EPOCH + Duration::from_micros(1_767_323_050_250_021);
    assert_eq!(follower.journal.last_entry(0), Some(time));
    follower.expect(k3s_text().split_once("line 11\n").unwrap().1);
}

#[test]
fn an_added_unit_reads_its_history_and_a_returning_one_does_not() {
    let fixture = Fixture::new("zstd");
    let mut follower = fixture.follower();
    follower.expect(&k3s_text());
    follower.restart(&["sshd.service", "absent"]);
    follower.catch_up();
    assert_eq!(follower.take_text().matches("other").count(), 12);
    assert_eq!(follower.journal.last_entry(1), None);
    follower.restart(&["k3s"]);
    follower.expect("");
}

#[test]
fn a_unit_or_a_file_with_two_names_counts_once() {
    let fixture = Fixture::new("zstd");
    symlink(".", fixture.folder.path().join("again")).unwrap();
    let mut follower = fixture.follower();
    follower.resume(&["k3s", "k3s.service"], "{}");
    follower.journal.look();
    let mut units = Vec::new();
    while follower.journal.read(&mut |unit, _| units.push(unit)) {}
    assert_eq!((units, follower.journal.files()), (vec![0], 1));
    assert!(follower.journal.last_entry(1).is_some());
}

#[test]
fn a_folder_that_comes_late_and_goes_for_a_while_is_read_once() {
    let fixture = Fixture::new("zstd");
    let parent = TempDir::new().unwrap();
    let mount = parent.path().join("journal");
    let mut follower = Follower::new(vec![mount.clone()]);
    for text in [k3s_text(), String::new()] {
        follower.expect("");
        follower.restart(&["k3s"]);
        symlink(fixture.folder.path(), &mount).unwrap();
        follower.expect(&text);
        fs::remove_file(&mount).unwrap();
    }
}

#[test]
fn an_entry_waits_until_journald_has_linked_all_its_fields() {
    let fixture = Fixture::new("lz4");
    // The last thing that journald writes for an entry is its last field's count of entries.
    let count = fixture.find("MESSAGE=after") - 8;
    fixture.overwrite(count, &[0]);
    let mut follower = fixture.follower();
    follower.resume(&["huge"], "{}");
    follower.catch_up();
    follower.journal.take_losses();
    follower.expect("");
    fixture.overwrite(count, &[1]);
    follower.expect("after\n");
}

#[test]
fn an_oversized_message_is_one_loss() {
    for format in FORMATS {
        let fixture = Fixture::new(format);
        let mut follower = fixture.follower();
        follower.resume(&["huge"], "{}");
        follower.catch_up();
        assert_eq!(follower.journal.take_losses(), ONE_CORRUPTION);
        follower.expect("after\n");
    }
}

#[test]
fn a_damaged_entry_costs_only_itself_and_is_reported_once() {
    let fixture = Fixture::new("lz4");
    fixture.overwrite(fixture.find("MESSAGE=line 5") - 64, &[0; 64]);
    let mut follower = fixture.follower();
    follower.catch_up();
    assert_eq!(follower.journal.take_losses(), ONE_CORRUPTION);
    follower.restart(&["k3s"]);
    follower.expect(&k3s_text().replace("line 5\n", ""));
}

#[test]
fn a_file_that_is_no_journal_is_unreadable_until_it_goes() {
    let fixture = Fixture::new("zstd");
    let junk = fixture.folder.path().join("system@1.journal~");
    fs::write(&junk, [0; 4096]).unwrap();
    let mut follower = fixture.follower();
    follower.catch_up();
    let unreadable = follower.journal.unreadable();
    let unreadable: Vec<_> = unreadable.map(|(path, e)| (path, e.kind())).collect();
    assert_eq!(unreadable, [(junk.as_path(), ErrorKind::InvalidData)]);
    fs::remove_file(junk).unwrap();
    follower.expect(&k3s_text());
}

#[test]
fn a_file_cut_short_is_never_taken_for_a_whole_one() {
    let fixture = Fixture::new("zstd");
    let ends = fixture.find("MESSAGE=line 1")..fixture.find("MESSAGE= here");
    for end in ends.step_by(61).rev().chain([4096, 100]) {
        fixture.file.set_len(end as u64).unwrap();
        let mut follower = fixture.follower();
        follower.catch_up();
        follower.catch_up();
        let unreadable = follower.journal.unreadable().count();
        assert!(follower.journal.take_losses().corrupt > 0 || unreadable > 0);
        assert!(k3s_text().starts_with(&follower.take_text()), "{end}");
    }
}

#[test]
fn no_damage_makes_reading_panic_or_go_on_for_ever() {
    let mut random = fastrand::Rng::with_seed(7);
    for format in FORMATS {
        let fixture = Fixture::new(format);
        let objects = fixture.number(104) + fixture.number(112)..fixture.number(136);
        for _ in 0..1500 {
            let mut places = [0; 6];
            for place in &mut places {
                let in_header = random.u8(..20) == 0;
                *place = random.usize(if in_header { 0..208 } else { objects.clone() }) & !7;
                let value = match random.u8(..4) {
                    0 => random.usize(objects.clone()) as u64 & !7,
                    1 => u64::MAX - random.u64(..64),
                    2 => random.u64(..) >> random.u8(..64),
                    _ => fixture.number(*place) as u64 ^ 1 << random.u8(..64),
                };
                fixture.overwrite(*place, &value.to_le_bytes());
            }
            let mut follower = fixture.follower();
            for _ in 0..2 {
                follower.journal.look();
                follower.journal.unread_bytes();
                assert!((0..100).any(|_| !follower.step()), "{format} {places:?}");
            }
            for place in places {
                fixture.overwrite(place, &fixture.bytes[place..][..8]);
            }
        }
    }
}
