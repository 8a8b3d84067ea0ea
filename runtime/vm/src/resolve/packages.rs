//! Asking the security manager of JDK 17 and 21 whether code may use a class's package.

use super::Resolver;
use crate::{Class, KnownClass, KnownField, KnownMethod, Loader, ObjRef, Result, Thread, fields};

static SYSTEM: KnownClass = KnownClass::new("java/lang/System");
static CHECK: KnownMethod = KnownMethod::new(
    "java/lang/ClassLoader",
    "checkPackageAccess",
    "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V",
);
static SECURITY_MANAGER: KnownField<Option<ObjRef>> = KnownField::new("java/lang/System", "security");

/// The calling thread is running.
pub fn has_security_manager() -> bool {
    SYSTEM.peek().is_some_and(|system| SECURITY_MANAGER.exists() && SECURITY_MANAGER.get(system.object()).is_some())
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
        if from.loader().is_boot() || !has_security_manager() {
            return Ok(());
        }
        // A security manager's own code resolves classes while it is being asked about them.
        let (thread, question) = (self.thread()?, (from.id, class.id));
        if thread.package_checks.borrow().contains(&question) {
            return Ok(());
        }
        thread.package_checks.borrow_mut().push(question);
        let answer =
            check_package_access(thread, from.loader(), fields::CLASS_PROTECTION_DOMAIN.get(from.object()), class);
        thread.package_checks.borrow_mut().pop();
        answer
    }
}
