//! What each thread is doing and waiting for, all seen in one pause.

use std::sync::Arc;

use natives::jni;
use natives::library::objects::ReferenceField;
use natives::library::stack;
use natives::threads::{self, virtual_threads};
use rustc_hash::FxHashMap;
use vm::{
    Handle, JavaFrame, KnownClass, KnownField, ObjRef, SharedThread, Stack, Stopped, Thread, ThreadStatus,
    continuation, stop_the_world,
};

use super::thread_times::{self, Waits};

const SYNCHRONIZER: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
static SYNCHRONIZER_CLASS: KnownClass = KnownClass::new(SYNCHRONIZER);
static SYNCHRONIZER_OWNER: ReferenceField = KnownField::new(SYNCHRONIZER, "exclusiveOwnerThread");
static PARK_BLOCKER: ReferenceField = KnownField::new("java/lang/Thread", "parkBlocker");

/// How much to find out.
#[derive(Clone, Copy, Default)]
pub(super) struct Detail {
    pub max_depth: usize,
    /// This takes a search of the heap.
    pub synchronizers: bool,
    pub hidden_frames: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wish {
    Lock,
    Notification,
    Permit,
}

/// What holds a thread up.
pub(super) struct Obstacle {
    pub wish: Wish,
    pub object: Handle,
    /// The `java.lang.Thread` that owns the object.
    pub owner: Option<Handle>,
}

/// One thread. The handles are local ones of the thread that took the survey.
pub(super) struct Surveyed {
    pub object: Handle,
    /// For an unmounted virtual thread, that of the thread that took the survey.
    pub shared: Arc<SharedThread>,
    pub id: i64,
    pub status: i32,
    pub is_in_c: bool,
    pub is_suspended: bool,
    pub frames: Vec<JavaFrame>,
    pub obstacle: Option<Obstacle>,
    /// Youngest first, each with its place among `frames`, unless JNI entered it.
    pub monitors: Vec<(Handle, Option<usize>)>,
    pub synchronizers: Vec<Handle>,
    pub waits: Waits,
    /// The virtual thread that it carries.
    pub mounted: Option<Box<Surveyed>>,
}

/// Surveys the live threads whose objects `is_wanted` accepts. The caller releases its local handles afterwards.
pub(super) fn take(surveyor: &Thread, detail: Detail, is_wanted: impl Fn(ObjRef) -> bool) -> Vec<Surveyed> {
    stop_the_world("ThreadDump", |stopped| {
        let survey = Survey::new(surveyor, stopped, detail);
        let live = stopped.threads().iter().filter_map(|&thread| Some((thread, threads::live_object(&thread.shared)?)));
        live.filter(|&(_, object)| is_wanted(object)).map(|(thread, object)| survey.of(thread, object)).collect()
    })
}

/// Surveys a virtual thread that runs on a continuation and is alive, and gives its carrier too.
pub(super) fn take_virtual(surveyor: &Thread, detail: Detail, object: ObjRef) -> Option<(Surveyed, Option<Handle>)> {
    stop_the_world("ThreadDump", |stopped| {
        let (survey, carrier) = (Survey::new(surveyor, stopped, detail), threads::carrier_of(stopped, object));
        let stack = carrier.map_or_else(|| virtual_threads::unmounted_stack(object), Thread::stack);
        let status = virtual_threads::status(object, carrier.and_then(Thread::object));
        let surveyed = survey.of_stack(carrier.unwrap_or(surveyor), object, status, stack, Vec::new());
        let is_alive = status != 0 && status != ThreadStatus::Terminated as i32;
        is_alive.then(|| (surveyed, carrier.and_then(Thread::object).map(|it| survey.keep(it))))
    })
}

struct Survey<'a> {
    surveyor: &'a Thread,
    detail: Detail,
    /// The `java.lang.Thread` inside each monitor.
    owners: FxHashMap<ObjRef, ObjRef>,
    /// Those of each `java.lang.Thread`.
    synchronizers: FxHashMap<ObjRef, Vec<ObjRef>>,
}

impl<'a> Survey<'a> {
    fn new(surveyor: &'a Thread, stopped: &Stopped, detail: Detail) -> Survey<'a> {
        let mut owners = FxHashMap::default();
        for (thread, owner) in
            stopped.threads().iter().filter_map(|thread| Some((thread, thread.current_object.get()?)))
        {
            let entered = (0..thread.locks.height()).map(|index| thread.locks.get(index));
            let held = entered.chain(thread.locks.unstructured()).filter(|&it| thread.shared.blocked_on() != Some(it));
            owners.extend(held.map(|object| (object, owner)));
        }
        let mut synchronizers = FxHashMap::<_, Vec<_>>::default();
        if let Some(class) = SYNCHRONIZER_CLASS.peek().filter(|_| detail.synchronizers) {
            for synchronizer in stopped.instances_of(class) {
                if let Some(owner) = SYNCHRONIZER_OWNER.get(synchronizer) {
                    synchronizers.entry(owner).or_default().push(synchronizer);
                }
            }
        }
        Survey { surveyor, detail, owners, synchronizers }
    }

    fn keep(&self, object: ObjRef) -> Handle {
        self.surveyor.locals.push(Some(object))
    }

    fn of(&self, thread: &Thread, object: ObjRef) -> Surveyed {
        let (status, unstructured) = (threads::STATUS.get(object), thread.locks.unstructured());
        let Some(mounted) = thread.current_object.get().filter(|_| continuation::is_mounted(thread)) else {
            return self.of_stack(thread, object, status, thread.stack(), unstructured);
        };
        let mounted = Some(Box::new(self.of_stack(thread, mounted, status, thread.stack(), unstructured)));
        // The beans show a carrier as waiting for its virtual thread.
        let waiting = ThreadStatus::Waiting as i32;
        let carrier = self.of_stack(thread, object, waiting, thread.carrier_stack(), Vec::new());
        let obstacle =
            mounted.as_ref().map(|it| Obstacle { wish: Wish::Notification, object: it.object, owner: Some(it.object) });
        Surveyed { mounted, obstacle, ..carrier }
    }

    /// `unstructured` are the monitors that JNI has entered.
    fn of_stack(
        &self,
        thread: &Thread,
        object: ObjRef,
        status: i32,
        stack: Stack,
        unstructured: Vec<ObjRef>,
    ) -> Surveyed {
        let Stack { frames, monitors, blocked_on } = stack;
        let is_shown = |frame: &JavaFrame| self.detail.hidden_frames || stack::is_shown(frame.method);
        let shown_depth = |depth: usize| frames.iter().copied().take(depth).filter(is_shown).count();
        let monitors = monitors.into_iter().map(|(monitor, depth)| (monitor, Some(depth)));
        let monitors = monitors.chain(unstructured.into_iter().map(|monitor| (monitor, None)));
        let monitors = monitors.filter(|&(monitor, _)| blocked_on != Some(monitor));
        Surveyed {
            object: self.keep(object),
            shared: thread.shared.clone(),
            id: threads::ID.get(object),
            status,
            is_in_c: frames.first().is_some_and(|frame| jni::is_bound(frame.method)),
            is_suspended: thread.shared.is_suspended(),
            frames: stack::snapshot(self.surveyor, frames.iter().copied().filter(is_shown).take(self.detail.max_depth)),
            obstacle: self.obstacle(blocked_on, object, status),
            monitors: monitors.map(|(monitor, depth)| (self.keep(monitor), depth.map(shown_depth))).collect(),
            synchronizers: self.synchronizers.get(&object).into_iter().flatten().map(|&it| self.keep(it)).collect(),
            waits: thread_times::waits(&thread.shared),
            mounted: None,
        }
    }

    fn obstacle(&self, blocked_on: Option<ObjRef>, object: ObjRef, status: i32) -> Option<Obstacle> {
        use ThreadStatus::*;
        let is = |statuses: &[ThreadStatus]| statuses.iter().any(|&it| it as i32 == status);
        let (wish, object, owner) = if is(&[Parked, TimedParked]) {
            let blocker = PARK_BLOCKER.get(object)?;
            let owner = SYNCHRONIZER_CLASS.is_instance(blocker).then(|| SYNCHRONIZER_OWNER.get(blocker)).flatten();
            (Wish::Permit, blocker, owner)
        } else {
            let monitor = blocked_on.filter(|_| is(&[Blocked, Waiting, TimedWaiting]))?;
            let wish = if is(&[Blocked]) { Wish::Lock } else { Wish::Notification };
            (wish, monitor, self.owners.get(&monitor).copied())
        };
        Some(Obstacle { wish, object: self.keep(object), owner: owner.map(|owner| self.keep(owner)) })
    }
}

/// The cycles of threads that each wait for a lock that the next one holds.
pub(super) fn deadlocks(all: &[Surveyed], with_synchronizers: bool) -> Vec<Vec<&Surveyed>> {
    let places: FxHashMap<_, _> = all.iter().enumerate().map(|(place, thread)| (thread.object.get(), place)).collect();
    let next = |place: usize| {
        let counts = |it: &&Obstacle| it.wish == Wish::Lock || (it.wish == Wish::Permit && with_synchronizers);
        places.get(&all[place].obstacle.as_ref().filter(counts)?.owner?.get()).copied()
    };
    let (mut is_seen, mut cycles) = (vec![false; all.len()], Vec::new());
    for start in 0..all.len() {
        let (mut path, mut at) = (Vec::new(), Some(start));
        while let Some(place) = at.filter(|&place| !std::mem::replace(&mut is_seen[place], true)) {
            path.push(place);
            at = next(place);
        }
        if let Some(entry) = path.iter().position(|&place| Some(place) == at) {
            cycles.push(path[entry..].iter().map(|&place| &all[place]).collect());
        }
    }
    cycles
}
