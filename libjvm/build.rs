//! Names the library as the JDK's own libraries ask for it, and keeps it loaded, since the VM's threads outlast it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Wl,-soname,libjvm.so,-z,nodelete,--build-id");
    println!("cargo::rustc-link-arg=-Wl,--version-script={}/version.map", env!("CARGO_MANIFEST_DIR"));
}
