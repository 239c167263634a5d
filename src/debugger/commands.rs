//! What the editor can do to a run, and what it is told so that it can offer that.
//!
//! | Message | Data, after the run's id |
//! |---|---|
//! | `pause` | Whether to |
//! | `speed` | A `speed_up` |
//! | `save` | One of the status's `saves`, and a path. `saved` answers with the path and any error |

use godot::prelude::*;

use super::{Kind, Run, observations, send};
use crate::report::take_last_error;

/// A key is missing where a run cannot do that.
pub fn status(run: Run, kind: Kind, subject: &Gd<Object>) -> VarDictionary {
    let mut status = VarDictionary::new();
    status.set("name", &name_of(subject));
    let saves: &[&str] = match kind {
        Kind::PolicyTrainer => {
            for property in ["paused", "speed_up", "steps", "total_steps"] {
                status.set(property, &subject.get(property));
            }
            &["policy", "checkpoint"]
        }
        Kind::ModelTrainer | Kind::Optimizer if subject.is_class("Sequential") => &["model"],
        Kind::ModelPopulation => &["best"],
        _ => &[],
    };
    if let Some(is_held) = run.is_held() {
        status.set("paused", is_held);
    }
    status.set("saves", &saves.iter().copied().map(GString::from).collect::<PackedStringArray>());
    status
}

fn name_of(subject: &Gd<Object>) -> GString {
    match (subject.clone().try_cast::<Node>(), subject.clone().try_cast::<Resource>()) {
        (Ok(node), _) if node.is_inside_tree() => GString::from(&node.get_path()),
        (Ok(node), _) => GString::from(&node.get_name()),
        (_, Ok(model)) if model.get_name().is_empty() => model.get_path().get_file(),
        (_, Ok(model)) => model.get_name(),
        _ => GString::new(),
    }
}

/// Godot reads messages in the middle of scripts too, as during a step, so they wait their turn.
pub fn capture() -> Callable {
    crate::script::callable("capture", |arguments| {
        let obey = crate::script::callable("obey", |arguments| {
            if let [command, data] = arguments
                && let Ok(data) = data.try_to()
            {
                obey(&command.to_string(), &data);
            }
        });
        obey.call_deferred(&arguments.iter().copied().cloned().collect::<Vec<_>>());
        true
    })
}

/// `None` if the run has gone, or the message is not one of ours.
fn obey(command: &str, data: &VarArray) -> Option<()> {
    let id = InstanceId::try_from_i64(data.get(0)?.try_to().ok()?);
    if command == "watch" {
        observations::watch(id);
        return Some(());
    }
    let id = id?;
    let ((run, kind), value) = (Run::find(id)?, data.get(1)?);
    let mut subject = Gd::<Object>::try_from_instance_id(id).ok()?;
    match (command, kind) {
        ("pause", Kind::PolicyTrainer) => subject.set("paused", &value),
        ("pause", _) => run.hold(value.booleanize()),
        ("speed", Kind::PolicyTrainer) => subject.set("speed_up", &value),
        ("save", _) => {
            let part = |name: &str| subject.get(name).try_to::<Gd<Object>>().ok();
            let (mut saved, method) = match value.to_string().as_str() {
                "policy" => (part("policy")?, "save"),
                "checkpoint" => (subject, "save_checkpoint"),
                "best" => (part("best")?, "save_model"),
                _ => (subject, "save_model"),
            };
            let path = data.get(2)?;
            take_last_error();
            let code = saved.try_call(method, std::slice::from_ref(&path)).ok()?;
            let mut error = take_last_error();
            if error.is_empty() && code.booleanize() {
                error = "there is nothing to save yet".into();
            }
            send("saved", &varray![id.to_i64(), &path, error.as_str()]);
        }
        _ => {}
    }
    Some(())
}
