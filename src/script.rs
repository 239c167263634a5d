//! Holds and calls users' scripts.

use std::cell::Cell;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use godot::classes::{Engine, SceneTree, Script};
use godot::prelude::*;
use noggin_core::job::stop_all_jobs;
use noggin_core::{Result, ensure, error};

/// Far below what would overflow a thread's stack.
const MAX_CALLBACK_DEPTH: u32 = 48;

/// A Godot value that the core may keep and use on any thread.
#[derive(Clone)]
pub struct Shared<T>(pub T);

// SAFETY: Godot counts references atomically, and its objects may be called from any thread.
// Whether a user's script copes with that is the user's to decide, as with any `Thread`.
unsafe impl<T> Send for Shared<T> {}
// SAFETY: as above. `Gd` caches a pointer in a `Cell`, but every thread writes the same value.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Runs script code, unless callbacks are already nested too deeply.
pub fn calling_back<R>(call: impl FnOnce() -> Result<R>) -> Result<R> {
    thread_local!(static DEPTH: Cell<u32> = const { Cell::new(0) });
    let depth = DEPTH.get();
    ensure!(
        depth < MAX_CALLBACK_DEPTH,
        "scripts call back more than {MAX_CALLBACK_DEPTH} deep; does one call itself?"
    );
    DEPTH.set(depth + 1);
    let _restore = scopeguard::guard((), |()| DEPTH.set(depth));
    call()
}

/// Keeps an object alive while one of its methods calls scripts. GDScript does not, if the call is
/// on a member variable that the script then overwrites, and gdext would end the process.
pub struct KeptAlive(pub Gd<RefCounted>);

impl Drop for KeptAlive {
    fn drop(&mut self) {
        if self.0.get_reference_count() == 1 {
            // The method has yet to return. This call does nothing but hold it to the frame's end.
            let itself = self.0.to_variant();
            self.0.call_deferred("get_meta", &["noggin".to_variant(), itself]);
        }
    }
}

pub fn call(object: &Gd<Object>, method: &str, arguments: &[Variant]) -> Result<Variant> {
    ensure!(object.is_instance_valid(), "the object has been freed");
    calling_back(|| {
        object.clone().try_call(method, arguments).map_err(|_| {
            error!(
                "{} needs a method {method} that takes these {} arguments",
                name(object),
                arguments.len()
            )
        })
    })
}

pub fn call_callable(callable: &Callable, arguments: &[Variant]) -> Result<Variant> {
    ensure!(callable.is_valid(), "the Callable is empty, or its object has been freed");
    calling_back(|| Ok(callable.call(arguments)))
}

pub fn script_of(object: &Gd<Object>) -> Option<Gd<Script>> {
    object.get_script()
}

/// How a script declares `method`, if it does.
pub fn declaration(object: &Gd<Object>, method: &str) -> Option<VarDictionary> {
    let methods = script_of(object)?.get_script_method_list();
    methods.iter_shared().find(|declared| declared.get_or_nil("name").to_string() == method)
}

/// The name that the user knows an object by: its script's class or file, or its own class.
pub fn name(object: &Gd<Object>) -> String {
    if !object.is_instance_valid() {
        return "a freed object".into();
    }
    let of_script = script_of(object).map(|script| {
        [script.get_global_name().to_string(), script.get_path().get_file().to_string()]
    });
    of_script
        .into_iter()
        .flatten()
        .find(|name| !name.is_empty())
        .unwrap_or_else(|| object.get_class().to_string())
}

/// Godot shuts scripts down before extensions, so a thread that calls one must end earlier.
pub fn stop_with_the_tree() {
    static CONNECTED: AtomicBool = AtomicBool::new(false);
    if godot::init::is_main_thread()
        && let Some(tree) =
            Engine::singleton().get_main_loop().and_then(|main| main.try_cast::<SceneTree>().ok())
        && let Some(mut root) = tree.get_root()
        && !CONNECTED.swap(true, Relaxed)
    {
        root.connect("tree_exited", &Callable::from_fn("stop_all_jobs", |_| stop_all_jobs()));
    }
}

/// One that any thread may call, where there are threads.
pub fn callable<R: ToGodot>(
    name: &'static str,
    function: impl FnMut(&[&Variant]) -> R + Send + Sync + 'static,
) -> Callable {
    #[cfg(feature = "threads")]
    return Callable::from_sync_fn(name, function);
    #[cfg(not(feature = "threads"))]
    return Callable::from_fn(name, function);
}
