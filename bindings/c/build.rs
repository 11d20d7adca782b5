//! Gives the shared library a name of its own, so that programs do not record the path at which they were linked.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |part: &str| env::var(format!("CARGO_CFG_TARGET_{part}")).unwrap_or_default();
    if target("VENDOR") == "apple" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libforerun.dylib");
    } else if target("OS") == "android" {
        // Android 15 may have pages of 16 KiB.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libforerun.so,-z,max-page-size=16384");
    } else if target("OS") == "linux" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libforerun.so");
    }
}
