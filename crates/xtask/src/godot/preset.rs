//! Exporting a project as a release.

use std::env::consts::ARCH;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};

use super::{Godot, source, trouble};
use crate::cross::Target;
use crate::{addon, process};

pub struct Preset {
    platform: &'static str,
    template: PathBuf,
    options: String,
}

impl Preset {
    /// For the platform that this Godot runs on.
    pub fn desktop(godot: &Godot) -> Result<Self> {
        let architecture = if ARCH == "aarch64" { "arm64" } else { ARCH };
        Ok(Self {
            platform: if godot.system.is_windows() { "Windows Desktop" } else { "Linux" },
            template: godot.release_template()?,
            options: format!(
                "binary_format/architecture=\"{architecture}\"\napplication/modify_resources=false"
            ),
        })
    }

    /// Also builds the library.
    pub fn web(has_threads: bool) -> Result<Self> {
        let (name, engine) = match has_threads {
            true => ("web-wasm32", source::WEB_THREADS),
            false => ("web-wasm32-nothreads", source::WEB),
        };
        addon::build_for(&Target::named(name, &[])?)?;
        let options =
            format!("variant/extensions_support=true\nvariant/thread_support={has_threads}");
        Ok(Self { platform: "Web", template: engine.built()?, options })
    }

    pub fn with(&self, option: &str) -> Self {
        let options = format!("{}\n{option}", self.options);
        Self { platform: self.platform, template: self.template.clone(), options }
    }

    /// Installs the addon in `project`. Scripts stay text, so that the runner finds the suites by name.
    pub fn export(&self, godot: &Godot, project: &Path, game: &Path) -> Result<()> {
        let Self { platform, template, options } = self;
        let template = serde_json::to_string(&godot.system.path(template).to_string_lossy())?;
        let text = format!(
            r#"[preset.0]
name="Game"
platform="{platform}"
runnable=true
export_filter="all_resources"
include_filter="fixtures/*"
exclude_filter=""
script_export_mode=0
[preset.0.options]
custom_template/release={template}
{options}
"#
        );
        fs::write(project.join("export_presets.cfg"), text)?;
        fs::create_dir_all(game.with_file_name(""))?;
        addon::install(project)?;
        let mut command = godot.headless(project);
        command.args(["--export-release", "Game"]).arg(godot.system.path(game));
        let log = process::log(command, Duration::from_secs(900), |_| ())?;
        if trouble(&log).is_some() {
            let without_progress = log.lines.iter().filter(|line| !line.contains("% ]"));
            bail!(
                "the export failed:\n{}",
                without_progress.cloned().collect::<Vec<_>>().join("\n")
            );
        }
        Ok(())
    }
}
