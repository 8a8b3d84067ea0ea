//! Initializing a class (JVMS 5.5).

use std::sync::atomic::Ordering::{Acquire, Release};

use classfile::Constant;

use super::dispatch::Override;
use super::{Class, ClassState};
use crate::{Handle, KnownField, KnownMethod, ObjRef, Result, Thread, Thrown, classes, error, string, vm};

const THROWABLE: &str = "java/lang/Throwable";
static WRAP: KnownMethod = KnownMethod::new(error::INITIALIZER, "<init>", "(Ljava/lang/Throwable;)V");
static GET_STACK_TRACE: KnownMethod = KnownMethod::new(THROWABLE, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
static SET_STACK_TRACE: KnownMethod = KnownMethod::new(THROWABLE, "setStackTrace", "([Ljava/lang/StackTraceElement;)V");
static THREAD_NAME: KnownField<Option<ObjRef>> = KnownField::new("java/lang/Thread", "name");

/// What linking and initializing keep of a class. Its lock covers the step from linked to initializing.
#[derive(Default)]
pub(super) struct Progress {
    /// What its methods override, until linking has recorded that.
    pub overrides: Option<Box<[Override]>>,
    /// The id of the thread that runs its initializer.
    initializer: u64,
    /// What later uses get as the cause of their `NoClassDefFoundError`.
    failure: Option<Handle>,
}

impl Class {
    /// Links and initializes the class. It also returns while this very thread is initializing it.
    #[inline]
    pub fn initialize(&'static self, thread: &Thread) -> Result<()> {
        if self.is_initialized() { Ok(()) } else { self.initialize_slowly(thread) }
    }

    fn is_in_state(&self, state: ClassState) -> bool {
        self.state.load(Acquire) == state as u8
    }

    #[inline(never)]
    fn initialize_slowly(&'static self, thread: &Thread) -> Result<()> {
        self.link(thread)?;
        if !self.is_trusted() && self.super_class.is_some_and(|parent| !parent.is_initialized()) {
            thread.check_stack()?;
        }
        let mut progress = self.initialization.lock();
        while self.is_in_state(ClassState::Initializing) && progress.initializer != thread.shared.id {
            drop(progress);
            thread.blocking(|| vm().classes.initialized.wait_while(|| self.is_in_state(ClassState::Initializing)));
            progress = self.initialization.lock();
        }
        if self.is_in_state(ClassState::Failed) {
            let cause = progress.failure.and_then(Handle::get);
            drop(progress);
            return Err(thread.throw_new(
                error::NO_CLASS_DEF,
                Some(&format!("Could not initialize class {self}")),
                cause,
            ));
        }
        if !self.is_in_state(ClassState::Linked) {
            return Ok(());
        }
        progress.initializer = thread.shared.id;
        self.state.store(ClassState::Initializing as u8, Release);
        drop(progress);

        let prepared = self.assign_constants(thread).and_then(|()| self.initialize_supertypes(thread));
        if prepared.and_then(|()| self.run_initializer(thread)).is_err() {
            return Err(self.fail(thread));
        }
        self.finish(ClassState::Initialized);
        Ok(())
    }

    fn finish(&self, state: ClassState) {
        self.state.store(state as u8, Release);
        vm().classes.initialized.announce();
    }

    fn assign_constants(&'static self, thread: &Thread) -> Result<()> {
        for field in self.fields().filter(|field| field.record.constant_value != 0) {
            let word = match self.pool().get(field.record.constant_value) {
                Constant::Integer(value) => value as u64,
                Constant::Long(value) => value as u64,
                Constant::Float(value) => value.to_bits().into(),
                Constant::Double(value) => value.to_bits(),
                Constant::String { utf8 } => string::intern_mutf8(thread, self.pool().utf8(utf8))?.word(),
                other => unreachable!("the format checks let {other:?} be a field's value"),
            };
            // SAFETY: the format checks match the constant to the field's type.
            unsafe { field.store(thread, self.object(), word) };
        }
        Ok(())
    }

    fn initialize_supertypes(&'static self, thread: &Thread) -> Result<()> {
        let Some(parent) = self.super_class.filter(|_| !self.is_interface()) else { return Ok(()) };
        parent.initialize(thread)?;
        // Even one that the superclass has too: its initializer may have started the superclass's, and failed since.
        let interfaces = self.interfaces.iter().flat_map(|direct| direct.all_interfaces.iter().chain([direct]));
        interfaces.filter(|it| it.traits.has_default_methods).try_for_each(|it| it.initialize(thread))
    }

    fn run_initializer(&'static self, thread: &Thread) -> Result<()> {
        let Some(initializer) = self.find_method("<clinit>".into(), "()V".into()) else { return Ok(()) };
        let outcome = crate::call(thread, initializer, &[]);
        if vm().agent().is_none() && !initializer.compiled.is_requested() {
            // SAFETY: an initializer runs once and is never inlined. Neither the compiler nor a debugger is at it.
            unsafe { initializer.interpreted.forget() };
        }
        outcome.map(drop)
    }

    /// Marks the class erroneous, and makes the pending exception an `Error`.
    #[cold]
    fn fail(&self, thread: &Thread) -> Thrown {
        let exception = thread.take_exception().expect("a failed initializer leaves an exception");
        let summary = summarize(thread, exception).ok();
        thread.take_exception();
        self.initialization.lock().failure = Some(vm().heap.new_group_handle(self.group, summary));
        self.finish(ClassState::Failed);
        if classes::ERROR.is_instance(exception) {
            return thread.throw_object(exception);
        }
        WRAP.construct(thread, &[exception.word()]).map_or(Thrown, |error| thread.throw_object(error))
    }
}

/// Describes an initializer's exception without keeping it, or the classes in its trace, alive.
fn summarize(thread: &Thread, exception: ObjRef) -> Result<ObjRef> {
    let detail = error::message_of(exception).map_or(String::new(), |message| format!(": {message}"));
    let name = thread.object().and_then(|object| THREAD_NAME.get(object)).map(string::to_rust).unwrap_or_default();
    let message = format!("Exception {}{detail} [in thread \"{name}\"]", Class::of(exception));
    let summary = thread.new_exception(vm().boot_loader.load(thread, error::INITIALIZER.into())?, Some(&message))?;
    let trace = GET_STACK_TRACE.call(thread, &[exception.word()])?;
    SET_STACK_TRACE.call(thread, &[summary.word(), trace])?;
    Ok(summary)
}
