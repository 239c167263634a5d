//! `cargo xtask`: builds, tests, demonstrates and benchmarks Noggin, with all the set-up.

mod addon;
mod cargo;
mod commands;
mod godot;
mod paths;
mod process;
mod python;

use std::process::ExitCode;

use anyhow::{Result, bail};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  build                    leave the optimised library in addons/noggin/
  demo                     train on handwritten digits in headless Godot
  test [FILTER]            run the Rust and GDScript tests
  test --interop [--ray]   run the checks against Python's packages, and those against Ray
  bench [FILTER] [--json]  time Noggin beside its peers (more under bench --help)
  lint                     check the format, lints and types of Rust and GDScript";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    dispatch(&arguments).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn dispatch(arguments: &[&str]) -> Result<ExitCode> {
    match arguments {
        ["bench", options @ ..] => commands::bench::run(options)?,
        [] | ["help"] | [.., "--help" | "-h"] => println!("{USAGE}"),
        ["build"] => println!("{}", addon::build()?.display()),
        ["demo"] => commands::demo::run()?,
        ["lint"] => commands::lint::run()?,
        ["test"] => return commands::test::run(""),
        ["test", "--interop"] => commands::test::interop::run(false)?,
        ["test", "--interop", "--ray"] => commands::test::interop::run(true)?,
        ["test", filter] => return commands::test::run(filter),
        _ => bail!("cannot run `{}`\n{USAGE}", arguments.join(" ")),
    }
    Ok(ExitCode::SUCCESS)
}
