//! The features that this VM lacks. The first native that each needs refuses it by name.

use vm::{Result, Thread, Thrown, error};

use crate::table::{Table, natives, nothing};

pub(crate) const NATIVES: Table = natives! {
    "jdk/internal/invoke/NativeEntryPoint" { "registerNatives" => nothing, "vmStorageToVMReg" => foreign_linker }
    "jdk/internal/foreign/abi/ProgrammableInvoker" { "registerNatives" => nothing, "generateAdapter" => foreign_linker }
    "jdk/internal/foreign/abi/ProgrammableUpcallHandler" {
        "registerNatives" => nothing,
        "supportsOptimizedUpcalls" | "allocateUpcallStub" => foreign_linker,
    }
    "jdk/jfr/internal/JVM" { "registerNatives" => flight_recorder }
    "sun/management/VMManagementImpl" {
        "getSafepointCount" | "getTotalSafepointTime" | "getSafepointSyncTime" => internal_counters,
        "getTotalApplicationNonStoppedTime" | "getLoadedClassSize" | "getUnloadedClassSize" => internal_counters,
        "getClassLoadingTime" | "getMethodDataSize" | "getInitializedClassCount" => internal_counters,
        "getClassInitializationTime" | "getClassVerificationTime" => internal_counters,
    }
    "sun/management/HotspotThread" { "getInternalThreadCount" | "getInternalThreadTimes0" => internal_counters }
};

pub(crate) fn refuse(thread: &Thread, feature: &str) -> Thrown {
    thread.throw(error::UNSUPPORTED_OPERATION, format_args!("minijvm does not support {feature}"))
}

fn foreign_linker(thread: &Thread) -> Result<()> {
    Err(refuse(thread, "the foreign linker of JDK 17"))
}

fn flight_recorder(thread: &Thread) -> Result<()> {
    Err(refuse(thread, "the flight recorder"))
}

fn internal_counters(thread: &Thread) -> Result<()> {
    Err(refuse(thread, "HotSpot's internal counters"))
}
