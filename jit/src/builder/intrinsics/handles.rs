//! Method handles and call sites.
//!
//! The library spins a handle into static methods that end in a linker. Where the handle is a constant, so are its
//! fields; each linker then has one target, and the whole chain inlines. Elsewhere a linker is an indirect call.

use vm::resolve::Call;
use vm::{Array, Class, Linker, Method, ObjRef, classes, fields};

use super::{Builder, Expansion, Site, value_type};
use crate::builder::Step;
use crate::ir::{Assumption, Callee, Condition, Identity, Kept, Leaf, Op, Reason, Storage, Test, Type, Value};

impl Builder<'_> {
    /// The classes of `java.lang.invoke`.
    pub(super) fn on_handles(&mut self, site @ Site { method, name, arguments }: Site) -> Expansion {
        if let Some(linker) = method.linker() {
            return self.link(site, linker);
        }
        let result = match (&(**method.class().name())[b"java/lang/invoke/".len()..], name) {
            (b"MethodHandleImpl", b"isCompileConstant") => {
                let is_constant = self.ssa.graph.as_constant(arguments[0]).is_some();
                self.ssa.int(is_constant.into())
            }
            (b"MethodHandleImpl", b"profileBoolean") => return self.prune_by_counts(arguments[0], arguments[1]),
            (b"MutableCallSite" | b"VolatileCallSite", b"getTarget") => {
                let watched = self.as_object(arguments[0]).and_then(|site| self.request.facts.site_target(site));
                let Some((version, target)) = watched else { return Ok(None) };
                self.assume(Assumption::CallSiteUnchanged(version));
                self.object_constant(Some(target))
            }
            _ => return Ok(None),
        };
        self.gives(result)
    }

    /// All guarded handles of one type share their bytecode, and so its profile. Each counts its own outcomes besides.
    #[expect(clippy::disallowed_methods, reason = "a guard protects what it reads")]
    fn prune_by_counts(&mut self, outcome: Value, counts: Value) -> Expansion {
        let Some(counts) = self.as_object(counts).map(Array::<i32>::of) else { return Ok(None) };
        let (failed, held) = (counts.get(0) as u32, counts.get(1) as u32);
        if failed.min(held) > 0 || !self.may_skip_path(failed.max(held)) {
            return self.gives(outcome);
        }
        // If the guess fails, the interpreter counts the other outcome, so it is not made again for this handle.
        let usual = self.ssa.int((held > 0).into());
        self.guard(Test::new(Condition::Eq, outcome, usual), Reason::Intrinsic)?;
        self.gives(usual)
    }

    fn link(&mut self, site @ Site { arguments, .. }: Site, linker: Linker) -> Expansion {
        if linker == Linker::Native {
            return self.downcall(site.method, arguments);
        }
        // Code is compiled ahead of its first run too, and these classes' layouts are needed. A program whose only
        // handles are `VarHandle`s never loads the second.
        if classes::MEMBER_NAME.peek().is_none()
            || (linker == Linker::InvokeBasic && classes::LAMBDA_FORM.peek().is_none())
        {
            return Ok(None);
        }
        let (&last, others) = arguments.split_last().expect("a linker has a handle or a member");
        let facts = self.request.facts;
        let (passed, member) = match linker {
            Linker::InvokeBasic => {
                let entry_of = |handle| facts.reference(facts.reference(handle, "form")?, "vmentry");
                (arguments, self.as_object(arguments[0]).and_then(entry_of))
            }
            _ => (others, self.as_object(last)),
        };
        if !matches!(linker, Linker::Static | Linker::InvokeBasic) {
            self.check_not_null(passed[0])?;
        }
        let Some(target) = member.and_then(|member| facts.member_target(member)) else {
            let target = self.find_target(site, linker, last)?;
            let (ty, state) = (value_type(site.method.result()), self.state_in_call());
            let result = self.add_call(Callee::Indirect, ty, &[arguments, &[target]].concat(), state)?;
            return self.only((ty != Type::Void).then_some(result)).map(Some);
        };
        self.retain(target.class());
        self.keep_with(Kept::Class(Identity(target.class())), self.running_class());
        let arms = match linker {
            Linker::Virtual | Linker::Interface => self.call(Call::by_receiver(target), passed)?,
            _ => self.call_direct(target, passed)?,
        };
        Ok(Some(arms))
    }

    /// The `&Method` that a linker goes to.
    fn find_target(&mut self, site: Site, linker: Linker, mut member: Value) -> Step<Value> {
        /// The linker itself stands for a method that takes more finding.
        #[expect(clippy::disallowed_methods, reason = "compiled code calls it")]
        extern "C" fn select(receiver: ObjRef, member: ObjRef, linker: &'static Method) -> &'static Method {
            Method::of_member_name(member).and_then(|method| Class::of(receiver).try_select(method)).unwrap_or(linker)
        }
        if linker == Linker::InvokeBasic {
            let form = self.load_anything(Storage::Ref, site.arguments[0], fields::METHOD_HANDLE_FORM.offset().bytes());
            member = self.load_anything(Storage::Ref, form, fields::LAMBDA_FORM_ENTRY.offset().bytes());
        }
        self.check_not_null(member)?;
        if !matches!(linker, Linker::Virtual | Linker::Interface) {
            return Ok(self.load_anything(Storage::I64, member, fields::MEMBER_TARGET.offset().bytes()));
        }
        let leaf =
            Leaf { name: "select", address: select as *const () as usize, reads: true, writes: None, is_long: false };
        let inputs = [site.arguments[0], member, self.method_constant(site.method)];
        Ok(self.op(Op::CallLeaf(leaf), Type::I64, &inputs))
    }
}
