//! Waiting for a condition that is kept elsewhere.

use parking_lot::{Condvar, Mutex};

/// Whoever changes the condition announces that afterwards.
#[derive(Default)]
pub(crate) struct Change {
    lock: Mutex<()>,
    announced: Condvar,
}

impl Change {
    pub(crate) fn announce(&self) {
        let _no_one_is_testing = self.lock.lock();
        self.announced.notify_all();
    }

    pub(crate) fn wait_while(&self, condition: impl Fn() -> bool) {
        self.announced.wait_while(&mut self.lock.lock(), |_| condition());
    }
}
