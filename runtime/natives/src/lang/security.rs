//! What the security manager of JDK 17 and 21 asks about the stack.

use vm::{Class, KnownClass, KnownField, ObjRef, ReferenceArray, Result, Thread, allocate, classes, fields};

use crate::library::objects::ReferenceField;
use crate::library::stack;
use crate::table::{Table, natives, nothing};

const CONTEXT: &str = "java/security/AccessControlContext";
/// The locals of `executePrivileged`.
const CONTEXT_LOCAL: usize = 1;
const CALLER_LOCAL: usize = 2;

static CONTROLLER: KnownClass = KnownClass::new("java/security/AccessController");
static CONTEXT_CLASS: KnownClass = KnownClass::new(CONTEXT);
static DOMAIN_CLASS: KnownClass = KnownClass::new("java/security/ProtectionDomain");
static DOMAINS: ReferenceField = KnownField::new(CONTEXT, "context");
static PRIVILEGED_CONTEXT: ReferenceField = KnownField::new(CONTEXT, "privilegedContext");
static IS_PRIVILEGED: KnownField<bool> = KnownField::new(CONTEXT, "isPrivileged");
static IS_AUTHORIZED: KnownField<bool> = KnownField::new(CONTEXT, "isAuthorized");
static INHERITED: ReferenceField = KnownField::new("java/lang/Thread", "inheritedAccessControlContext");

pub(super) const NATIVES: Table = natives! {
    "java/security/AccessController" {
        "getStackAccessControlContext" => stack_context,
        "getInheritedAccessControlContext" => |thread: &Thread| thread.object().and_then(|it| INHERITED.get(it)),
        "getProtectionDomain" => |_: &Thread, mirror: ObjRef| fields::CLASS_PROTECTION_DOMAIN.get(mirror),
        "ensureMaterializedForStackWalk" => nothing,
    }
    "java/lang/SecurityManager" {
        "getClassContext" => class_context,
    }
};

/// The protection domains down to the youngest `doPrivileged` and its caller; null if there is only system code.
fn stack_context(thread: &Thread) -> Result<Option<ObjRef>> {
    let domain = |class: &'static Class| fields::CLASS_PROTECTION_DOMAIN.get(class.object());
    let mut classes: Vec<&'static Class> = Vec::new();
    let mut privileged = None;
    for (depth, frame) in thread.frames().enumerate() {
        let mut class = frame.method.class();
        if CONTROLLER.is(class) && frame.method.name() == "executePrivileged" {
            privileged = Some(thread.reference_local(depth, CONTEXT_LOCAL));
            class = thread.reference_local(depth, CALLER_LOCAL).map_or(class, Class::of_mirror);
        }
        if domain(class).is_some() && classes.iter().all(|&seen| domain(seen) != domain(class)) {
            classes.push(class);
        }
        if privileged.is_some() {
            break;
        }
    }
    if classes.is_empty() && privileged == Some(None) {
        return Ok(None);
    }
    let context = allocate::instance(thread, CONTEXT_CLASS.initialized(thread)?)?;
    if !classes.is_empty() {
        let domains = ReferenceArray::collect(thread, DOMAIN_CLASS.load(thread)?, classes, |class| Ok(domain(class)))?;
        DOMAINS.set(thread, context, Some(domains.object()));
    }
    PRIVILEGED_CONTEXT.set(thread, context, privileged.flatten());
    IS_PRIVILEGED.set(thread, context, privileged.is_some());
    IS_AUTHORIZED.set(thread, context, true);
    Ok(Some(context))
}

fn class_context(thread: &Thread) -> Result<ReferenceArray> {
    let methods = thread.frames().map(|frame| frame.method);
    let callers: Vec<_> = methods.filter(|method| !method.is_native() && !stack::is_reflection_frame(method)).collect();
    ReferenceArray::collect(thread, classes::CLASS.loaded(), callers, |method| Ok(Some(method.class().object())))
}
