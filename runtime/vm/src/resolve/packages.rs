//! Asking the security manager of JDK 17 and 21 whether code may use a class's package.

use std::cell::RefCell;
use std::sync::OnceLock;

use super::Resolver;
use crate::{Class, ClassId, KnownClass, KnownMethod, Loader, ObjRef, Offset, Result, Thread, fields};

static SYSTEM: KnownClass = KnownClass::new("java/lang/System");
static CHECK: KnownMethod = KnownMethod::new(
    "java/lang/ClassLoader",
    "checkPackageAccess",
    "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V",
);

thread_local! {
    /// The checks that this thread is in: the user, and the class that it names.
    static ASKING: RefCell<Vec<(ClassId, ClassId)>> = const { RefCell::new(Vec::new()) };
}

/// The calling thread is running.
pub fn has_security_manager() -> bool {
    static FIELD: OnceLock<Option<Offset<Option<ObjRef>>>> = OnceLock::new();
    let Some(system) = SYSTEM.peek() else { return false };
    let field = FIELD.get_or_init(|| system.field_named("security").map(|field| Offset::new(field.offset())));
    field.is_some_and(|field| field.get(system.object()).is_some())
}

/// Throws `SecurityException` if code in this protection domain may not use `class`, which it found through `loader`.
pub fn check_package_access(thread: &Thread, loader: &Loader, domain: Option<ObjRef>, class: &Class) -> Result<()> {
    let class = class.innermost_element();
    let asked = loader.object().zip(domain).filter(|_| !class.is_primitive() && has_security_manager());
    let Some((object, domain)) = asked else { return Ok(()) };
    let answer = CHECK.call(thread, &[object.word(), class.object().word(), domain.word()]);
    if answer.is_err() && has_used(loader, domain, class) {
        thread.take_exception();
        return Ok(());
    }
    answer.map(drop)
}

/// As in `java`, a domain keeps the classes that it has used, even if that was before there was a security manager.
fn has_used(loader: &Loader, domain: ObjRef, class: &Class) -> bool {
    let is_member = |user: &&Class| fields::CLASS_PROTECTION_DOMAIN.get(user.object()) == Some(domain);
    let extends = |user: &Class| user.super_class.iter().chain(&user.interfaces).any(|&it| it == class);
    loader.defined_classes().into_iter().filter(is_member).any(|user| extends(user) || user.resolved.names(class))
}

impl Resolver<'_> {
    pub(super) fn check_package(self, from: &Class, class: &Class) -> Result<()> {
        // A security manager's own code resolves classes while it is being asked about them.
        let question = (from.id, class.id);
        if from.loader().is_boot() || !has_security_manager() || ASKING.with_borrow(|all| all.contains(&question)) {
            return Ok(());
        }
        let thread = self.thread()?;
        ASKING.with_borrow_mut(|all| all.push(question));
        let answer =
            check_package_access(thread, from.loader(), fields::CLASS_PROTECTION_DOMAIN.get(from.object()), class);
        ASKING.with_borrow_mut(Vec::pop);
        answer
    }
}
