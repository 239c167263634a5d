//! Without this, the tests could pass on arm64 having run only scalar code.
#![cfg(target_arch = "aarch64")]

use noggin_core::kernels::Isa;

#[test]
fn neon_is_in_use_unless_scalar_code_is_asked_for() {
    let wants_scalar = std::env::var("NOGGIN_KERNEL").is_ok_and(|name| name == "scalar");
    assert_eq!(Isa::current().name(), if wants_scalar { "scalar" } else { "neon" });
}
