//! The pinned official build of Godot.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha512};

use crate::process;

const RELEASE: &str = "4.6.3-stable";
const RELEASES_URL: &str = "https://github.com/godotengine/godot-builds/releases/download";

struct Build<'a> {
    archive: &'a str,
    program: &'a str,
    sha512: &'a str,
}

/// The sums are those of `releases/godot-4.6.3-stable.json` in godotengine/godot-builds.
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
    let releases = std::env::var("NOGGIN_GODOT_MIRROR").unwrap_or_else(|_| RELEASES_URL.into());
    download(&build, &releases, cache)
}

fn folder(cache: &Path) -> PathBuf {
    cache.join(format!("godot-{RELEASE}"))
}

fn download(build: &Build, releases: &str, cache: &Path) -> Result<PathBuf> {
    let url = format!("{releases}/{RELEASE}/{}", build.archive);
    eprintln!("Downloading {url}");
    let staging = tempfile::tempdir_in(cache)?;
    let archive = staging.path().join(build.archive);
    let mut curl = Command::new("curl");
    curl.args(["--fail", "--location", "--silent", "--show-error"]);
    curl.args(["--connect-timeout", "20", "--speed-time", "60", "--output"]);
    process::run(curl.arg(&archive).arg(&url))?;

    let sum = sha512(&fs::read(&archive)?);
    ensure!(sum == build.sha512, "{url} has the SHA-512 {sum}, not the pinned {}", build.sha512);

    // Renamed into place last, so that an interrupted run leaves nothing that looks complete.
    let unpacked = staging.path().join("unpacked");
    zip::ZipArchive::new(File::open(&archive)?)?.extract(&unpacked)?;
    ensure!(unpacked.join(build.program).exists(), "{url} holds no {}", build.program);
    fs::rename(unpacked, folder(cache))?;
    Ok(folder(cache).join(build.program))
}

fn sha512(bytes: &[u8]) -> String {
    Sha512::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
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
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body).unwrap();
        });
        let build = Build { archive: "godot.zip", program: "godot", sha512: &sha512(&archive()) };
        download(&build, &url, cache)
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
