//! `libjvm.so`: the whole VM, with the `JNI_*` and `JVM_*` functions of the crates below as its exports.
//!
//! Optimizing the VM takes minutes, so `scripts/build` does it once: it compiles this crate to a static archive, and
//! links both the library and the executable from that.

#[global_allocator]
static ALLOCATOR: minijvm::Allocator<mimalloc::MiMalloc> = minijvm::Allocator(mimalloc::MiMalloc);

/// The `main` of an executable that is linked from the archive.
#[unsafe(no_mangle)]
extern "C" fn minijvm_main() -> i32 {
    minijvm::main()
}
