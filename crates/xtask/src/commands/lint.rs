//! `cargo xtask lint`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail, ensure};

use crate::godot::{self, Godot};
use crate::{addon, cargo, paths, process, python};

/// Projects whose own settings make an untyped declaration an error.
const TYPED_PROJECTS: [&str; 2] = ["benches", "demo_project"];

/// Godot hides warnings in addons: `exclude_addons` lifts that up to 4.5, `directory_rules` after.
const STRICT_PROJECT: &str = "\
config_version=5
[debug]
gdscript/warnings/untyped_declaration=2
gdscript/warnings/exclude_addons=false
gdscript/warnings/directory_rules={\"res://addons\": 1}
";

type Check = fn() -> Result<()>;

pub fn run() -> Result<()> {
    let checks: [(&str, Check); 5] = [
        ("rustfmt", rustfmt),
        ("gdformat", || gdtoolkit("formatter", &["--check"])),
        ("gdlint", || gdtoolkit("linter", &[])),
        ("clippy", clippy),
        ("GDScript types", gdscript_types),
    ];
    let mut failed = Vec::new();
    for (name, check) in checks {
        eprintln!("Checking {name}");
        if let Err(error) = check() {
            eprintln!("{name}: {error:#}");
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}

fn rustfmt() -> Result<()> {
    process::run(cargo::command().args(["fmt", "--all", "--check"]))?;
    process::run(cargo::command().args(["fmt", "--check", "--manifest-path"]).arg(fuzzers()))
}

fn clippy() -> Result<()> {
    let targets = ["clippy", "--release", "--workspace", "--all-targets"];
    process::run(cargo::command().args(targets).args(["--", "-D", "warnings"]))?;
    // Without libFuzzer itself, which needs a C++ compiler.
    let mut command = cargo::command();
    command.args(["clippy", "--no-default-features", "--manifest-path"]).arg(fuzzers());
    process::run(command.args(["--", "-D", "warnings"]))
}

/// They are outside the workspace.
fn fuzzers() -> PathBuf {
    paths::repository("fuzz/Cargo.toml")
}

fn gdtoolkit(tool: &str, options: &[&str]) -> Result<()> {
    let requirements = paths::repository("crates/xtask/lint-requirements.txt");
    let mut command = Command::new(python::environment("lint", &requirements)?);
    command.current_dir(paths::repository(""));
    command.args(["-m", &format!("gdtoolkit.{tool}")]).args(options);
    for dir in [addon::FOLDER, "tests"].into_iter().chain(TYPED_PROJECTS) {
        let scripts = paths::scripts_in(&paths::repository(dir))?;
        command.args(scripts.iter().map(|script| format!("{dir}/{script}")));
    }
    process::run(&mut command)
}

fn gdscript_types() -> Result<()> {
    let godot = Godot::find(godot::OLDEST_SUPPORTED)?;
    addon::build()?;
    let host = tempfile::tempdir()?;
    fs::write(host.path().join("project.godot"), STRICT_PROJECT)?;
    check_types(&godot, host.path(), &host.path().join(addon::FOLDER))?;
    for project in TYPED_PROJECTS.map(paths::repository) {
        check_types(&godot, &project, &project)?;
    }
    Ok(())
}

/// Has Godot compile every script in `dir`, a folder of `project`.
fn check_types(godot: &Godot, project: &Path, dir: &Path) -> Result<()> {
    addon::install(project)?;
    let compile = |script: &Path| {
        let mut command = godot.headless(project);
        command.args(["--check-only", "--script"]).arg(script);
        process::log(command, Duration::from_secs(120), |_| ())
    };

    // The settings behind this check have been renamed before, so prove that they bite.
    let canary = tempfile::Builder::new().prefix("untyped_").suffix(".gd").tempfile_in(dir)?;
    fs::write(&canary, "var untyped = 1\n")?;
    let refused = compile(canary.path())?.lines.iter().any(|line| line.contains("no static type"));
    ensure!(refused, "Godot accepts an untyped declaration in {}", dir.display());
    drop(canary);

    for script in paths::scripts_in(dir)? {
        let log = compile(&dir.join(&script))?;
        if godot::trouble(&log).is_some() {
            bail!("{script} does not compile:\n{}", log.lines.join("\n"));
        }
    }
    Ok(())
}
