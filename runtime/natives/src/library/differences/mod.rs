//! Where JDK 17, 21 and 25 ask different things of the VM. A native that was only renamed lists its names in its table.

pub(crate) mod walks;

use vm::{KnownField, KnownMethod, Method, ObjRef, Result, Thread, fields, string};

use crate::jdk::Version::{self, *};
use crate::library::objects::ReferenceField;
use crate::state::jdk;

const THREAD: &str = "java/lang/Thread";
const THREAD_HOLDER: &str = "java/lang/Thread$FieldHolder";
const LAUNCHER: &str = "sun/launcher/LauncherHelper";

/// A field of `Thread` that moved into its `FieldHolder` after 17.
pub struct ThreadField<T> {
    in_thread: KnownField<T>,
    in_holder: KnownField<T>,
}

impl<T: vm::FieldValue + Default> ThreadField<T> {
    pub const fn new(name: &'static str) -> Self {
        ThreadField { in_thread: KnownField::new(THREAD, name), in_holder: KnownField::new(THREAD_HOLDER, name) }
    }

    /// None while a thread that is attaching has no holder yet.
    fn place(&self, thread: ObjRef) -> Option<(&KnownField<T>, ObjRef)> {
        static HOLDER: ReferenceField = KnownField::new(THREAD, "holder");
        if jdk().version == Jdk17 {
            Some((&self.in_thread, thread))
        } else {
            Some((&self.in_holder, HOLDER.get(thread)?))
        }
    }

    pub fn get(&self, object: ObjRef) -> T {
        self.place(object).map(|(field, owner)| field.get(owner)).unwrap_or_default()
    }

    pub fn set(&self, thread: &Thread, object: ObjRef, value: T) {
        if let Some((field, owner)) = self.place(object) {
            field.set(thread, owner, value);
        }
    }
}

/// The first id that the library gives a thread. The main thread's is fixed, and lower.
pub fn first_thread_id(version: Version) -> u64 {
    if version >= Jdk25 { 4 } else { 2 }
}

/// Makes a thread group before there is a current thread to check the access of.
pub fn new_group_unchecked(thread: &Thread, parent: ObjRef, name: ObjRef) -> Result<ObjRef> {
    const GROUP: &str = "java/lang/ThreadGroup";
    static NEW: KnownMethod = KnownMethod::new(GROUP, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
    static NEW_UNCHECKED: KnownMethod =
        KnownMethod::new(GROUP, "<init>", "(Ljava/lang/Void;Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
    match jdk().version {
        Jdk17 | Jdk21 => NEW_UNCHECKED.construct(thread, &[0, parent.word(), name.word()]),
        Jdk25 => NEW.construct(thread, &[parent.word(), name.word()]),
    }
}

/// Does for an attached thread what `Thread.start` does besides starting it.
pub fn join_group(thread: &Thread, group: ObjRef, object: ObjRef) -> Result<()> {
    static ADD: KnownMethod = KnownMethod::new("java/lang/ThreadGroup", "add", "(Ljava/lang/Thread;)V");
    if jdk().version == Jdk17 {
        ADD.call(thread, &[group.word(), object.word()])?;
    }
    Ok(())
}

/// The groups in a thread group, and perhaps some nulls.
pub fn subgroups(thread: &Thread, group: ObjRef) -> Result<Option<vm::ReferenceArray>> {
    static GROUPS: ReferenceField = KnownField::new("java/lang/ThreadGroup", "groups");
    static LIST: KnownMethod =
        KnownMethod::new("java/lang/ThreadGroup", "subgroupsAsArray", "()[Ljava/lang/ThreadGroup;");
    let groups =
        if jdk().version == Jdk17 { GROUPS.get(group) } else { LIST.call_for_object(thread, &[group.word()])? };
    Ok(groups.map(vm::ReferenceArray::of))
}

/// Whether agents are told that a thread in `Object.wait` contends for the monitor.
pub fn counts_waiting_as_contending() -> bool {
    jdk().version < Jdk25
}

/// The address of `symbol` in the libraries that the loader of `method` has loaded, or zero.
pub fn find_native(thread: &Thread, method: &Method, symbol: &str) -> Result<u64> {
    const LOADER: &str = "java/lang/ClassLoader";
    static FIND: KnownMethod = KnownMethod::new(LOADER, "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J");
    static FIND_AND_CHECK: KnownMethod = KnownMethod::new(
        LOADER,
        "findNative",
        "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
    );
    let (symbol, class) = (string::new(thread, symbol)?, method.class().object());
    if jdk().version < Jdk25 {
        return FIND.call(thread, &[vm::word(fields::CLASS_LOADER.get(class)), symbol.word()]);
    }
    let name = string::from_mutf8(thread, method.name())?;
    FIND_AND_CHECK.call(thread, &[vm::word(fields::CLASS_LOADER.get(class)), class.word(), symbol.word(), name.word()])
}

/// A `ByteBuffer` over memory that it does not own.
pub fn new_direct_buffer(thread: &Thread, address: u64, capacity: i64) -> Result<ObjRef> {
    static WITH_INT: KnownMethod = KnownMethod::new("java/nio/DirectByteBuffer", "<init>", "(JI)V");
    static WITH_LONG: KnownMethod = KnownMethod::new("java/nio/DirectByteBuffer", "<init>", "(JJ)V");
    if jdk().version == Jdk17 { &WITH_INT } else { &WITH_LONG }.construct(thread, &[address, capacity as u64])
}

/// Whether a virtual thread stays on its carrier while it holds a monitor or waits for one.
pub fn monitors_pin() -> bool {
    jdk().version < Jdk25
}

pub fn numbers_lambda_classes() -> bool {
    jdk().version == Jdk17
}

/// Whether a lambda's further methods have the flag of a bridge.
pub fn marks_lambda_bridges() -> bool {
    jdk().version >= Jdk25
}

/// Whether thread dumps give the kernel's id of a thread in decimal.
pub fn shows_decimal_thread_ids() -> bool {
    jdk().version >= Jdk21
}

pub fn dumps_mounted_threads() -> bool {
    jdk().version >= Jdk25
}

pub fn has_concurrent_collector_bean() -> bool {
    jdk().version >= Jdk21
}

/// The form of the `main` method that `LauncherHelper` has found.
pub struct MainForm {
    pub is_static: bool,
    pub takes_arguments: bool,
}

pub fn main_form(launcher_helper: ObjRef) -> MainForm {
    const FORM_WITHOUT_ARGUMENTS: i32 = 1;
    const FORM_OF_INSTANCE: i32 = 2;
    static FORM: KnownField<i32> = KnownField::new(LAUNCHER, "mainType");
    static IS_STATIC: KnownField<bool> = KnownField::new(LAUNCHER, "isStaticMain");
    static NO_ARGUMENTS: KnownField<bool> = KnownField::new(LAUNCHER, "noArgMain");
    let (is_static, takes_arguments) = match jdk().version {
        Jdk17 => (true, true),
        Jdk21 => {
            (FORM.get(launcher_helper) & FORM_OF_INSTANCE == 0, FORM.get(launcher_helper) & FORM_WITHOUT_ARGUMENTS == 0)
        }
        Jdk25 => (IS_STATIC.get(launcher_helper), !NO_ARGUMENTS.get(launcher_helper)),
    };
    MainForm { is_static, takes_arguments }
}

/// The module and class that compile and run a source file.
pub fn source_launcher(version: Version) -> &'static str {
    match version {
        Jdk17 | Jdk21 => "jdk.compiler/com.sun.tools.javac.launcher.Main",
        Jdk25 => "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
    }
}

/// A `DiagnosticCommandInfo`, from its three texts and its list of options. Before 25 it could also ask for a permission.
pub fn new_command_info(thread: &Thread, texts: [ObjRef; 3], options: ObjRef) -> Result<ObjRef> {
    const INFO: &str = "com/sun/management/internal/DiagnosticCommandInfo";
    static NEW: KnownMethod =
        KnownMethod::new(INFO, "<init>", "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V");
    static NEW_WITH_PERMISSION: KnownMethod = KnownMethod::new(
        INFO,
        "<init>",
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;\
         ZLjava/util/List;)V",
    );
    let ([name, description, impact], is_enabled) = (texts.map(ObjRef::word), 1);
    if jdk().version >= Jdk25 {
        return NEW.construct(thread, &[name, description, impact, is_enabled, options.word()]);
    }
    let class = string::new(thread, "java.lang.management.ManagementPermission")?.word();
    let permission = string::new(thread, "monitor")?.word();
    NEW_WITH_PERMISSION
        .construct(thread, &[name, description, impact, class, permission, 0, is_enabled, options.word()])
}
