//! What is kept between runs, as the VM and the compiler call it. Without an [`Archive`] nothing is recorded.

use crate::compiled::{Code, Guess, Image, Task};
use crate::{Class, Method, Result, Stopped, Thread, Vm};

/// What an archive has for a method that the interpreter has reported.
pub enum Recalled {
    /// Ready to be installed before the next poll.
    Code(Box<Code>),
    /// No code that fits. A profile makes it worth compiling at this heat already.
    EarlyThreshold(u32),
    Nothing,
}

/// The caller is running, unless a function says otherwise.
pub trait Archive: Sync {
    /// Gives a new class its fingerprint. No other thread can find it yet. Only a declared class has bytes.
    fn defined(&self, class: &'static Class, bytes: &[u8]);

    /// These classes are about to be freed.
    fn unload(&self, stopped: &Stopped, classes: &[&'static Class]);

    /// Whether the class is known to pass verification. To find out it loads what the verifier would, in that order.
    fn is_verified(&self, thread: &Thread, class: &'static Class) -> Result<bool>;

    /// The verifier has accepted the class, after loading these others.
    fn verified(&self, class: &'static Class, loaded: &[&'static Class]);

    /// It neither polls nor allocates in the heap.
    fn recall(&self, thread: &Thread, task: Task) -> Recalled;

    /// Whether the compiler is to make images.
    fn keeps_code(&self) -> bool;

    /// Takes an image of new code, or the reason why there is none. The caller may be in the safe state.
    fn keep(&self, task: Task, image: std::result::Result<&Image, &'static str>);

    /// The compiler is about to read the method's profile, which gets the counts of earlier runs.
    fn complete_profile(&self, method: &'static Method);

    /// Whether code that is compiled now rests on earlier runs, and so is to be replaced if this one lasts.
    fn is_advising(&self) -> bool;

    fn guess_failed(&self, guess: Guess);

    /// Whether the guess failed in an earlier run. The caller may be in the safe state.
    fn has_failed(&self, guess: Guess) -> bool;
}

impl Vm {
    /// No class is loaded yet.
    pub fn set_archive(&self, archive: &'static dyn Archive) {
        self.archive.get_or_init(|| archive);
    }

    /// There is none from the moment that an agent is loaded, as that may change or watch any class.
    #[inline]
    pub fn archive(&self) -> Option<&'static dyn Archive> {
        self.archive.get().copied().filter(|_| self.agent().is_none())
    }
}
