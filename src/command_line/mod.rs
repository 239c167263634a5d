//! What the scripts of the command line cannot do in GDScript.

mod evaluation;
mod restart;
mod signals;
#[cfg(windows)]
mod windows;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use godot::classes::ProjectSettings;
use godot::global::Error as Code;
use godot::prelude::*;
use noggin_core::error;
use noggin_rl::trainer::checkpoint_beside;

use crate::agents::{AgentPolicy, intercept_steps, recipe_of, speed};
use crate::report::{attempt, attempt_code};
use crate::{files, resource_formats};

/// Serves the command line. Games have no use for it, and it may change in any release.
#[derive(GodotClass)]
#[class(tool, init)]
struct NogginCommandLine {}

#[godot_api]
impl NogginCommandLine {
    /// Starts Godot again with `--fixed-fps`. Returns only if Godot has that flag, or on failure.
    #[func]
    fn restart_with_fixed_fps(frames_per_second: i64) -> Code {
        attempt_code("Noggin", || {
            restart::with_fixed_fps(frames_per_second)
                .map_err(|cause| error!("cannot start Godot again with --fixed-fps: {cause}"))
        })
    }

    /// Starts Godot again without `--headless`. Returns only on failure, with the reason.
    #[func]
    fn restart_with_renderer() -> GString {
        restart::with_renderer()
            .err()
            .map(|cause| GString::from(&format!("{cause}.")))
            .unwrap_or_default()
    }

    /// From here on, Ctrl-C and SIGTERM only set [method received_signal], and `speed_up` does
    /// nothing. A driver's `step()` first calls `before_step` with the driver, and does nothing
    /// more if that returns true.
    #[func]
    fn begin_run(before_step: Callable) {
        speed::ignore_wishes();
        intercept_steps(Some(before_step));
        signals::catch();
        // Godot gives this type only where its console program keeps the shell from reading.
        #[cfg(windows)]
        if godot::classes::Os::singleton().get_stdin_type()
            == godot::classes::os::StdHandleType::CONSOLE
        {
            windows::read_ctrl_c_as_a_key();
        }
    }

    /// Leaves steps, signals and the terminal as [method begin_run] found them.
    #[func]
    fn end_run() {
        intercept_steps(None);
        signals::release();
        #[cfg(windows)]
        windows::restore_console();
    }

    /// Returns the number of the signal that has asked the run to stop, or 0.
    #[func]
    fn received_signal() -> i64 {
        signals::received().into()
    }

    /// Gives `algorithm` the settings, such as `net_arch`, that would make a network like `policy`'s.
    #[func]
    fn describe_network(algorithm: Gd<Resource>, policy: Gd<AgentPolicy>) {
        attempt("Noggin", || {
            recipe_of(&algorithm)?.describe(&*policy.bind().policy()?);
            Ok(())
        });
    }

    /// Returns where `train` keeps the checkpoint of the policy at `path`.
    #[func]
    fn checkpoint_beside(path: GString) -> GString {
        GString::from(&*checkpoint_beside(Path::new(&path.to_string())).to_string_lossy())
    }

    /// Returns up to `most` bytes from `start` on, or none, of a file that a run may be writing.
    /// In the editor on Windows, [FileAccess] cannot open such a file, and locks the writer out.
    #[func]
    fn read_beside_writer(path: GString, start: i64, most: i64) -> PackedByteArray {
        let path = ProjectSettings::singleton().globalize_path(&path).to_string();
        let mut bytes = Vec::new();
        _ = File::open(path).and_then(|mut file| {
            file.seek(SeekFrom::Start(start.max(0) as u64))?;
            file.take(most.max(0) as u64).read_to_end(&mut bytes)
        });
        bytes.into()
    }

    /// Returns the class that wrote a `.safetensors` file, or an empty string.
    #[func]
    fn kind_of(path: GString) -> GString {
        GString::from(&resource_formats::kind_of(&files::resolved(&path)).unwrap_or_default())
    }
}
