//! Keeping a class, a method or a loader across a pause, when no frame, instance or resolved reference does.

use std::cell::RefCell;
use std::ops::Deref;

use heap::RootVisitor;

use crate::{Class, GroupId, Loader, Method, Thread, vm};

/// What is freed with its root group.
pub trait Unloadable: 'static {
    fn root_group(&self) -> GroupId;
}

impl Unloadable for Class {
    fn root_group(&self) -> GroupId {
        self.group
    }
}

impl Unloadable for Method {
    fn root_group(&self) -> GroupId {
        self.version().root_group()
    }
}

impl Unloadable for Loader {
    fn root_group(&self) -> GroupId {
        self.group
    }
}

/// The groups that a thread retains, with repeats. They are among its roots.
#[derive(Default)]
pub(crate) struct RetainedGroups(RefCell<Vec<GroupId>>);

impl RetainedGroups {
    pub(crate) fn visit_roots(&self, visitor: &mut dyn RootVisitor) {
        self.0.borrow().iter().for_each(|&group| visitor.group(group));
    }
}

/// A class, method or loader that stays loaded for as long as this exists. Only a running thread makes or drops one.
pub struct Retained<'t, T: Unloadable + ?Sized> {
    item: &'static T,
    /// Where its group is listed, unless that is permanent.
    list: Option<&'t RetainedGroups>,
}

impl<'t, T: Unloadable + ?Sized> Retained<'t, T> {
    /// `item` may come from a table that does not keep it alive, if the thread has not polled since.
    pub fn new(thread: &'t Thread, item: &'static T) -> Self {
        debug_assert!(thread.is_running());
        let group = item.root_group();
        let list = (group != GroupId::PERMANENT).then_some(&thread.retained);
        if let Some(list) = list {
            vm().heap.keep_group_alive(group);
            list.0.borrow_mut().push(group);
        }
        Retained { item, list }
    }

    /// For the functions that ask for this lifetime. It is good only while `self` is.
    pub fn get(&self) -> &'static T {
        self.item
    }
}

impl<T: Unloadable + ?Sized> Deref for Retained<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.item
    }
}

impl<T: Unloadable + ?Sized> Drop for Retained<'_, T> {
    fn drop(&mut self) {
        let Some(list) = self.list else { return };
        let (mut groups, own) = (list.0.borrow_mut(), self.item.root_group());
        let place = groups.iter().rposition(|&group| group == own).expect("it was listed");
        groups.swap_remove(place);
    }
}
