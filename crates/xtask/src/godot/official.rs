//! The pinned official build of Godot.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha512};
use zip::ZipArchive;

use crate::process;

const RELEASE: &str = "4.6.3-stable";
const RELEASES_URL: &str = "https://github.com/godotengine/godot-builds/releases/download";

struct Build<'a> {
    archive: &'a str,
    program: &'a str,
    sha512: &'a str,
}

// The sums are those of `releases/godot-4.6.3-stable.json` in godotengine/godot-builds.
const TEMPLATES: Build = Build {
    archive: "Godot_v4.6.3-stable_export_templates.tpz",
    program: "",
    sha512: "da606b61c10157844f8300172df374472665f95015495cb1a7cd132c40ede404faa96cc1016a4b9662db9909ddea69632c4948b2cd11163438dad4808881fb68",
};

fn build_for_this_machine() -> Option<Build<'static>> {
    Some(match (OS, ARCH) {
        ("linux", "x86_64") => Build {
            archive: "Godot_v4.6.3-stable_linux.x86_64.zip",
            program: "Godot_v4.6.3-stable_linux.x86_64",
            sha512: "a035258da32b77f966a5376f9fa29c30a6adde826a85ba918e1605bd1fc9823eba7d85f1dd5e748956bd2ba72827c0025ffa11bb82aec91128c407a2e723c99c",
        },
        ("linux", "aarch64") => Build {
            archive: "Godot_v4.6.3-stable_linux.arm64.zip",
            program: "Godot_v4.6.3-stable_linux.arm64",
            sha512: "447381de9ccc68aa02f37e279322289f7ddf88ce9b839ed88a97c73e01cdcda46e026897e5d88722e08491f71b3d74f72dfeb22ec7e3add6fd3e9bfbbdad6751",
        },
        ("macos", _) => Build {
            archive: "Godot_v4.6.3-stable_macos.universal.zip",
            program: "Godot.app/Contents/MacOS/Godot",
            sha512: "0155bbc8dcf179edab4ef08e3dbbd4480d7434ab1990cb3fb25517d453b1b65787c7fe6dfc8824b15ff25e1fdcec59e8584f765054106894fee00311868c3964",
        },
        ("windows", "x86_64") => Build {
            archive: "Godot_v4.6.3-stable_win64.exe.zip",
            program: "Godot_v4.6.3-stable_win64_console.exe",
            sha512: "d44ea7ef5bab754cacd49d581b6062836b2eea12a82e1d183aebfad9cd8c7db2bd82513337bd657d6d2d5c04d46239c0570b029faf1343e81e8a2fa7b85dd83b",
        },
        ("windows", "aarch64") => Build {
            archive: "Godot_v4.6.3-stable_windows_arm64.exe.zip",
            program: "Godot_v4.6.3-stable_windows_arm64_console.exe",
            sha512: "927f182b0a722e6fa80f70262c89862adedcd539c9700a5526749a30a6bcec0b979d0d9faa0fed9d8b4362dc8b4ee0e3b0ddc708995906705ea004062bc7d294",
        },
        _ => return None,
    })
}

pub fn cached(cache: &Path) -> Option<PathBuf> {
    Some(folder(cache).join(build_for_this_machine()?.program)).filter(|program| program.exists())
}

pub fn fetch(cache: &Path) -> Result<PathBuf> {
    let build = build_for_this_machine().with_context(|| format!("none for {OS} on {ARCH}"))?;
    download(&build, &releases(), cache)
}

/// The export template called `name`, which the cache keeps out of an archive of them all.
pub fn template(cache: &Path, name: &str) -> Result<PathBuf> {
    let program = format!("templates/{name}");
    download_template(&Build { program: &program, ..TEMPLATES }, &releases(), cache)
}

fn releases() -> String {
    std::env::var("NOGGIN_GODOT_MIRROR").unwrap_or_else(|_| RELEASES_URL.into())
}

fn folder(cache: &Path) -> PathBuf {
    cache.join(format!("godot-{RELEASE}"))
}

fn download(build: &Build, releases: &str, cache: &Path) -> Result<PathBuf> {
    let staging = tempfile::tempdir_in(cache)?;
    // Renamed into place last, so that an interrupted run leaves nothing that looks complete.
    let unpacked = staging.path().join("unpacked");
    checked_archive(build, releases, staging.path())?.extract(&unpacked)?;
    ensure!(unpacked.join(build.program).exists(), "{} holds no {}", build.archive, build.program);
    fs::rename(unpacked, folder(cache))?;
    Ok(folder(cache).join(build.program))
}

fn download_template(build: &Build, releases: &str, cache: &Path) -> Result<PathBuf> {
    let template = cache.join(format!("godot-{RELEASE}-{}", build.program.replace('/', "-")));
    if !template.exists() {
        let staging = tempfile::tempdir_in(cache)?;
        let unpacked = staging.path().join("unpacked");
        let mut archive = checked_archive(build, releases, staging.path())?;
        io::copy(&mut archive.by_name(build.program)?, &mut File::create(&unpacked)?)?;
        fs::rename(unpacked, &template)?;
    }
    Ok(template)
}

fn checked_archive(build: &Build, releases: &str, staging: &Path) -> Result<ZipArchive<File>> {
    let url = format!("{releases}/{RELEASE}/{}", build.archive);
    eprintln!("Downloading {url}");
    let archive = staging.join(build.archive);
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--location", "--silent", "--show-error"]);
    curl.args(["--connect-timeout", "20", "--speed-time", "60", "--output"]);
    process::run(curl.arg(&archive).arg(&url))?;

    let sum = sha512(File::open(&archive)?)?;
    ensure!(sum == build.sha512, "{url} has the SHA-512 {sum}, not the pinned {}", build.sha512);
    Ok(ZipArchive::new(File::open(&archive)?)?)
}

fn sha512(mut content: impl io::Read) -> Result<String> {
    let mut sum = Sha512::new();
    io::copy(&mut content, &mut sum)?;
    Ok(sum.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Cursor, Write};
    use std::net::TcpListener;

    use super::*;

    fn archive() -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default().unix_permissions(0o755);
        zip.start_file("godot", options).unwrap();
        zip.write_all(b"#!/bin/sh\necho engine\n").unwrap();
        zip.finish().unwrap().into_inner()
    }

    /// Downloads from a server on loopback that answers one request.
    fn download_from(status: &'static str, body: Vec<u8>, cache: &Path) -> Result<PathBuf> {
        serve(status, body, |build, url| download(build, url, cache))
    }

    fn serve<T>(status: &'static str, body: Vec<u8>, client: impl Fn(&Build, &str) -> T) -> T {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body).unwrap();
        });
        let sha512 = &sha512(&archive()[..]).unwrap();
        client(&Build { archive: "godot.zip", program: "godot", sha512 }, &url)
    }

    #[test]
    fn a_template_is_downloaded_once() {
        let cache = tempfile::tempdir().unwrap();
        for (status, body) in [("200 OK", archive()), ("404 No", vec![])] {
            let got = serve(status, body, |build, url| download_template(build, url, cache.path()));
            assert!(fs::read_to_string(got.unwrap()).unwrap().contains("echo engine"));
            assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn a_download_with_the_pinned_sum_is_unpacked() {
        let cache = tempfile::tempdir().unwrap();
        let program = download_from("200 OK", archive(), cache.path()).unwrap();
        assert!(program.starts_with(folder(cache.path())) && program.is_file());
        #[cfg(unix)]
        assert!(which::which(program).is_ok(), "the program lost its permission to run");
    }

    #[test]
    fn a_changed_or_missing_download_leaves_nothing() {
        let changed = [archive(), vec![0]].concat();
        for (status, body, why) in [("200 OK", changed, "SHA-512"), ("404 No", vec![], "curl")] {
            let cache = tempfile::tempdir().unwrap();
            let error = download_from(status, body, cache.path()).unwrap_err();
            assert!(error.to_string().contains(why), "{error}");
            assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
        }
    }
}
