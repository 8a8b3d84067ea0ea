//! Makes the executable stand in for `libjvm.so`.
//!
//! The JDK's native libraries name `libjvm.so` as a dependency. With that soname and the exports that they import, the
//! dynamic linker takes the executable for it and never looks for HotSpot.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Wl,-soname,libjvm.so");
    // The cache between runs tells builds apart by it.
    println!("cargo::rustc-link-arg=-Wl,--build-id");
    for pattern in ["JVM_*", "JNI_*", "jio_*"] {
        println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={pattern}");
    }
}
