//! What keeps the classes that a compilation looks at from being unloaded under it.
//!
//! It retains the compiled method's class, and each class that it finds by a way that keeps nothing alive: a profile,
//! a loader's dictionary, a constant object or a member's name. The others are supertypes, elements or resolved
//! references of those. The queue, the history and the cached flows retain nothing, and forget a method in the pause
//! that unloads it.

use std::cell::RefCell;

use vm::{GroupId, Retained, Thread, Unloadable};

/// Only a running thread adds to it or drops it.
pub struct Retention<'t> {
    thread: &'t Thread,
    /// One of each group.
    classes: RefCell<Vec<Retained<'t, dyn Unloadable>>>,
}

impl<'t> Retention<'t> {
    pub fn new(thread: &'t Thread) -> Self {
        Retention { thread, classes: RefCell::default() }
    }

    pub fn add(&self, class: &'static dyn Unloadable) {
        let mut classes = self.classes.borrow_mut();
        let group = class.root_group();
        if group != GroupId::PERMANENT && classes.iter().all(|other| other.root_group() != group) {
            classes.push(Retained::new(self.thread, class));
        }
    }

    pub fn groups(&self) -> Vec<GroupId> {
        self.classes.borrow().iter().map(|class| class.root_group()).collect()
    }
}
