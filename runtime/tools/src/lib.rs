//! Looking into a running VM. The core does not need this crate: it joins the natives as one of their extensions.

mod management;

pub use management::Management;
pub use management::thread_dump::print as print_thread_dump;
