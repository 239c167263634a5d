//! apt on private state in which nothing is installed, so that it needs no root, can take any suite,
//! and downloads every dependency.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::{paths, process};

const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// What it has downloaded lasts as long as it does.
pub struct Apt {
    root: TempDir,
    architecture: String,
}

impl Apt {
    /// `kind` is `deb` or `deb-src`.
    pub fn new(kind: &str, suite: &str, architecture: &str) -> Result<Self> {
        ensure!(Path::new(KEYRING).exists(), "this is not a Debian system");
        let root = tempfile::tempdir_in(paths::cache()?)?;
        for dir in ["lists/partial", "archives/partial", "no-sources"] {
            fs::create_dir_all(root.path().join(dir))?;
        }
        fs::write(root.path().join("status"), "")?;
        let source = format!("{kind} [signed-by={KEYRING}] {} {suite} main\n", mirror()?);
        fs::write(root.path().join("sources.list"), source)?;
        let apt = Self { root, architecture: architecture.into() };
        apt.run(&["update"]).map(|()| apt)
    }

    fn run(&self, arguments: &[&str]) -> Result<()> {
        let (mut apt, user) =
            (Command::new("apt-get"), process::read(Command::new("id").arg("-un"))?);
        for (option, path) in [
            ("Dir::Cache", ""),
            ("Dir::Cache::Archives", "archives"),
            ("Dir::Etc::SourceList", "sources.list"),
            ("Dir::Etc::SourceParts", "no-sources"),
            ("Dir::State::Lists", "lists"),
            ("Dir::State::Status", "status"),
        ] {
            apt.arg("-o").arg(format!("{option}={}", self.root.path().join(path).display()));
        }
        for option in ["APT::Architecture", "APT::Architectures"] {
            apt.arg("-o").arg(format!("{option}={}", self.architecture));
        }
        apt.arg("-o").arg(format!("APT::Sandbox::User={}", user.trim()));
        apt.current_dir(self.root.path()).args(["-o", "Debug::NoLocking=true", "-qq"]);
        process::run(apt.args(arguments))
    }

    pub fn download(&self, packages: &[&str]) -> Result<Vec<PathBuf>> {
        self.run(&[&["install", "--download-only", "--no-install-recommends"], packages].concat())?;
        files_in(&self.root.path().join("archives"), |name| name.ends_with(".deb"))
    }

    /// The archive of a source package's upstream.
    pub fn upstream(&self, package: &str) -> Result<PathBuf> {
        self.run(&["source", "--download-only", package])?;
        let is_wanted = |name: &str| {
            name.starts_with(&format!("{package}_"))
                && name.contains(".orig.tar.")
                && !name.ends_with(".asc")
        };
        files_in(self.root.path(), is_wanted)?
            .pop()
            .with_context(|| format!("{package} has no archive"))
    }
}

/// The Debian mirror that this system already uses.
fn mirror() -> Result<String> {
    let query = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"];
    let repositories = process::read(Command::new("apt-get").args(query))?;
    let mirror = repositories.lines().find(|uri| uri.ends_with("/debian/"));
    mirror.map(str::to_owned).context("apt has no Debian mirror among its sources")
}

/// The regular files in `dir` with a wanted name.
pub fn files_in(dir: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        if entry.file_type()?.is_file() && wanted(&entry.file_name().to_string_lossy()) {
            files.push(entry.path());
        }
    }
    Ok(files)
}
