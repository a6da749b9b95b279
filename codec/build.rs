//! Sets `cfg(speed)` for optimised 64-bit builds. It forces the hot paths inline, which would cost a small target its
//! flash, and a debug build its compile time and stack.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(speed)");
    let is = |name, values: &[&str]| std::env::var(name).is_ok_and(|value| values.contains(&value.as_str()));
    if is("OPT_LEVEL", &["2", "3"]) && is("CARGO_CFG_TARGET_POINTER_WIDTH", &["64"]) {
        println!("cargo::rustc-cfg=speed");
    }
}
