//! Generates the entry points, list commands and enum constants from the registry and `codegen/commands/`.

mod codegen;

use std::env;
use std::path::{Path, PathBuf};

fn main() {
    println!("cargo:rerun-if-changed=codegen");
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo names the package folder"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo names the output folder"));
    for (name, text) in codegen::generate(&root.join("codegen")) {
        codegen::write_if_changed(&out.join(name), &text);
    }
    if let Some(argument) = link_argument(&root) {
        println!("cargo:rustc-cdylib-link-arg={argument}");
    }
}

fn link_argument(root: &Path) -> Option<String> {
    let ordinals = || {
        println!("cargo:rerun-if-changed=opengl32.def");
        root.join("opengl32.def").display().to_string()
    };
    match (env::var("CARGO_CFG_TARGET_OS").ok()?.as_str(), env::var("CARGO_CFG_TARGET_ENV").ok()?.as_str()) {
        // Our own references to exports must reach us, not another libGL in the process; and our threads
        // must outlive a `dlclose`.
        ("linux", _) => Some("-Wl,-Bsymbolic,-soname,libGL.so.1,-z,nodelete".into()),
        ("windows", "msvc") => Some(format!("/DEF:{}", ordinals())),
        ("windows", _) => Some(ordinals()),
        _ => None,
    }
}
