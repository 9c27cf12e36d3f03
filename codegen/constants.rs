//! Writes the enum constants, their names for messages, and the list of extensions.

use super::table::Table;
use std::collections::BTreeMap;

pub fn constants(table: &Table) -> String {
    table
        .registry
        .enums
        .iter()
        .map(|(name, value)| format!("pub const {name}: u32 = {value:#x};\n"))
        .collect()
}

/// One name for each value that we know: the oldest, which is the one without a suffix where there is one.
pub fn names(table: &Table) -> String {
    let mut names = BTreeMap::new();
    for name in table.enums() {
        // Masks and small numbers mean different things to different commands.
        match table.registry.enums.get(name) {
            Some(&value) if (0x100..=0xffff).contains(&value) && !name.ends_with("_BIT") => {
                names.entry(value).or_insert(&name["GL_".len()..]);
            }
            _ => {}
        }
    }
    let values: Vec<_> = names.keys().collect();
    let text = names.values().copied().collect::<Vec<_>>().join(" ");
    format!("static VALUES: [u16; {}] = {values:?};\nstatic NAMES: &str = {text:?};\n", values.len())
}

pub fn extensions(table: &Table) -> String {
    format!("&{:?}", table.extensions)
}
