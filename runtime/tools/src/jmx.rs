//! Starting the JDK's management agent, which serves the beans to other processes.

use std::ffi::OsStr;

use natives::state::settings;
use vm::{KnownMethod, ObjRef, Result, Thread, string};

/// It must be among the root modules if the agent is to start with the VM.
pub const MODULE: &str = "jdk.management.agent";
const AGENT: &str = "jdk/internal/agent/Agent";

static START: KnownMethod = KnownMethod::new(AGENT, "startAgent", "()V");
pub(crate) static START_LOCAL: KnownMethod = KnownMethod::new(AGENT, "startLocalManagementAgent", "()V");
pub(crate) static START_REMOTE: KnownMethod =
    KnownMethod::new(AGENT, "startRemoteManagementAgent", "(Ljava/lang/String;)V");
pub(crate) static STOP_REMOTE: KnownMethod = KnownMethod::new(AGENT, "stopRemoteManagementAgent", "()V");
pub(crate) static STATUS: KnownMethod = KnownMethod::new(AGENT, "getManagementAgentStatus", "()Ljava/lang/String;");

/// Whether setting this property on the command line starts the agent.
pub fn is_asked_for_by(property: &OsStr) -> bool {
    property.as_encoded_bytes().starts_with(b"com.sun.management")
}

pub(crate) fn start_if_asked(thread: &Thread) -> Result<()> {
    if settings().properties.iter().any(|(name, _)| is_asked_for_by(name)) {
        START.call(thread, &[])?;
    }
    Ok(())
}

/// Adds the agent's module, if the program was started without it.
pub(crate) fn load(thread: &Thread) -> Result<Option<ObjRef>> {
    static LOAD_MODULE: KnownMethod =
        KnownMethod::new("jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");
    LOAD_MODULE.call_for_object(thread, &[string::new(thread, MODULE)?.word()])
}
