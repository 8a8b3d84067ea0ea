//! What the JDK's class library expects of a VM: JNI, the `JVM_*` exports and its native methods.
#![allow(dead_code)]

mod jdk;

pub use jdk::{Jdk, Version};
