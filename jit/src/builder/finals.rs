//! Which final fields never change once any code but their initializer can read them. Only those are folded, and stay
//! known across calls and locks. Reflection may write the final fields of other classes.

use classfile::bytecode::{self, Instruction};
use classfile::{ClassFile, Code, Kind, version};
use vm::{Field, Thread};

/// The library counts on the folding of these packages' final fields, and keeps reflection out of them.
const TRUSTED_PACKAGES: &str = "java/lang java/lang/invoke java/lang/reflect jdk/internal/reflect jdk/internal/foreign \
    jdk/internal/foreign/layout jdk/internal/vm/vector jdk/incubator/vector";

/// For a static field, once its class is initialized. The thread is running, and pins.
pub fn is_fixed_static(thread: &Thread, field: &Field) -> bool {
    let is_stream = field.class.name() == "java/lang/System" && field.descriptor().starts_with(b"Ljava/io/");
    // Code with a random seed in it would be right in only one run.
    let is_seed =
        field.class.name() == "java/util/ImmutableCollections" && matches!(&**field.name(), b"SALT32L" | b"REVERSE");
    field.is_final() && !is_stream && !is_seed && !assigns_outside_initializer(thread, field)
}

/// For a field that is not static.
pub fn is_fixed_in_instances(field: &Field) -> bool {
    let class = field.class;
    let is_in_jdk = |package: &str| class.loader().is_boot() && class.package() == package;
    match class.file() {
        _ if !field.is_final() || class.name() == "java/lang/invoke/CallSite" => false,
        _ if is_in_jdk("java/util/concurrent/atomic") => class.name().ends_with(b"UpdaterImpl"),
        Some(file) if class.is_hidden() || class.is_record() => class.is_trusted() || is_unseen_until_set(field, file),
        _ => TRUSTED_PACKAGES.split(' ').any(is_in_jdk),
    }
}

/// Old class files may assign a final field in any of their methods.
fn assigns_outside_initializer(thread: &Thread, field: &Field) -> bool {
    const PUTSTATIC: u8 = 0xb3;
    let class = field.class;
    let is_assignment = |instruction: Instruction| match instruction {
        Instruction::PutStatic(index) => class.pool().member(index).name == field.name(),
        _ => false,
    };
    let assigns = |code: &Code| {
        code.bytecode.contains(&PUTSTATIC) && {
            thread.poll();
            bytecode::instructions(&code.bytecode).any(|(_, instruction, _)| is_assignment(instruction))
        }
    };
    class.file().is_some_and(|file| file.major < version::JAVA_9)
        && class.methods().iter().any(|method| !method.is_initializer() && method.code().is_some_and(assigns))
}

/// Whether no constructor can show its object to other code before it has set the fields: up to the last of those
/// stores, it loads `this` only for them and for the constructor of `Object` or `Record`.
fn is_unseen_until_set(field: &Field, file: &ClassFile) -> bool {
    let keeps_this = |code: &Code| {
        let mut other_loads = 0;
        bytecode::instructions(&code.bytecode).all(|(_, instruction, _)| match instruction {
            Instruction::PutField(index) if file.pool.member(index).class_name == file.name() => {
                other_loads -= 1;
                other_loads <= 1
            }
            _ => {
                other_loads += i32::from(matches!(instruction, Instruction::Load(Kind::Reference, 0)));
                true
            }
        })
    };
    let mut constructors = field.class.methods().iter().filter(|method| method.is_constructor());
    file.major >= version::JAVA_9
        && file.super_name().is_some_and(|name| name == "java/lang/Object" || name == "java/lang/Record")
        && constructors.all(|constructor| constructor.code().is_some_and(keeps_this))
}
