//! The kinds of event.

use super::capabilities::*;

/// A `jvmtiEvent`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Event(u32);

impl Event {
    pub const VM_INIT: Event = Event(50);
    pub const VM_DEATH: Event = Event(51);
    pub const THREAD_START: Event = Event(52);
    pub const THREAD_END: Event = Event(53);
    pub const CLASS_FILE: Event = Event(54);
    pub const CLASS_LOAD: Event = Event(55);
    pub const CLASS_PREPARE: Event = Event(56);
    pub const VM_START: Event = Event(57);
    pub const EXCEPTION: Event = Event(58);
    pub const CATCH: Event = Event(59);
    pub const STEP: Event = Event(60);
    pub const FRAME_POP: Event = Event(61);
    pub const BREAKPOINT: Event = Event(62);
    pub const FIELD_READ: Event = Event(63);
    pub const FIELD_WRITE: Event = Event(64);
    pub const METHOD_ENTRY: Event = Event(65);
    pub const METHOD_EXIT: Event = Event(66);
    pub const CODE_LOAD: Event = Event(68);
    pub const CODE_UNLOAD: Event = Event(69);
    /// It never comes: the VM generates no code but compiled methods.
    pub const GENERATED_CODE: Event = Event(70);
    pub const DATA_DUMP: Event = Event(71);
    pub const MONITOR_WAIT: Event = Event(73);
    pub const MONITOR_WAITED: Event = Event(74);
    pub const MONITOR_CONTEND: Event = Event(75);
    pub const MONITOR_ENTERED: Event = Event(76);
    pub const EXHAUSTED: Event = Event(80);
    pub const COLLECTION_START: Event = Event(81);
    pub const COLLECTION_FINISH: Event = Event(82);
    pub const OBJECT_FREE: Event = Event(83);
    pub const VIRTUAL_THREAD_START: Event = Event(87);
    pub const VIRTUAL_THREAD_END: Event = Event(88);

    /// The length of a `jvmtiEventCallbacks`.
    pub const COUNT: usize = Event::VIRTUAL_THREAD_END.index() + 1;

    /// The event with this number, and the capability that it takes.
    pub fn numbered(number: u32) -> Option<(Event, Capabilities)> {
        let needs = match Event(number) {
            Event(50..=57) | Event::GENERATED_CODE | Event::DATA_DUMP | Event::EXHAUSTED => NONE,
            Event::EXCEPTION | Event::CATCH => EXCEPTIONS,
            Event::STEP => STEPS,
            Event::FRAME_POP => FRAME_POPS,
            Event::BREAKPOINT => BREAKPOINTS,
            Event::FIELD_READ => FIELD_READS,
            Event::FIELD_WRITE => FIELD_WRITES,
            Event::METHOD_ENTRY => METHOD_ENTRIES,
            Event::METHOD_EXIT => METHOD_EXITS,
            Event::CODE_LOAD | Event::CODE_UNLOAD => COMPILED_METHODS,
            Event(73..=76) => MONITOR_EVENTS,
            Event::COLLECTION_START | Event::COLLECTION_FINISH => COLLECTIONS,
            Event::OBJECT_FREE => OBJECT_FREES,
            Event::VIRTUAL_THREAD_START | Event::VIRTUAL_THREAD_END => VIRTUAL_THREADS,
            // Binding natives, and the two about allocation.
            Event(67 | 84 | 86) => ABSENT,
            _ => return None,
        };
        Some((Event(number), needs))
    }

    /// Its place in a `jvmtiEventCallbacks`.
    pub const fn index(self) -> usize {
        (self.0 - Event::VM_INIT.0) as usize
    }

    pub const fn bit(self) -> u64 {
        1 << self.index()
    }

    /// Whether it cannot be enabled for one thread alone.
    pub fn is_global(self) -> bool {
        matches!(self, Event(50..=52 | 68..=71) | Event::VM_START | Event::VIRTUAL_THREAD_START)
    }

    /// Whether it is sent in the start phase too.
    pub fn is_early(self) -> bool {
        matches!(self, Event(52..=57))
    }

    /// Whether it takes watching a thread's frames.
    pub fn is_about_frames(self) -> bool {
        matches!(self, Event(58..=61) | Event::METHOD_ENTRY | Event::METHOD_EXIT)
    }
}
