//! The `DiagnosticCommand` bean: those of `jcmd`'s commands that programs run on themselves.

use std::cmp::Reverse;
use std::fmt::Write;

use heap::Cause;
use natives::library::differences;
use natives::library::objects;
use natives::state::{jdk, settings};
use natives::table::{Table, natives, nothing};
use rustc_hash::FxHashMap;
use vm::{Array, Class, KnownClass, KnownMethod, ObjRef, ReferenceArray, Result, Thread};
use vm::{classes, error, stop_the_world, string, vm};

use super::{flags, thread_dump};

pub(super) const NATIVES: Table = natives! {
    "com/sun/management/internal/DiagnosticCommandImpl" {
        // The notification would say that the list of commands has changed, which it never does.
        "setNotificationEnabled" => nothing,
        "getDiagnosticCommands" => |thread: &Thread| objects::string_array(thread, COMMANDS.iter().map(|it| it.name)),
        "getDiagnosticCommandInfo" => describe_each,
        "executeDiagnosticCommand" => execute,
    }
};

struct Command {
    name: &'static str,
    description: &'static str,
    impact: &'static str,
    /// The name and description of the one argument that it takes, if any. A name with a dash is a switch.
    argument: Option<(&'static str, &'static str)>,
    run: fn(&Thread, Option<&str>) -> Result<String>,
}

impl Command {
    const fn new(
        name: &'static str,
        description: &'static str,
        run: fn(&Thread, Option<&str>) -> Result<String>,
    ) -> Self {
        Command { name, description, impact: "Low", argument: None, run }
    }

    const fn that_pauses(self) -> Command {
        Command { impact: "Medium: Stops every thread.", ..self }
    }

    const fn taking(self, name: &'static str, description: &'static str) -> Command {
        Command { argument: Some((name, description)), ..self }
    }

    fn named(thread: &Thread, name: &str) -> Result<&'static Command> {
        let found = COMMANDS.iter().find(|command| command.name == name);
        found.ok_or_else(|| thread.throw(error::ILLEGAL_ARGUMENT, "Unknown diagnostic command"))
    }
}

static COMMANDS: [Command; 10] = [
    Command::new("GC.class_histogram", "Count the reachable objects of each class.", class_histogram).that_pauses(),
    Command::new("GC.run", "Collect the whole heap.", collect).that_pauses(),
    Command::new("GC.run_finalization", "Run the finalizers that are due.", run_finalization),
    Command::new("Thread.print", "Show each thread's stack and locks.", |thread, option| {
        Ok(thread_dump::text(thread, option.is_some()))
    })
    .that_pauses()
    .taking("-l", "Also show the locks of java.util.concurrent"),
    Command::new("VM.command_line", "Show how the VM was started.", command_line),
    Command::new("VM.flags", "Show the VM's flags.", show_flags),
    Command::new("VM.system_properties", "Show the system properties.", system_properties),
    Command::new("VM.uptime", "Show how long the VM has run.", |_, _| {
        Ok(format!("{:.3} s\n", vm().started.elapsed().as_secs_f64()))
    }),
    Command::new("VM.version", "Show the versions of the VM and of its JDK.", |_, _| {
        Ok(format!("minijvm version {}\nJDK {}\n", env!("CARGO_PKG_VERSION"), jdk().version.feature()))
    }),
    Command::new("help", "List the commands, or describe one.", help).taking("command name", "The command to describe"),
];

fn describe_each(thread: &Thread, (): (), names: ReferenceArray) -> Result<ReferenceArray> {
    static INFO: KnownClass = KnownClass::new("com/sun/management/internal/DiagnosticCommandInfo");
    ReferenceArray::collect(thread, INFO.load(thread)?, names.iter(), |name| {
        let name = string::to_rust(name.ok_or_else(|| thread.throw_null_pointer())?);
        describe(thread, Command::named(thread, &name)?).map(Some)
    })
}

fn describe(thread: &Thread, command: &Command) -> Result<ObjRef> {
    static AS_LIST: KnownMethod =
        KnownMethod::new("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;");
    static NEW_ARGUMENT: KnownMethod = KnownMethod::new(
        "com/sun/management/internal/DiagnosticCommandArgumentInfo",
        "<init>",
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V",
    );
    let text = |text| string::new(thread, text);
    let arguments =
        ReferenceArray::collect(thread, classes::OBJECT.loaded(), command.argument, |(name, description)| {
            let is_switch = name.starts_with('-');
            let (kind, position) = if is_switch { ("BOOLEAN", -1) } else { ("STRING", 0) };
            let [name, description, kind] = [text(name)?, text(description)?, text(kind)?].map(ObjRef::word);
            NEW_ARGUMENT
                .construct(thread, &[name, description, kind, 0, 0, is_switch.into(), 0, position as u64])
                .map(Some)
        })?;
    let arguments = AS_LIST.call_for_object(thread, &[arguments.object().word()])?.expect("it makes a list");
    let texts = [text(command.name)?, text(command.description)?, text(command.impact)?];
    differences::new_command_info(thread, texts, arguments)
}

fn execute(thread: &Thread, (): (), line: ObjRef) -> Result<ObjRef> {
    let line = string::to_rust(line);
    let mut words = line.split_whitespace();
    let command = Command::named(thread, words.next().unwrap_or_default())?;
    let mut argument = None;
    for word in words {
        argument = match (command.argument, word.split_once('=').unwrap_or((word, "true"))) {
            (Some((switch, _)), (name, value @ ("true" | "false"))) if name == switch => {
                (value == "true").then_some(name)
            }
            (Some((name, _)), _) if !name.starts_with('-') && argument.is_none() => Some(word),
            _ => {
                let message = format_args!("Unknown argument '{word}' in diagnostic command.");
                return Err(thread.throw(error::ILLEGAL_ARGUMENT, message));
            }
        };
    }
    string::new(thread, &(command.run)(thread, argument)?)
}

fn help(_: &Thread, wanted: Option<&str>) -> Result<String> {
    let Some(wanted) = wanted else {
        let names: Vec<_> = COMMANDS.iter().map(|command| command.name).collect();
        return Ok(format!("The following commands are available:\n{}\n", names.join("\n")));
    };
    let Some(Command { name, description, impact, argument, .. }) = COMMANDS.iter().find(|it| it.name == wanted) else {
        return Ok(format!("Help unavailable : '{wanted}' : No such command\n"));
    };
    let argument = argument.map(|(name, description)| format!("\n\t{name} : {description}\n")).unwrap_or_default();
    Ok(format!("{name}\n{description}\n\nImpact: {impact}\n{argument}"))
}

fn collect(thread: &Thread, _: Option<&str>) -> Result<String> {
    thread.pinning(|_| vm().heap.collect(&thread.mutator, Cause::SystemGc));
    Ok(String::new())
}

fn run_finalization(thread: &Thread, _: Option<&str>) -> Result<String> {
    static RUN: KnownMethod = KnownMethod::new("java/lang/System", "runFinalization", "()V");
    RUN.call(thread, &[]).map(|_| String::new())
}

fn class_histogram(_: &Thread, _: Option<&str>) -> Result<String> {
    let count_in_pause = |stopped: &vm::Stopped| {
        let mut totals = FxHashMap::<&Class, (usize, usize)>::default();
        for object in stopped.instances_of(classes::OBJECT.loaded()) {
            let (count, bytes) = totals.entry(Class::of(object)).or_default();
            (*count, *bytes) = (*count + 1, *bytes + vm().heap.size_of(object));
        }
        totals.into_iter().map(|(class, (count, bytes))| (class.to_string(), count, bytes)).collect()
    };
    let mut rows: Vec<(String, usize, usize)> = stop_the_world("ClassHistogram", count_in_pause);
    rows.sort_by_key(|row| Reverse(row.2));
    let mut text = format!(" num     #instances         #bytes  class name\n{}\n", "-".repeat(46));
    for (number, (class, count, bytes)) in (1..).zip(&rows) {
        writeln!(text, "{number:4}: {count:13} {bytes:14}  {class}").expect("a string takes any text");
    }
    let (count, bytes) = rows.iter().fold((0, 0), |sum, row| (sum.0 + row.1, sum.1 + row.2));
    Ok(format!("{text}Total {count:13} {bytes:14}\n"))
}

fn command_line(_: &Thread, _: Option<&str>) -> Result<String> {
    let arguments: Vec<_> = settings().vm_arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let property = |name| settings().property(name).unwrap_or_default().to_string_lossy();
    let (arguments, command, path) = (arguments.join(" "), property("sun.java.command"), property("java.class.path"));
    Ok(format!("VM Arguments:\njvm_args: {arguments}\njava_command: {command}\njava_class_path (initial): {path}\n"))
}

fn show_flags(_: &Thread, _: Option<&str>) -> Result<String> {
    let as_option = |(name, value): (&str, String)| match &*value {
        "true" => format!("-XX:+{name} "),
        "false" => format!("-XX:-{name} "),
        _ => format!("-XX:{name}={value} "),
    };
    Ok(flags::flags().into_iter().map(as_option).collect::<String>() + "\n")
}

fn system_properties(thread: &Thread, _: Option<&str>) -> Result<String> {
    static SERIALIZE: KnownMethod =
        KnownMethod::new("jdk/internal/vm/VMSupport", "serializePropertiesToByteArray", "()[B");
    let bytes = SERIALIZE.call_for_object(thread, &[])?.ok_or_else(|| thread.throw_null_pointer())?;
    Ok(String::from_utf8_lossy(Array::<u8>::of(bytes).as_slice()).into_owned())
}
