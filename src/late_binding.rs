//! Lets the library load in a Godot that was built without some modules, as small exports are.
//!
//! At the start, gdext looks up every method of every class, and gives up if one is missing. Its own
//! lazy tables do not allow threads. So it gets stand-ins, each of which finds its method when called.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use godot::builtin::StringName;
use godot::sys::{
    GDExtensionBool, GDExtensionCallError, GDExtensionClassLibraryPtr,
    GDExtensionConstStringNamePtr as Name, GDExtensionConstTypePtr, GDExtensionConstVariantPtr,
    GDExtensionInitialization, GDExtensionInterfaceClassdbGetMethodBind as Find,
    GDExtensionInterfaceObjectMethodBindCall as Call,
    GDExtensionInterfaceObjectMethodBindPtrcall as Ptrcall, GDExtensionMethodBindPtr as Method,
    GDExtensionObjectPtr as Object, GDExtensionTypePtr, GDExtensionUninitializedVariantPtr,
};

type Function = unsafe extern "C" fn();
type FunctionNamed = unsafe extern "C" fn(*const c_char) -> Option<Function>;

const FIND: &CStr = c"classdb_get_method_bind";
const CALL: &CStr = c"object_method_bind_call";
const PTRCALL: &CStr = c"object_method_bind_ptrcall";

/// Godot's own functions.
struct Engine {
    function_named: FunctionNamed,
    find: Find,
    call: Call,
    ptrcall: Ptrcall,
}

static ENGINE: OnceLock<Engine> = OnceLock::new();

fn engine() -> &'static Engine {
    ENGINE.get().expect("Godot has called the entry point")
}

/// It holds the names as text, since Godot would report a `StringName` that is never freed.
struct StandIn {
    found: AtomicPtr<()>,
    names: [String; 2],
    hash: i64,
}

impl StandIn {
    /// Godot logs an error if it has no such method.
    fn method(&self) -> Option<Method> {
        let mut found = self.found.load(Ordering::Acquire);
        if found.is_null() {
            let [class, method] = self.names.each_ref().map(StringName::from);
            // SAFETY: both names outlive the call.
            let bind =
                unsafe { (engine().find)(class.string_sys(), method.string_sys(), self.hash) };
            found = bind.cast_mut().cast();
            self.found.store(found, Ordering::Release);
        }
        (!found.is_null()).then_some(found.cast_const().cast())
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gdext_rust_init(
    function_named: FunctionNamed,
    library: GDExtensionClassLibraryPtr,
    settings: *mut GDExtensionInitialization,
) -> GDExtensionBool {
    // SAFETY: Godot's interface gives each of these names that signature.
    unsafe {
        let [Some(find), Some(call), Some(ptrcall)] =
            [FIND, CALL, PTRCALL].map(|name| function_named(name.as_ptr()))
        else {
            return 0;
        };
        ENGINE.get_or_init(|| Engine {
            function_named,
            find: transmute::<Function, Find>(find),
            call: transmute::<Function, Call>(call),
            ptrcall: transmute::<Function, Ptrcall>(ptrcall),
        });
        crate::start_gdext(Some(ours_or_godots), library, settings)
    }
}

unsafe extern "C" fn ours_or_godots(name: *const c_char) -> Option<Function> {
    // SAFETY: the name is a C string, and gdext turns each function back into its own type.
    unsafe {
        Some(match CStr::from_ptr(name) {
            name if name == FIND => transmute::<Find, Function>(find),
            name if name == CALL => transmute::<Call, Function>(call),
            name if name == PTRCALL => transmute::<Ptrcall, Function>(ptrcall),
            _ => return (engine().function_named)(name),
        })
    }
}

unsafe extern "C" fn find(class: Name, method: Name, hash: i64) -> Method {
    // SAFETY: both point to a live name, of which `StringName` is a transparent wrapper.
    let names = [class, method].map(|name| unsafe { &*name.cast::<StringName>() }.to_string());
    Box::into_raw(Box::new(StandIn { found: AtomicPtr::default(), names, hash })).cast()
}

unsafe extern "C" fn call(
    method: Method,
    object: Object,
    arguments: *const GDExtensionConstVariantPtr,
    count: i64,
    result: GDExtensionUninitializedVariantPtr,
    error: *mut GDExtensionCallError,
) {
    // SAFETY: `find` made the stand-in, which is never freed. The rest is as gdext gave it.
    unsafe {
        let method = (*method.cast::<StandIn>()).method().expect("no build lacks a vararg method");
        (engine().call)(method, object, arguments, count, result, error);
    }
}

unsafe extern "C" fn ptrcall(
    method: Method,
    object: Object,
    arguments: *const GDExtensionConstTypePtr,
    result: GDExtensionTypePtr,
) {
    // SAFETY: as in `call`. Without a method, the result stays the default that gdext put there.
    unsafe {
        if let Some(method) = (*method.cast::<StandIn>()).method() {
            (engine().ptrcall)(method, object, arguments, result);
        }
    }
}
