//! The list of commands, and the short ones.

use std::ffi::OsStr;

use natives::state::jdk;
use vm::{Array, KnownMethod, Result, Thread, error, string, vm};

use super::Kind::{Optional, Required, Setting, Switch};
use super::{Arguments, Command, Parameter, memory};
use crate::flags::{self, Origin, Value};
use crate::management::thread_dump;
use crate::{counters, jmx};

/// The settings of `ManagementAgent.start`, which are the agent's properties without their common start.
macro_rules! agent_settings {
    ($($name:literal)*) => { &[$(Parameter($name, Setting, concat!("Set com.sun.management.", $name))),*] };
}

#[rustfmt::skip]
pub(super) static COMMANDS: &[Command] = &[
    Command::new("GC.class_histogram", "Count the reachable objects of each class.", |_, _| Ok(memory::class_histogram()))
        .that_pauses(),
    Command::new("GC.finalizer_info", "Count the objects that wait for finalization.", memory::finalizer_info),
    Command::new("GC.heap_dump", "Write the heap to a new file in the HPROF format.", memory::dump)
        .that_pauses()
        .not_in_bean()
        .taking(&[
            Parameter("filename", Required, "The file, which must not exist"),
            Parameter("-all", Switch, "Do not collect first"),
            Parameter("-gz", Setting, "Compress with gzip, at a level from 1 to 9"),
        ]),
    Command::new("GC.heap_info", "Show the sizes of the heap and its parts.", memory::info),
    Command::new("GC.run", "Collect the whole heap.", collect).that_pauses(),
    Command::new("GC.run_finalization", "Run the finalizers that are due.", run_finalization),
    Command::new("JVMTI.agent_load", "Load a native agent, or a Java agent's jar.", load_named_agent).taking(&[
        Parameter("library path", Required, "The agent's absolute path"),
        Parameter("agent option", Optional, "Its options"),
    ]),
    Command::new("ManagementAgent.start", "Start the remote management agent.", start_remote_agent)
        .not_in_bean()
        .taking(agent_settings!(
            "config.file" "jmxremote.host" "jmxremote.port" "jmxremote.rmi.port" "jmxremote.ssl" "jmxremote.registry.ssl"
            "jmxremote.authenticate" "jmxremote.password.file" "jmxremote.access.file" "jmxremote.login.config"
            "jmxremote.ssl.enabled.cipher.suites" "jmxremote.ssl.enabled.protocols" "jmxremote.ssl.need.client.auth"
            "jmxremote.ssl.config.file" "jmxremote.autodiscovery" "jdp.port" "jdp.address" "jdp.source_addr" "jdp.ttl"
            "jdp.pause" "jdp.name"
        )),
    Command::new("ManagementAgent.start_local", "Start the local management agent.", |thread, _| {
        call_agent(thread, &jmx::START_LOCAL)
    })
    .not_in_bean(),
    Command::new("ManagementAgent.status", "Show what the management agent serves.", agent_status).not_in_bean(),
    Command::new("ManagementAgent.stop", "Stop the remote management agent.", |thread, _| {
        call_agent(thread, &jmx::STOP_REMOTE)
    })
    .not_in_bean(),
    Command::new("Thread.dump_to_file", "Write the threads' stacks to a file (JDK 21 and later).", dump_threads)
        .not_in_bean()
        .taking(&[
            Parameter("filepath", Required, "The file"),
            Parameter("-overwrite", Switch, "Replace the file if it exists"),
            Parameter("-format", Setting, "plain or json"),
        ]),
    Command::new("Thread.print", "Show each thread's stack and locks.", |thread, arguments| {
        Ok(thread_dump::text(thread, arguments.is_on("-l")))
    })
    .that_pauses()
    .taking(&[Parameter("-l", Switch, "Also show the locks of java.util.concurrent")]),
    Command::new("VM.classloader_stats", "Count the classes of each loader.", memory::loader_statistics),
    Command::new("VM.command_line", "Show how the VM was started.", command_line),
    Command::new("VM.flags", "Show the VM's flags.", show_flags)
        .taking(&[Parameter("-all", Switch, "Show those without a value too, one to a line")]),
    Command::new("VM.set_flag", "Set a manageable flag.", set_flag)
        .taking(&[Parameter("flag name", Required, "The flag"), Parameter("string value", Optional, "Its new value")]),
    Command::new("VM.system_properties", "Show the system properties.", |thread, _| properties(thread, &SYSTEM_PROPERTIES)),
    Command::new("VM.uptime", "Show how long the VM has run.", |_, _| {
        Ok(format!("{:.3} s\n", vm().started.elapsed().as_secs_f64()))
    }),
    Command::new("VM.version", "Show the versions of the VM and of its JDK.", |_, _| {
        Ok(format!("minijvm version {}\nJDK {}\n", env!("CARGO_PKG_VERSION"), jdk().version.feature()))
    }),
    Command::new("help", "List the commands, or describe one.", help)
        .taking(&[Parameter("command name", Optional, "The command to describe")]),
];

fn help(_: &Thread, arguments: &Arguments) -> Result<String> {
    let Some(wanted) = arguments.get("command name") else {
        let names: Vec<_> = Command::all().iter().map(|command| command.name).collect();
        return Ok(format!("The following commands are available:\n{}\n", names.join("\n")));
    };
    let command = Command::all().into_iter().find(|command| command.name == wanted);
    Ok(command.map_or_else(|| format!("Help unavailable : '{wanted}' : No such command\n"), Command::help))
}

fn collect(thread: &Thread, _: &Arguments) -> Result<String> {
    thread.pinning(|_| vm().heap.compact_now());
    Ok(String::new())
}

fn run_finalization(thread: &Thread, _: &Arguments) -> Result<String> {
    static RUN: KnownMethod = KnownMethod::new("java/lang/System", "runFinalization", "()V");
    RUN.call(thread, &[]).map(|_| String::new())
}

fn command_line(_: &Thread, _: &Arguments) -> Result<String> {
    let (arguments, command) = (counters::vm_arguments(), counters::property("sun.java.command"));
    let path = counters::property("java.class.path");
    Ok(format!("VM Arguments:\njvm_args: {arguments}\njava_command: {command}\njava_class_path (initial): {path}\n"))
}

fn show_flags(_: &Thread, arguments: &Arguments) -> Result<String> {
    let wants_all = arguments.is_on("-all");
    let shown =
        flags::all().into_iter().filter(|it| wants_all || !matches!(&it.value, Value::Text(text) if text.is_empty()));
    Ok(shown.map(|flag| flag.to_string()).collect::<Vec<_>>().join(if wants_all { "\n" } else { " " }) + "\n")
}

fn set_flag(_: &Thread, arguments: &Arguments) -> Result<String> {
    let done = flags::set(arguments.text("flag name"), arguments.text("string value"), Origin::Bean);
    Ok(done.map_or_else(|problem| problem + "\n", |()| String::new()))
}

const SUPPORT: &str = "jdk/internal/vm/VMSupport";
pub(crate) static SYSTEM_PROPERTIES: KnownMethod = KnownMethod::new(SUPPORT, "serializePropertiesToByteArray", "()[B");
pub(crate) static AGENT_PROPERTIES: KnownMethod =
    KnownMethod::new(SUPPORT, "serializeAgentPropertiesToByteArray", "()[B");

/// The text of a properties file, from one of the two methods above.
pub(crate) fn properties(thread: &Thread, serialize: &KnownMethod) -> Result<String> {
    text_of_bytes(thread, serialize, &[])
}

fn text_of_bytes(thread: &Thread, method: &KnownMethod, arguments: &[u64]) -> Result<String> {
    let bytes = method.call_for_object(thread, arguments)?.ok_or_else(|| thread.throw_null_pointer())?;
    Ok(String::from_utf8_lossy(Array::<u8>::of(bytes).as_slice()).into_owned())
}

fn dump_threads(thread: &Thread, arguments: &Arguments) -> Result<String> {
    const DUMPER: &str = "jdk/internal/vm/ThreadDumper";
    static PLAIN: KnownMethod = KnownMethod::new(DUMPER, "dumpThreads", "(Ljava/lang/String;Z)[B");
    static JSON: KnownMethod = KnownMethod::new(DUMPER, "dumpThreadsToJson", "(Ljava/lang/String;Z)[B");
    let method = match arguments.get("-format") {
        _ if vm().boot_loader.try_load(thread, DUMPER.into())?.is_none() => Err("The command needs JDK 21 or later."),
        None | Some("plain") => Ok(&PLAIN),
        Some("json") => Ok(&JSON),
        Some(_) => Err("The format must be plain or json."),
    };
    let method = method.map_err(|problem| thread.throw(error::ILLEGAL_ARGUMENT, problem))?;
    let file =
        natives::jni::platform_string(thread, crate::shell::expand_path(arguments.text("filepath").as_ref()).as_ref())?;
    text_of_bytes(thread, method, &[file.word(), arguments.is_on("-overwrite").into()])
}

/// The answer in the form that the attach API reads.
pub(crate) fn load_agent(
    thread: &Thread,
    library: &OsStr,
    is_absolute: bool,
    options: &OsStr,
) -> std::result::Result<String, String> {
    let load = flags::options().load_agent.ok_or("minijvm does not support agents")?;
    load(thread, library, is_absolute, options).map(|code| format!("return code: {code}\n"))
}

fn load_named_agent(thread: &Thread, arguments: &Arguments) -> Result<String> {
    let (path, options) = (arguments.text("library path"), arguments.get("agent option"));
    let loaded = if path.ends_with(".jar") {
        let options = options.map_or(path.into(), |options| format!("{path}={options}"));
        load_agent(thread, "instrument".as_ref(), false, options.as_ref())
    } else {
        load_agent(thread, path.as_ref(), true, options.unwrap_or_default().as_ref())
    };
    Ok(loaded.unwrap_or_else(|problem| problem + "\n"))
}

fn call_agent(thread: &Thread, method: &KnownMethod) -> Result<String> {
    jmx::load(thread)?;
    method.call(thread, &[]).map(|_| String::new())
}

fn start_remote_agent(thread: &Thread, arguments: &Arguments) -> Result<String> {
    jmx::load(thread)?;
    let settings: Vec<_> = arguments.iter().map(|(name, value)| format!("com.sun.management.{name}={value}")).collect();
    jmx::START_REMOTE.call(thread, &[string::new(thread, &settings.join(","))?.word()]).map(|_| String::new())
}

fn agent_status(thread: &Thread, _: &Arguments) -> Result<String> {
    jmx::load(thread)?;
    Ok(jmx::STATUS.call_for_object(thread, &[])?.map(string::to_rust).unwrap_or_default() + "\n")
}
