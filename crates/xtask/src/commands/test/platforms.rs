//! `cargo xtask test --on PLATFORM`: the GDScript suites in another platform's Godot.

use std::fs;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use super::gdscript::{self, Suite, Suites};
use super::{ctrl_c, export};
use crate::cross::Target;
use crate::godot::{self, Godot, Preset};
use crate::jobs::{self, Job};
use crate::tally::Tally;
use crate::{addon, browser, cargo, paths, process};

/// Without a filter, the suites that an emulator runs.
const BRIEF: [&str; 12] = [
    "agents/test_policy",
    "agents/test_quantized",
    "files/",
    "models/",
    "numerics/",
    "onnx/test_export",
    "onnx/test_files",
    "onnx/test_import",
    "onnx/test_plans",
    "tensor/",
    "test_noggin",
    "test_platform",
];
/// A browser runs these too.
const TRAINING: [&str; 4] = ["agents/", "evolution/", "onnx/", "training/"];
/// To one Godot, which takes longer to start there than most suites take to run.
const SUITES_AT_ONCE: usize = 12;
/// Without a filter, an unoptimised Godot leaves these out. They would learn for minutes.
const LONG: [&str; 3] = ["demos/", "learning/", "manual/"];
/// Neither an emulator nor a browser can start a program.
const STARTING_PROGRAMS: [&str; 4] =
    ["OS.execute", "child_godot", "command_suite", "gmind/game.gd"];
const STARTING_THREADS: [&str; 2] = ["Thread.new", "WorkerThreadPool"];
/// These compare with what G-Mind drew, and with double precision Godot draws other numbers.
const OF_SINGLE_PRECISION: [&str; 2] = ["gmind/test_goldens", "gmind/test_migrated_game"];
/// Windows 10 has these, and all whose names begin with `api-ms-win-`.
const WINDOWS_LIBRARIES: &str = "advapi32 bcrypt bcryptprimitives combase dxgi kernel32 msvcrt ntdll \
    ole32 oleaut32 propsys rpcrt4 setupapi user32 userenv ws2_32";

pub fn run(platform: &str, filter: &str) -> Result<Tally> {
    match platform {
        "windows" => on_windows(filter),
        "arm64" => on_arm64(filter),
        "double" => with_double_precision(filter),
        "web" => in_browser(false, filter),
        "web-threads" => in_browser(true, filter),
        _ => bail!("unknown platform {platform}; use windows, arm64, double, web or web-threads"),
    }
}

fn is_among(suite: &Suite, starts: &[&str]) -> bool {
    starts.iter().any(|start| suite.path.starts_with(start))
}

fn not_mentioning(suites: Vec<Suite>, words: &[&str]) -> Result<Vec<Suite>> {
    let mut kept = Vec::new();
    for suite in suites {
        if !suite.mentions(words)? {
            kept.push(suite);
        }
    }
    Ok(kept)
}

fn brief_suites(filter: &str, further: &[&str], unable: &[&str]) -> Result<Vec<Suite>> {
    let mut chosen = Suite::matching(filter)?;
    chosen.retain(|it| !filter.is_empty() || is_among(it, &BRIEF) || is_among(it, further));
    not_mentioning(chosen, unable)
}

fn unoptimised_suites(filter: &str) -> Result<Vec<Suite>> {
    let mut chosen = Suite::matching(filter)?;
    chosen.retain(|it| !filter.is_empty() || !is_among(it, &LONG));
    Ok(chosen)
}

fn with_double_precision(filter: &str) -> Result<Tally> {
    let (godot, folder) = (Godot::with_double_precision()?, tempfile::tempdir()?);
    let api_file = Some(godot.api_file()?);
    let target = Target { api_file, ..Target::named("linux-x86_64-double", &[])? };
    let suites = Suites::prepare_for(godot, &target, folder.path())?;
    // This Godot is built without a renderer.
    let mut chosen = not_mentioning(unoptimised_suites(filter)?, &["support/display.gd"])?;
    chosen.retain(|it| !is_among(it, &OF_SINGLE_PRECISION));
    let (with_editor, mut jobs) = suites.jobs_of(chosen, &suites.available_kernels()?[..1])?;
    jobs.insert(0, Job::in_turn(with_editor));
    Ok(jobs::run(jobs))
}

fn on_windows(filter: &str) -> Result<Tally> {
    let (target, folder) = (
        Target::named("windows-x86_64", &[])?,
        tempfile::Builder::new().prefix("Моя игра ").tempdir()?,
    );
    let suites = Suites::prepare_for(Godot::for_windows()?, &target, folder.path())?;
    let chosen = unoptimised_suites(filter)?;
    let (mut with_editor, mut jobs) = suites.jobs_of(chosen, &suites.available_kernels()?[..1])?;
    if "the release export".contains(filter) {
        with_editor
            .push(Job::tests("the release export", || export::run_by(&Godot::for_windows()?, "")));
    }
    let one_test = |()| Tally { passed: 1, ..Tally::default() };
    if "Ctrl-C".contains(filter) {
        let check = move || ctrl_c::check_that_train_saves(&Godot::for_windows()?).map(one_test);
        jobs.push(Job::tests("Ctrl-C", check));
    }
    if "the DLLs".contains(filter) {
        jobs.push(Job::tests("the DLLs", move || check_imports(&target).map(one_test)));
    }
    jobs.insert(0, Job::in_turn(with_editor));
    Ok(jobs::run(jobs))
}

fn check_imports(target: &Target) -> Result<()> {
    let library = cargo::build_library_for(target, cargo::EXTENSION)?;
    let headers = process::read(Command::new("x86_64-w64-mingw32-objdump").arg("-p").arg(library))?;
    let names = headers.lines().filter_map(|line| line.trim().strip_prefix("DLL Name: "));
    let names = Vec::from_iter(names.map(|name| name.to_lowercase().replace(".dll", "")));
    let is_there = |name: &String| {
        name.starts_with("api-ms-win-") || WINDOWS_LIBRARIES.split(' ').any(|it| it == name)
    };
    ensure!(
        !names.is_empty() && names.iter().all(is_there),
        "a fresh Windows lacks one of {names:?}"
    );
    Ok(())
}

fn on_arm64(filter: &str) -> Result<Tally> {
    let (target, folder) = (Target::named("linux-aarch64", &[])?, tempfile::tempdir()?);
    let suites = Suites::prepare_for(Godot::for_arm64()?, &target, folder.path())?;
    let kernels = suites.available_kernels()?;
    ensure!(kernels[0] == "neon", "the library does not offer NEON");
    let chosen = brief_suites(filter, &[], &STARTING_PROGRAMS)?;
    Ok(jobs::run(chosen.chunks(SUITES_AT_ONCE).map(|some| suites.job(some, "neon")).collect()))
}

fn in_browser(has_threads: bool, filter: &str) -> Result<Tally> {
    let (godot, preset) = (Godot::find(godot::OLDEST_FOR_TESTS)?, Preset::web(has_threads)?);
    addon::build()?;
    let site = browser::site(has_threads)?;
    // Tests wait for threads of their own, which a browser must have ready.
    let roomy = preset.with("threads/godot_pool_size=1");
    export::export_tests(&godot, &roomy, &site.join("tests/index.html"))?;

    let unable =
        [&STARTING_PROGRAMS[..], if has_threads { &[] } else { &STARTING_THREADS }].concat();
    let mut jobs = Vec::new();
    for suites in brief_suites(filter, &TRAINING, &unable)?.chunks(SUITES_AT_ONCE) {
        let mut command = browser::script("tests/web/run_suite.py")?;
        command.arg(site.join("tests")).args(suites.iter().map(Suite::argument));
        let title = format!("the page from {}", suites[0].path);
        jobs.push(Job::tests(&title.clone(), move || gdscript::run_runner(command, &title)));
    }
    let mut tallies = vec![jobs::run(jobs)];
    if "the demo".contains(filter) {
        let project = tempfile::tempdir()?;
        addon::copy_project(&paths::repository("demo_project"), project.path())?;
        fs::copy(paths::repository("tests/web/probe.gd"), project.path().join("probe.gd"))?;
        let settings = project.path().join("project.godot");
        fs::write(
            &settings,
            fs::read_to_string(&settings)? + "\n[autoload]\nProbe=\"*res://probe.gd\"\n",
        )?;
        preset.export(&godot, project.path(), &site.join("demo/index.html"))?;
        let mut command = browser::script("tests/web/play_demo.py")?;
        command.arg(site.join("demo"));
        tallies.push(gdscript::run_runner(command, "the demo")?);
    }
    Ok(tallies.into_iter().sum())
}
