//! `cargo xtask`: builds, tests, demonstrates and benchmarks Noggin, with all the set-up.

mod addon;
mod archive;
mod browser;
mod cargo;
mod commands;
mod cross;
mod godot;
mod jobs;
mod licences;
mod paths;
mod platform;
mod process;
mod python;
mod tally;
mod toolchain;

use std::process::ExitCode;

use anyhow::{Result, bail};

use commands::test::{self, export, interop, package, platforms, rust};
use cross::Target;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  build                    leave the optimised library in addons/noggin/
  build --target NAME      the same for players of a platform, named as in addons/noggin/bin/
                           or by a Rust triple; further options go to Cargo
  package [--no-build]     write dist/noggin-VERSION.zip, with every library that was built
  package --all            first build the library of every platform that this machine can
  demo                     train on handwritten digits in headless Godot
  demo --window            open the menu of demos
  test [FILTER]            run the Rust and GDScript tests
  test --godot [FILTER]    run only the GDScript tests, and build no Rust test
  test --crate NAME [FILTER]
                           run only the tests of one crate, such as noggin-rl
  test --interop [--ray]   run the checks against Python's packages, and those against Ray
  test --export [FILTER]   run GDScript suites inside a release export
  test --valgrind [FILTER] run the kernels' tests, or these, under Valgrind
  test --package           install the zip in an empty project, and export a game with it
  test --clone [--cold]    the same with a build from a git clone
  test --on PLATFORM [FILTER]
                           run GDScript suites in a Godot for windows, arm64, web or web-threads,
                           or in one with double precision: double
  test --target NAME       run the core's tests under qemu or Wine; further options go to Cargo
  bench [FILTER] [--json]  time Noggin beside its peers (more under bench --help)
  bench --web              time the web library beside ONNX Runtime Web, in Chromium
  reference                write docs/reference/ from the editor's help
  lint                     check the format, lints and types of Rust, GDScript and Python
  lint --no-build          the same without clippy and GDScript's types, which need a build
  ci                       run every check";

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
        ["bench", "--web"] => commands::bench::run_in_browser()?,
        ["bench", options @ ..] => commands::bench::run(options)?,
        [] | ["help"] | [.., "--help" | "-h"] => println!("{USAGE}"),
        ["build"] => println!("{}", addon::build()?.display()),
        ["build", "--target", name, options @ ..] => {
            println!("{}", addon::build_for(&Target::named(name, options)?)?.display());
        }
        ["package"] => println!("{}", commands::package::build_and_write()?.display()),
        ["package", "--no-build"] => println!("{}", commands::package::write()?.display()),
        ["package", "--all"] => println!("{}", commands::package::build_all_and_write()?.display()),
        ["demo"] => commands::demo::run()?,
        ["demo", "--window"] => commands::demo::open_window()?,
        ["reference"] => commands::reference::run()?,
        ["lint"] => commands::lint::run()?,
        ["lint", "--no-build"] => commands::lint::run_without_build()?,
        ["ci"] => return commands::ci::run(),
        ["test"] => return test::run(""),
        ["test", "--godot"] => return test::run_suites(""),
        ["test", "--godot", filter] => return test::run_suites(filter),
        ["test", "--crate", name] => return rust::run_crate(name, "")?.conclude(""),
        ["test", "--crate", name, filter] => {
            return rust::run_crate(name, filter)?.conclude(filter);
        }
        ["test", "--on", name] => return platforms::run(name, "")?.conclude(""),
        ["test", "--on", name, filter] => return platforms::run(name, filter)?.conclude(filter),
        ["test", "--interop"] => interop::run(false)?,
        ["test", "--interop", "--ray"] => interop::run(true)?,
        ["test", "--export"] => return export::run("")?.conclude(""),
        ["test", "--export", filter] => return export::run(filter)?.conclude(filter),
        ["test", "--valgrind"] => return rust::run_in_valgrind("kernels::")?.conclude(""),
        ["test", "--valgrind", filter] => return rust::run_in_valgrind(filter)?.conclude(filter),
        ["test", "--package"] => return package::of_zip()?.conclude(""),
        ["test", "--clone"] => return package::of_clone(false)?.conclude(""),
        ["test", "--clone", "--cold"] => return package::of_clone(true)?.conclude(""),
        ["test", "--target", name, options @ ..] => {
            return rust::run_core_for(&Target::named(name, options)?)?.conclude("");
        }
        ["test", filter] if !filter.starts_with('-') => return test::run(filter),
        _ => bail!("cannot run `{}`\n{USAGE}", arguments.join(" ")),
    }
    Ok(ExitCode::SUCCESS)
}
