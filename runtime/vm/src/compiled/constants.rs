//! The objects that one method's code and metadata name.
//!
//! Each has a handle in a root group, its *keeper*. That is the group of the compiled method's class, unless the code
//! uses the object only while another group is alive: that of an inlined method, say. Then the code does not keep the
//! other group alive, and goes when that is unloaded. A load may be hoisted above the test that shows the keeper to be
//! alive, which is safe because a frame keeps all its code's groups.

use crate::{GroupId, Handle, ObjRef, vm};

/// Only a running thread, or a pause, changes or reads them.
pub struct Constants {
    own_group: GroupId,
    handles: Vec<Handle>,
    /// The index and the keeper of each handle that is not in `own_group`, in order.
    elsewhere: Vec<(u32, GroupId)>,
}

impl Constants {
    pub fn new(own_group: GroupId, capacity: usize) -> Constants {
        Constants { own_group, handles: Vec::with_capacity(capacity), elsewhere: Vec::new() }
    }

    /// The code must list `keeper` among its groups, unless that is permanent.
    pub fn push(&mut self, object: Option<ObjRef>, keeper: GroupId) {
        if keeper != self.own_group {
            self.elsewhere.push((self.handles.len() as u32, keeper));
        }
        self.handles.push(vm().heap.new_group_handle(keeper, object));
    }

    pub fn handle(&self, index: u32) -> Handle {
        self.handles[index as usize]
    }

    /// For code that will not run again.
    pub fn free(&self) {
        let mut elsewhere = self.elsewhere.iter().peekable();
        for (index, &handle) in (0..).zip(&self.handles) {
            let keeper = elsewhere.next_if(|entry| entry.0 == index).map_or(self.own_group, |entry| entry.1);
            vm().heap.free_group_handle(keeper, handle);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.handles) + size_of_val(&*self.elsewhere)
    }
}
