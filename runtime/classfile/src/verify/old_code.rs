//! Rewriting the code of old classes. It is done before they can be verified, as that is when the VM fixes their code.

use std::convert::Infallible;

use super::{Algorithm, Hierarchy, Verifier};
use crate::parse::version;
use crate::{ClassFile, MemberRef, Name, subroutines};

impl ClassFile {
    /// Replaces the code that has `jsr`, `ret` or a handler of dead code with equivalent code that has none. If that
    /// cannot be done the class stays as it is, and inference, which takes the same steps, rejects it.
    pub fn simplify_old_code(&mut self) {
        if self.major >= version::JAVA_7 {
            return;
        }
        let mut hierarchy = NoClasses;
        let mut verifier = Verifier::new(self, &mut hierarchy, Algorithm::Inference);
        let mut replacements = Vec::new();
        for (index, method) in self.methods.iter().enumerate() {
            let Some(code) = self.body_of(method).code.as_ref().filter(|code| subroutines::may_change(code)) else {
                continue;
            };
            let Ok(inlined) = verifier.check_structure(code).and_then(|_| Ok(verifier.inline(code)?)) else { return };
            replacements.extend(inlined.map(|inlined| (index, inlined)));
        }
        let replace = |(index, inlined): (usize, subroutines::Inlined)| {
            self.methods[index].body.get_mut().expect("it was read above").code = Some(inlined.code);
            (index, inlined.original_bci)
        };
        self.original_bcis = replacements.into_iter().map(replace).collect();
    }
}

/// Loads nothing, and so lets every class pass for any other.
struct NoClasses;

impl Hierarchy for NoClasses {
    type Class = ();
    type Error = Infallible;

    fn current(&self) {}

    fn load(&mut self, _: &Name) -> Result<(), Infallible> {
        Ok(())
    }

    fn name(&self, (): ()) -> &Name {
        Name::new("java/lang/Object")
    }

    fn superclass(&self, (): ()) -> Option<()> {
        None
    }

    fn is_interface(&self, (): ()) -> bool {
        true
    }

    fn declares_field(&self, _: &Name, _: &Name) -> bool {
        true
    }

    fn is_protected_elsewhere(&self, (): (), _: &MemberRef) -> bool {
        false
    }
}
