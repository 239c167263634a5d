//! Finding the release export template for this machine.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::{Godot, System, debian, official, source};
use crate::paths;

impl Godot {
    /// Takes `$NOGGIN_EXPORT_TEMPLATE`, else one that came with this Godot, else one in the cache, which it
    /// fills if need be.
    pub fn release_template(&self) -> Result<PathBuf> {
        if let System::Wine(_) = self.system {
            return source::WINDOWS_TEMPLATE.built();
        }
        if let Some(path) =
            std::env::var_os("NOGGIN_EXPORT_TEMPLATE").filter(|path| !path.is_empty())
        {
            let template = std::path::absolute(path)?;
            ensure!(
                template.is_file(),
                "NOGGIN_EXPORT_TEMPLATE is {}, which is no file",
                template.display()
            );
            return Ok(template);
        }
        let name = official_name()?;
        let packaged = self.program.with_file_name("godot-template-release");
        let installed = dirs::data_dir()
            .zip(templates_folder(&self.banner))
            .map(|(data, version)| data.join("godot/export_templates").join(version).join(&name));
        if let Some(template) = [packaged].into_iter().chain(installed).find(|path| path.is_file())
        {
            return Ok(template);
        }
        let cache = paths::cache()?;
        match official::template(&cache, &name) {
            Ok(template) => return Ok(template),
            Err(error) => eprintln!("No official export template: {error:#}"),
        }
        match debian::template(&cache) {
            Ok(template) => return Ok(template),
            Err(error) => eprintln!("No export template from Debian: {error:#}"),
        }
        bail!(
            "install Godot's export templates, or set NOGGIN_EXPORT_TEMPLATE to the release template"
        )
    }
}

fn official_name() -> Result<String> {
    let architecture = if ARCH == "aarch64" { "arm64" } else { ARCH };
    Ok(match OS {
        "linux" => format!("linux_release.{architecture}"),
        "windows" => format!("windows_release_{architecture}{EXE_SUFFIX}"),
        _ => bail!("exports are tested on Linux and Windows only"),
    })
}

/// What the editor calls the folder of its templates: the version's numbers and its status.
fn templates_folder(banner: &str) -> Option<String> {
    let line = banner.lines().find(|line| super::parse_version(line).is_some())?;
    let parts: Vec<_> = line.trim().split('.').collect();
    let status = parts.iter().position(|part| part.parse::<u32>().is_err())?;
    Some(parts[..=status].join("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_folder_is_named_by_version_and_status() {
        assert_eq!(templates_folder("4.6.3.stable.official.abc\n").unwrap(), "4.6.3.stable");
        assert_eq!(templates_folder("a warning\n4.7.rc1.official.abc").unwrap(), "4.7.rc1");
    }
}
