//! The command-line flags with which `godot-rl` starts a game.

use std::collections::HashMap;
use std::str::FromStr;

use godot::classes::Os;
use godot::prelude::*;
use noggin_core::{Result, error};

/// Every `--name=value`, before or after a bare `--`.
pub struct Flags(HashMap<String, String>);

impl Flags {
    pub fn of_this_game() -> Self {
        let lists = [Os::singleton().get_cmdline_args(), Os::singleton().get_cmdline_user_args()];
        let split = |argument: &GString| {
            let argument = argument.to_string();
            let (name, value) = argument.strip_prefix("--")?.split_once('=')?;
            Some((name.into(), value.to_lowercase()))
        };
        Self(lists.iter().flat_map(PackedStringArray::as_slice).filter_map(split).collect())
    }

    /// `expected` describes a value that would do.
    pub fn get<T: FromStr>(&self, name: &str, expected: &str) -> Result<Option<T>> {
        let parse = |value: &String| {
            value.parse().map_err(|_| error!("got --{name}={value}; give {expected}"))
        };
        self.0.get(name).map(parse).transpose()
    }
}
