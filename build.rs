//! Has the linker keep seldom-run code together, so that its pages never become resident.

use std::env;

fn main() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/seldom-run.ld");
    println!("cargo::rerun-if-changed={script}");
    let setting = |name| env::var(name).unwrap_or_default();
    // The usual linkers, ld and lld, read such scripts; mold and gold do not.
    let flags = setting("CARGO_ENCODED_RUSTFLAGS") + &setting("RUSTC_LINKER");
    if setting("CARGO_CFG_TARGET_OS") == "linux"
        && !flags.contains("mold")
        && !flags.contains("gold")
    {
        println!("cargo::rustc-link-arg-bins=-T{script}");
    }
}
