//! The `minijvm` executable, as Cargo builds and installs it.

#![no_main]

#[global_allocator]
static ALLOCATOR: minijvm::Allocator<mimalloc::MiMalloc> = minijvm::Allocator(mimalloc::MiMalloc);

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    minijvm::main()
}
