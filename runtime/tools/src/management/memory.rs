//! The beans for memory, its pools and its collectors. The collector is G1's kind, and they have G1's names, which
//! tools look for.

use std::sync::OnceLock;
use std::time::Duration;

use heap::{PauseTotals, SpaceUsage, Statistics, Usage};
use natives::library::differences;
use natives::library::objects::ReferenceField;
use natives::table::{Table, natives};
use parking_lot::Mutex;
use vm::{
    Class, Handle, KnownClass, KnownField, KnownMethod, ObjRef, ReferenceArray, Result, Thread, compiled, string, vm,
};

const POOL: &str = "sun/management/MemoryPoolImpl";
const MANAGER: &str = "sun/management/MemoryManagerImpl";
const WITH_NAME: &str = "(Ljava/lang/String;)V";
/// A size or threshold that a pool does not have.
const UNDEFINED: u64 = u64::MAX;

static POOL_CLASS: KnownClass = KnownClass::new("java/lang/management/MemoryPoolMXBean");
static MANAGER_CLASS: KnownClass = KnownClass::new("java/lang/management/MemoryManagerMXBean");
static POOL_NAME: ReferenceField = KnownField::new(POOL, "name");
static MANAGER_NAME: ReferenceField = KnownField::new(MANAGER, "name");

pub(super) const NATIVES: Table = natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" => |thread: &Thread| pool_beans(thread, &Pool::ALL),
        "getMemoryManagers0" => |thread: &Thread| manager_beans(thread, Manager::shown()),
        "getMemoryUsage0" => total_usage,
        "setVerboseGC" => |_: &Thread, _: ObjRef, is_on: bool| vm().heap.set_verbose(is_on),
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => |thread: &Thread, bean: ObjRef| pool_beans(thread, Manager::of(bean).pools()),
    }
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |_: &Thread, bean: ObjRef| Manager::of(bean).pauses(&vm().heap.statistics()).count,
        "getCollectionTime" => |_: &Thread, bean: ObjRef| {
            Manager::of(bean).pauses(&vm().heap.statistics()).time.as_millis() as u64
        },
    }
    "sun/management/MemoryPoolImpl" {
        "getUsage0" => |thread: &Thread, bean: ObjRef| Pool::of(bean).describe(thread, Pool::of(bean).now()),
        "getPeakUsage0" => |thread: &Thread, bean: ObjRef| Pool::of(bean).describe(thread, Pool::of(bean).peak()),
        "resetPeakUsage0" => |_: &Thread, bean: ObjRef| beans().peaks.lock()[Pool::of(bean) as usize] = Peak::from_now(),
        "getCollectionUsage0" => collection_usage,
        "getMemoryManagers0" => managers_of_pool,
    }
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Code,
    Classes,
    Eden,
    Old,
    Survivor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Code,
    Classes,
    Young,
    /// The pauses of concurrent marking.
    Concurrent,
    Full,
}

/// The most of a pool that has been seen in use.
#[derive(Clone, Copy, Default)]
struct Peak {
    usage: SpaceUsage,
    /// When the count began, since the VM started.
    since: Duration,
}

impl Peak {
    fn from_now() -> Peak {
        Peak { since: vm().started.elapsed(), ..Peak::default() }
    }

    fn raise(&mut self, SpaceUsage { used, committed }: SpaceUsage) {
        self.usage = SpaceUsage { used: self.usage.used.max(used), committed: self.usage.committed.max(committed) };
    }
}

#[derive(Default)]
pub(super) struct Beans {
    pools: [OnceLock<Handle>; Pool::ALL.len()],
    managers: [OnceLock<Handle>; Manager::ALL.len()],
    peaks: Mutex<[Peak; Pool::ALL.len()]>,
}

fn beans() -> &'static Beans {
    &super::management().memory
}

fn has_name(field: &ReferenceField, bean: ObjRef, name: &str) -> bool {
    field.get(bean).is_some_and(|it| string::to_rust(it) == name)
}

/// Each pool and manager has one bean, made when it is first asked for.
fn bean(place: &OnceLock<Handle>, make: impl FnOnce() -> Result<ObjRef>) -> Result<ObjRef> {
    let made = place.get().is_none().then(make).transpose()?;
    Ok(place.get_or_init(|| vm().heap.new_global(made)).get().expect("the handle holds a bean"))
}

impl Pool {
    pub const ALL: [Pool; 5] = [Pool::Code, Pool::Classes, Pool::Eden, Pool::Old, Pool::Survivor];

    fn name(self) -> &'static str {
        ["CodeCache", "Metaspace", "G1 Eden Space", "G1 Old Gen", "G1 Survivor Space"][self as usize]
    }

    pub fn of(bean: ObjRef) -> Pool {
        Pool::ALL.into_iter().find(|pool| has_name(&POOL_NAME, bean, pool.name())).expect("only the VM makes pools")
    }

    fn is_heap(self) -> bool {
        !matches!(self, Pool::Code | Pool::Classes)
    }

    fn bean(self, thread: &Thread) -> Result<ObjRef> {
        static NEW: KnownMethod = KnownMethod::new(POOL, "<init>", "(Ljava/lang/String;ZJJ)V");
        let threshold = |is_supported: bool| if is_supported { 0 } else { UNDEFINED };
        let is_heap = self.is_heap();
        bean(&beans().pools[self as usize], || {
            let name = string::new(thread, self.name())?;
            NEW.construct(
                thread,
                &[name.word(), is_heap.into(), threshold(!is_heap || self == Pool::Old), threshold(is_heap)],
            )
        })
    }

    /// Its share of the heap as that once was. The pools outside it have no history.
    pub fn share(self, heap: &Usage) -> SpaceUsage {
        match self {
            Pool::Eden => heap.eden,
            Pool::Old => heap.old,
            Pool::Survivor => heap.survivor,
            Pool::Classes => SpaceUsage { used: Class::total_footprint(), committed: Class::total_footprint() },
            Pool::Code => {
                let (cache, _) = compiled::inspect(|_| ());
                SpaceUsage { used: cache.used_bytes, committed: cache.used_bytes + cache.hole_bytes }
            }
        }
    }

    pub fn now(self) -> SpaceUsage {
        let now = self.share(&vm().heap.usage());
        beans().peaks.lock()[self as usize].raise(now);
        now
    }

    /// Pools are fullest just before a collection, so the latest of those count too.
    fn peak(self) -> SpaceUsage {
        self.now();
        let (Statistics { young, full, .. }, peak) = (vm().heap.statistics(), &mut beans().peaks.lock()[self as usize]);
        for pause in [young.last, full.last].into_iter().flatten() {
            if pause.start >= peak.since {
                peak.raise(self.share(&pause.before));
            }
        }
        peak.usage
    }

    fn max(self) -> Option<usize> {
        match self {
            Pool::Code => Some(compiled::inspect(|_| ()).0.reserved_bytes),
            Pool::Classes => vm().options.max_class_bytes,
            Pool::Old => Some(vm().heap.settings().max_heap),
            Pool::Eden | Pool::Survivor => None,
        }
    }

    pub fn describe(self, thread: &Thread, usage: SpaceUsage) -> Result<ObjRef> {
        // The generations have no sizes of their own at first, so the old one is given the whole heap's.
        let initial = if self == Pool::Old { vm().heap.settings().initial_heap } else { 0 };
        new_usage(thread, initial, usage, self.max())
    }
}

impl Manager {
    pub const ALL: [Manager; 5] = [Manager::Code, Manager::Classes, Manager::Young, Manager::Concurrent, Manager::Full];

    /// Those that programs for this JDK expect.
    fn shown() -> impl DoubleEndedIterator<Item = Manager> {
        Manager::ALL.into_iter().filter(|&it| it != Manager::Concurrent || differences::has_concurrent_collector_bean())
    }

    pub fn name(self) -> &'static str {
        ["CodeCacheManager", "Metaspace Manager", "G1 Young Generation", "G1 Concurrent GC", "G1 Old Generation"]
            [self as usize]
    }

    pub fn of(bean: ObjRef) -> Manager {
        Manager::ALL
            .into_iter()
            .find(|it| has_name(&MANAGER_NAME, bean, it.name()))
            .expect("only the VM makes managers")
    }

    pub fn bean(self, thread: &Thread) -> Result<ObjRef> {
        const EXTENDED: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
        static NEW: KnownMethod = KnownMethod::new(MANAGER, "<init>", WITH_NAME);
        static NEW_COLLECTOR: KnownMethod =
            KnownMethod::new("sun/management/GarbageCollectorImpl", "<init>", WITH_NAME);
        static NEW_EXTENDED: KnownMethod = KnownMethod::new(EXTENDED, "<init>", WITH_NAME);
        bean(&beans().managers[self as usize], || {
            let constructor = match (self, vm().boot_loader.try_load(thread, EXTENDED.into())?) {
                (Manager::Code | Manager::Classes, _) => &NEW,
                (_, Some(_)) => &NEW_EXTENDED,
                (_, None) => &NEW_COLLECTOR,
            };
            constructor.construct(thread, &[string::new(thread, self.name())?.word()])
        })
    }

    fn pools(self) -> &'static [Pool] {
        match self {
            Manager::Code => &[Pool::Code],
            Manager::Classes => &[Pool::Classes],
            Manager::Young | Manager::Full => &[Pool::Eden, Pool::Survivor, Pool::Old],
            Manager::Concurrent => &[Pool::Old],
        }
    }

    pub fn pauses(self, statistics: &Statistics) -> PauseTotals {
        match self {
            Manager::Code | Manager::Classes => PauseTotals::default(),
            Manager::Young => statistics.young,
            Manager::Full => statistics.full,
            Manager::Concurrent => statistics.concurrent,
        }
    }
}

fn pool_beans(thread: &Thread, pools: &[Pool]) -> Result<ReferenceArray> {
    ReferenceArray::collect(thread, POOL_CLASS.load(thread)?, pools, |pool| pool.bean(thread).map(Some))
}

fn manager_beans(thread: &Thread, managers: impl Iterator<Item = Manager>) -> Result<ReferenceArray> {
    let managers: Vec<_> = managers.collect();
    ReferenceArray::collect(thread, MANAGER_CLASS.load(thread)?, managers, |manager| manager.bean(thread).map(Some))
}

/// In the order that HotSpot gives them.
fn managers_of_pool(thread: &Thread, bean: ObjRef) -> Result<ReferenceArray> {
    manager_beans(thread, Manager::shown().rev().filter(|it| it.pools().contains(&Pool::of(bean))))
}

fn new_usage(thread: &Thread, initial: usize, usage: SpaceUsage, max: Option<usize>) -> Result<ObjRef> {
    static NEW: KnownMethod = KnownMethod::new("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V");
    // The figures are read while other threads allocate, and the constructor insists on their order.
    let [used, committed] = [usage.used, usage.committed.max(usage.used)].map(|it| it.min(max.unwrap_or(it)) as u64);
    NEW.construct(thread, &[initial as u64, used, committed, max.map_or(UNDEFINED, |max| max as u64)])
}

fn total_usage(thread: &Thread, _: ObjRef, of_heap: bool) -> Result<ObjRef> {
    if !of_heap {
        let (code, classes) = (Pool::Code.now(), Pool::Classes.now());
        let sum = SpaceUsage { used: code.used + classes.used, committed: code.committed + classes.committed };
        return new_usage(thread, 0, sum, None);
    }
    let Usage { used, committed, max, .. } = vm().heap.usage();
    new_usage(thread, vm().heap.settings().initial_heap, SpaceUsage { used, committed }, Some(max))
}

fn collection_usage(thread: &Thread, bean: ObjRef) -> Result<Option<ObjRef>> {
    let pool = Some(Pool::of(bean)).filter(|pool| pool.is_heap());
    pool.map(|pool| pool.describe(thread, pool.share(&vm().heap.statistics().usage_after_last_pause))).transpose()
}
