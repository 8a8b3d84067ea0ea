//! Any class file is rejected, or has code on which all that relies on verification works.

use classfile::analysis::{Liveness, ReferenceFrames};
use classfile::bytecode::{self, Instruction};
use classfile::{ClassFile, Hierarchy, Kind, MemberRef, Name, ParseOptions, access, version};

/// Returns whether the input verifies.
pub fn check(input: &[u8]) -> bool {
    let transforms = Default::default();
    let options = ParseOptions { trusted: false, max_major: version::JAVA_25, preview: true, transforms };
    let Ok(mut class) = ClassFile::parse(input, options) else { return false };
    class.simplify_old_code();
    if classfile::verify(&class, &mut Invented(vec!["java/lang/Object".into(), class.name().to_vec()])).is_err() {
        return false;
    }
    for (method, code) in class.methods_with_code() {
        let (descriptor, is_static) = (class.pool.utf8(method.descriptor), method.access & access::STATIC != 0);
        let frames = ReferenceFrames::compute(code, &class.pool, descriptor, is_static);
        let liveness = Liveness::compute(code);
        // Without stack maps, a handler that nothing reaches would not have been verified.
        let is_reached = |entry: &classfile::Handler| frames.is_reachable(entry.handler.into());
        assert!(class.major >= version::JAVA_6 || code.handlers.iter().all(is_reached));
        let mut may_explain = 4;
        for (bci, instruction, _) in bytecode::instructions(&code.bytecode) {
            assert!(!matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_)));
            if !frames.is_reachable(bci) {
                continue;
            }
            let (frame, (popped, _)) = (frames.at(bci), instruction.stack_effect(&class.pool));
            assert!((popped..=code.max_stack.into()).contains(&frame.stack_depth()));
            // The collector would miss the reference, or follow what is none.
            if let Instruction::Load(kind, local) = instruction {
                assert!(liveness.is_live(bci, local.into()));
                assert_eq!(frame.local_is_reference(local.into()), kind == Kind::Reference);
            }
            if may_explain > 0
                && classfile::null_pointer_message(code, &class.pool, descriptor, is_static, bci).is_some()
            {
                may_explain -= 1;
            }
        }
    }
    true
}

/// A class for any name. Exceptions and half of the others pass as interfaces, so that most real code verifies.
struct Invented(Vec<Vec<u8>>);

impl Hierarchy for Invented {
    type Class = usize;
    type Error = ();

    fn current(&self) -> usize {
        1
    }

    fn load(&mut self, name: &Name) -> Result<usize, ()> {
        Ok(self.0.iter().position(|known| known == &**name).unwrap_or_else(|| {
            self.0.push(name.to_vec());
            self.0.len() - 1
        }))
    }

    fn name(&self, class: usize) -> &Name {
        Name::new(&self.0[class])
    }

    fn superclass(&self, class: usize) -> Option<usize> {
        (class != 0).then_some(0)
    }

    fn is_interface(&self, class: usize) -> bool {
        let name = &self.0[class];
        class != 0 && (name.len().is_multiple_of(2) || name.ends_with(b"Throwable") || name.ends_with(b"Exception"))
    }

    fn declares_field(&self, name: &Name, _: &Name) -> bool {
        name.len() > 1
    }

    fn is_protected_elsewhere(&self, _: usize, member: &MemberRef) -> bool {
        member.name == "clone"
    }
}
