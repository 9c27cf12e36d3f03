//! Turns the Khronos registry and our table of commands into source text. `README.md` here gives the syntax.

mod arguments;
mod commands;
mod constants;
mod exports;
mod registry;
mod table;

use std::path::Path;

/// Returns each generated file with its name.
pub fn generate(folder: &Path) -> Vec<(&'static str, String)> {
    let table = table::Table::read(folder);
    vec![
        ("constants.rs", constants::constants(&table)),
        ("enum_names.rs", constants::names(&table)),
        ("extensions.rs", constants::extensions(&table)),
        ("commands.rs", commands::commands(&table)),
        ("exports.rs", exports::exports(&table)),
    ]
}

/// Formats each item and joins them with commas.
fn comma_separated<T>(items: impl IntoIterator<Item = T>, format: impl FnMut(T) -> String) -> String {
    items.into_iter().map(format).collect::<Vec<_>>().join(", ")
}
