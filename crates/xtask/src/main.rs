//! `cargo xtask`: builds, tests, demonstrates and benchmarks Noggin, with all the set-up.

mod addon;
mod archive;
mod cargo;
mod commands;
mod cross;
mod godot;
mod licences;
mod paths;
mod platform;
mod process;
mod python;

use std::process::ExitCode;

use anyhow::{Result, bail};

use cross::Target;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  build                    leave the optimised library in addons/noggin/
  build --target TRIPLE    the same for another platform; further options go to Cargo
  package [--no-build]     write dist/noggin-VERSION.zip, with every library that was built
  demo                     train on handwritten digits in headless Godot
  demo --window            open the menu of six demos
  test [FILTER]            run the Rust and GDScript tests
  test --interop [--ray]   run the checks against Python's packages, and those against Ray
  test --export [FILTER]   run GDScript suites inside a release export
  test --valgrind [FILTER] run the kernels' tests, or these, under Valgrind
  test --package           install the zip in an empty project, and export a game with it
  test --clone [--cold]    the same with a build from a git clone
  test --target TRIPLE     run the core's tests under qemu or Wine; further options go to Cargo
  bench [FILTER] [--json]  time Noggin beside its peers (more under bench --help)
  reference                write docs/reference/ from the editor's help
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
        ["build", "--target", triple, options @ ..] => {
            println!("{}", addon::build_for(&Target { triple, options })?.display());
        }
        ["package"] => println!("{}", commands::package::build_and_write()?.display()),
        ["package", "--no-build"] => println!("{}", commands::package::write()?.display()),
        ["demo"] => commands::demo::run()?,
        ["demo", "--window"] => commands::demo::open_window()?,
        ["reference"] => commands::reference::run()?,
        ["lint"] => commands::lint::run()?,
        ["test"] => return commands::test::run(""),
        ["test", "--interop"] => commands::test::interop::run(false)?,
        ["test", "--interop", "--ray"] => commands::test::interop::run(true)?,
        ["test", "--export"] => return commands::test::export::run(""),
        ["test", "--export", filter] => return commands::test::export::run(filter),
        ["test", "--valgrind"] => return commands::test::run_in_valgrind("kernels::"),
        ["test", "--valgrind", filter] => return commands::test::run_in_valgrind(filter),
        ["test", "--package"] => return commands::test::package::of_zip(),
        ["test", "--clone"] => return commands::test::package::of_clone(false),
        ["test", "--clone", "--cold"] => return commands::test::package::of_clone(true),
        ["test", "--target", triple, options @ ..] => {
            return commands::test::run_for(&Target { triple, options });
        }
        ["test", filter] if !filter.starts_with('-') => return commands::test::run(filter),
        _ => bail!("cannot run `{}`\n{USAGE}", arguments.join(" ")),
    }
    Ok(ExitCode::SUCCESS)
}
