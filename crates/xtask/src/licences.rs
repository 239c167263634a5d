//! The licences of what is compiled into the library.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::platform::Platform;
use crate::{cargo, process};

const INTRODUCTION: &str = "\
Noggin's libraries contain Rust's standard library (MIT OR Apache-2.0, by the Rust Project's
contributors) and these crates, unchanged. Each one's source is at the address given.
";

/// The licences that a closed game can ship under, the least demanding first.
const ACCEPTED: [&str; 8] =
    ["MIT", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "Zlib", "Unicode-3.0", "MPL-2.0"];

/// A list of the crates, then each distinct licence text with the crates that it covers.
pub fn notices(platforms: &[&Platform]) -> Result<String> {
    let linked = linked_crates(platforms)?;
    let metadata = cargo::metadata(&[])?;
    let mut notices = format!("{INTRODUCTION}\n");
    let mut texts = BTreeMap::<String, (String, Vec<String>)>::new();
    for package in metadata["packages"].as_array().context("Cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        // Our own crates have no source.
        if !linked.contains(&title) || package["source"].is_null() {
            continue;
        }
        notices += &format!("{title}: {}\n    {}\n", field("license"), field("repository"));
        for text in texts_of(package).with_context(|| format!("the licence of {title}"))? {
            let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
            texts.entry(words).or_insert((text, Vec::new())).1.push(title.clone());
        }
    }
    for (text, titles) in texts.values() {
        let rule = "=".repeat(79);
        notices += &format!("\n{rule}\n{}\n{rule}\n\n{}\n", titles.join("\n"), text.trim_end());
    }
    Ok(notices)
}

/// As `NAME vVERSION`. Macros and build scripts leave no code of their own in the library.
fn linked_crates(platforms: &[&Platform]) -> Result<BTreeSet<String>> {
    let mut tree = cargo::command();
    // Stable Rust refuses the web build's flags even when asked only about the target.
    tree.env("CARGO_ENCODED_RUSTFLAGS", "");
    tree.args(["tree", "--edges=normal,no-proc-macro", "--prefix=none"]);
    tree.args(["--package", cargo::EXTENSION]);
    for triple in platforms.iter().flat_map(|platform| platform.triples) {
        tree.args(["--target", triple]);
    }
    let title = |line: &str| line.split(' ').take(2).collect::<Vec<_>>().join(" ");
    Ok(process::read(&mut tree)?.lines().map(title).collect())
}

/// The crate's own licence files, or else the standard texts under its authors' names.
fn texts_of(package: &Value) -> Result<Vec<String>> {
    let chosen = choose(package["license"].as_str().context("it declares none")?)?;
    let manifest = Path::new(package["manifest_path"].as_str().unwrap_or_default());
    let mut files = BTreeSet::new();
    for entry in fs::read_dir(manifest.parent().context("it has no folder")?)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let is_notice = ["LICEN", "COPY", "NOTICE"].iter().any(|start| name.starts_with(start));
        files.extend((is_notice && entry.path().is_file()).then(|| entry.path()));
    }
    if !files.is_empty() {
        return files.iter().map(|file| Ok(fs::read_to_string(file)?.replace('\r', ""))).collect();
    }
    let authors = package["authors"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let authors: Vec<_> = authors.collect();
    let holders = if authors.is_empty() { "its authors".into() } else { authors.join(", ") };
    let fill_in = |id: &spdx::LicenseId| id.text().replace("<year> <copyright holders>", &holders);
    Ok(chosen.iter().map(fill_in).collect())
}

/// The accepted licences that together satisfy an SPDX expression.
fn choose(expression: &str) -> Result<Vec<spdx::LicenseId>> {
    let accepted: Vec<_> =
        ACCEPTED.into_iter().map(spdx::Licensee::parse).collect::<Result<_, _>>()?;
    let chosen = spdx::Expression::parse_mode(expression, spdx::ParseMode::LAX)?
        .minimized_requirements(&accepted)
        .with_context(|| format!("{expression} is not among {}", ACCEPTED.join(", ")))?;
    Ok(chosen.iter().filter_map(|requirement| requirement.license.id()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(expression: &str) -> Vec<&'static str> {
        choose(expression).unwrap().iter().map(|id| id.name).collect()
    }

    #[test]
    fn one_alternative_and_every_addition_is_chosen() {
        assert_eq!(names("Apache-2.0/MIT"), ["MIT"]);
        assert_eq!(names("(Apache-2.0 OR MIT) AND BSD-3-Clause"), ["MIT", "BSD-3-Clause"]);
    }

    #[test]
    fn every_platform_has_its_notices() {
        let notices = notices(&crate::platform::ALL.each_ref()).unwrap();
        assert!(notices.contains("windows-sys v") && notices.contains("godot-core v"));
        assert!(!notices.contains("godot-macros v") && !notices.contains("noggin-core v"));
    }

    #[test]
    fn a_licence_that_would_bind_games_is_refused() {
        assert!(choose("GPL-3.0-only").unwrap_err().to_string().contains("GPL-3.0-only"));
    }
}
