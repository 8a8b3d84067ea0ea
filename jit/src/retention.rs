//! What keeps the classes that a compilation looks at from being unloaded under it.
//!
//! It retains the compiled method's class, and each class that it finds by a way that keeps nothing alive: a profile,
//! a loader's dictionary, a constant object or a member's name. The others are supertypes, elements or resolved
//! references of those. The queue, the history and the cached flows retain nothing, and forget a method in the pause
//! that unloads it.

use std::cell::RefCell;

use vm::{Class, GroupId, Retained, Thread};

/// Only a running thread adds to it or drops it.
pub struct Retention<'t> {
    thread: &'t Thread,
    /// One of each group.
    classes: RefCell<Vec<Retained<'t, Class>>>,
}

impl<'t> Retention<'t> {
    pub fn new(thread: &'t Thread) -> Self {
        Retention { thread, classes: RefCell::default() }
    }

    pub fn add(&self, class: &'static Class) {
        let mut classes = self.classes.borrow_mut();
        if class.group != GroupId::PERMANENT && classes.iter().all(|other| other.group != class.group) {
            classes.push(Retained::new(self.thread, class));
        }
    }

    pub fn groups(&self) -> Vec<GroupId> {
        self.classes.borrow().iter().map(|class| class.group).collect()
    }
}
