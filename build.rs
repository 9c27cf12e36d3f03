//! Generates the entry points, list commands and enum constants from the registry and `codegen/commands/`.

mod codegen;

use std::{env, fs, path::PathBuf};

fn main() {
    println!("cargo:rerun-if-changed=codegen");
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo names the package folder"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo names the output folder"));
    for (name, text) in codegen::generate(&root.join("codegen")) {
        let path = out.join(name);
        // An untouched file keeps the incremental build warm.
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            fs::write(&path, text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        }
    }
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // Our own references to exports must reach us, not another libGL in the process.
        println!("cargo:rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    }
}
