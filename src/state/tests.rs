use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use super::*;

const PATIENCE: Duration = Duration::from_secs(60);

fn saved(path: &Path) -> Option<String> {
    folder::read(path).unwrap()
}

#[test]
fn it_writes_only_on_change_and_only_for_its_owner() {
    let folder = tempfile::tempdir().unwrap();
    let (mut store, _) = Store::open::<String>(folder.path()).unwrap();
    let file = folder.path().join("state.json");
    store.save(&"one", PATIENCE);
    // While it is open, no later file can have its inode.
    let held = fs::File::open(&file).unwrap();
    let first = held.metadata().unwrap();
    store.save(&"one", PATIENCE);
    assert_eq!(fs::metadata(&file).unwrap().ino(), first.ino());
    assert_eq!(first.permissions().mode() & 0o777, 0o600);
    store.save(&"two", PATIENCE);
    assert_eq!(saved(folder.path()).as_deref(), Some("two"));
}

#[test]
fn in_a_shared_folder_the_group_can_take_the_state_over() {
    let folder = tempfile::tempdir().unwrap();
    share_with_group(folder.path()).unwrap();
    Store::open::<String>(folder.path()).unwrap().0.save(&"one", PATIENCE);
    let mode = fs::metadata(folder.path().join("state.json")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o660);
}

#[test]
fn after_a_power_cut_the_last_synced_state_is_used() {
    let folder = tempfile::tempdir().unwrap();
    let (mut store, _) = Store::open::<String>(folder.path()).unwrap();
    store.save_and_sync(&"synced", PATIENCE);
    store.save(&"in the page cache", PATIENCE);
    fs::write(folder.path().join("state.json"), "").unwrap();
    assert_eq!(saved(folder.path()).as_deref(), Some("synced"));
    assert!(folder.path().join("state.json.damaged").exists());
    // A kill before the next save must not lose it either.
    assert_eq!(saved(folder.path()).as_deref(), Some("synced"));
}

#[test]
fn a_failed_save_is_tried_again_though_nothing_has_changed() {
    let folder = tempfile::tempdir().unwrap();
    let (mut store, _) = Store::open::<String>(folder.path()).unwrap();
    let obstacle = folder.path().join("state.tmp");
    fs::create_dir(&obstacle).unwrap();
    store.save(&"one", PATIENCE);
    assert!(!store.is_healthy());
    fs::remove_dir(&obstacle).unwrap();
    store.save(&"one", PATIENCE);
    assert!(store.is_healthy());
    assert_eq!(saved(folder.path()).as_deref(), Some("one"));
}

#[test]
fn any_changed_byte_is_noticed() {
    let encoded = Encoded::new(&[10, 20]).unwrap();
    let bytes = [encoded.header().as_bytes(), &encoded.body].concat();
    assert_eq!(format::decode::<Vec<u8>>(&bytes).unwrap(), [10, 20]);
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1;
        assert!(format::decode::<Vec<u8>>(&damaged).is_err(), "byte {at}");
    }
}
