//! What the JDK's class library expects of a VM: JNI, JVM_* and its native methods.
