//! Stops a build for any system but Linux with one message, before the compiler gives hundreds.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system != "linux") {
        println!(
            "cargo::error=apr-exec, and so mwrepair, runs only on Linux, because it confines tests \
             with Linux's namespaces and Landlock. Use a Linux container, a virtual machine or WSL2"
        );
    }
}
