//! The libFuzzer entry point of all fuzz targets. `scripts/fuzz.sh` builds and runs it.
//!
//! The targets share one binary, since each binary would link polars. Environment variables select the target:
//!
//! - `FUZZ_TARGET`: the name of the target. Without it, the binary lists each target's name, fixture and input file.
//! - `FUZZ_DIRECTORY`: a scratch copy of the target's fixture, in which each input overwrites the input file.

#![no_main]

mod checks;
mod targets;

use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, fs, process};

use targets::{TARGETS, Target};

static SELECTION: OnceLock<(&Target, PathBuf)> = OnceLock::new();

fn select_target() -> (&'static Target, PathBuf) {
    let Ok(name) = env::var("FUZZ_TARGET") else {
        for target in TARGETS {
            println!("{} {} {}", target.name, target.fixture, target.input_path);
        }
        process::exit(0);
    };
    let target = TARGETS
        .iter()
        .find(|target| target.name == name)
        .expect("FUZZ_TARGET names a target");
    let directory = PathBuf::from(env::var_os("FUZZ_DIRECTORY").expect("FUZZ_DIRECTORY is set"));

    // A target whose fixture is rejected would exercise only the first error path.
    if let Err(error) = (target.check)(&directory, &directory.join(target.input_path)) {
        panic!("the fixture of target `{name}` is invalid: {error}");
    }
    (target, directory)
}

libfuzzer_sys::fuzz_target!(
    init: {
        SELECTION.get_or_init(select_target);
    },
    |input: &[u8]| {
        let (target, directory) = SELECTION.get().expect("`init` has selected a target");
        let input_path = directory.join(target.input_path);
        fs::write(&input_path, input).expect("FUZZ_DIRECTORY is writable");
        // Rejecting an input is correct. A panic, a timeout or excessive memory use is a bug.
        let _ = (target.check)(directory, &input_path);
    }
);
