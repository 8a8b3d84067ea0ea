//! The `DiagnosticCommand` bean, by which a program runs commands on itself.

use natives::library::{differences, objects};
use natives::table::{Table, natives, nothing};
use vm::{KnownClass, KnownMethod, ObjRef, ReferenceArray, Result, Thread, classes, error, string};

use super::{Command, Kind, Parameter};

pub(super) const NATIVES: Table = natives! {
    "com/sun/management/internal/DiagnosticCommandImpl" {
        // The notification would say that the list of commands has changed, which it never does.
        "setNotificationEnabled" => nothing,
        "getDiagnosticCommands" => |thread: &Thread| objects::string_array(thread, offered().iter().map(|it| it.name)),
        "getDiagnosticCommandInfo" => describe_each,
        "executeDiagnosticCommand" => |thread: &Thread, (): (), line: ObjRef| {
            string::new(thread, &super::execute_among(thread, &string::to_rust(line), |command| command.is_in_bean)?)
        },
    }
};

fn offered() -> Vec<&'static Command> {
    Command::all().into_iter().filter(|command| command.is_in_bean).collect()
}

fn describe_each(thread: &Thread, (): (), names: ReferenceArray) -> Result<ReferenceArray> {
    static INFO: KnownClass = KnownClass::new("com/sun/management/internal/DiagnosticCommandInfo");
    ReferenceArray::collect(thread, INFO.load(thread)?, names.iter(), |name| {
        let name = string::to_rust(name.ok_or_else(|| thread.throw_null_pointer())?);
        let command = offered().into_iter().find(|command| command.name == name);
        describe(thread, command.ok_or_else(|| thread.throw(error::ILLEGAL_ARGUMENT, "Unknown diagnostic command"))?)
            .map(Some)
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
    let mut places = 0..;
    let describe_parameter = |&Parameter(name, kind, description): &Parameter| {
        let position = if kind.is_named() { None } else { places.next() }.unwrap_or(-1_i64) as u64;
        let [name, description, type_name] =
            [text(name)?, text(description)?, text(kind.type_name())?].map(ObjRef::word);
        let [is_required, is_named] = [kind == Kind::Required, kind.is_named()].map(u64::from);
        NEW_ARGUMENT.construct(thread, &[name, description, type_name, 0, is_required, is_named, 0, position]).map(Some)
    };
    let arguments = ReferenceArray::collect(thread, classes::OBJECT.loaded(), command.parameters, describe_parameter)?;
    let arguments = AS_LIST.call_for_object(thread, &[arguments.object().word()])?.expect("it makes a list");
    let texts = [text(command.name)?, text(command.description)?, text(command.impact)?];
    differences::new_command_info(thread, texts, arguments)
}
