//! The memory and processors that this process may use, inside a container or outside one.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How long a quota that has been read is taken to hold, as in HotSpot.
const QUOTA_LIFETIME: Duration = Duration::from_millis(20);
/// The most processors that Linux can be built for.
const MAX_PROCESSORS: usize = 8192;

static ASSUMED_PROCESSORS: OnceLock<usize> = OnceLock::new();
static FIRST_PROCESSORS: OnceLock<usize> = OnceLock::new();
static GROUPS: LazyLock<Groups> = LazyLock::new(|| {
    let read = |file| String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
    Groups::find(&read("/proc/self/mountinfo"), &read("/proc/self/cgroup"))
});

/// Decides what [`current_processors`] answers, and [`processors`] unless it has answered already.
pub fn assume_processors(count: usize) {
    ASSUMED_PROCESSORS.get_or_init(|| count);
}

/// The processors that were available at first. Pools of threads are sized by this.
pub fn processors() -> usize {
    *FIRST_PROCESSORS.get_or_init(current_processors)
}

/// The processors available now, after the calling thread's affinity mask and the control groups' quotas.
pub fn current_processors() -> usize {
    let measured = || processors_in_affinity_mask().min(GROUPS.recent_quota(Instant::now()).unwrap_or(usize::MAX));
    ASSUMED_PROCESSORS.get().copied().unwrap_or_else(|| measured().max(1))
}

fn processors_in_affinity_mask() -> usize {
    let mut mask = [0_u64; MAX_PROCESSORS / 64];
    // SAFETY: the first call writes only within `mask`, and the second only reads a system constant.
    unsafe {
        match libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) {
            0 => mask.iter().map(|word| word.count_ones() as usize).sum(),
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN).max(1) as usize,
        }
    }
}

/// Physical memory in bytes, or the control group's limit if that is lower.
pub fn memory_limit() -> usize {
    // SAFETY: `sysconf` only reads system constants.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    GROUPS.memory_limit().map_or(physical, |limit| limit.min(physical))
}

/// What `ulimit -v` allows, in bytes.
pub(crate) fn address_space_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call writes only `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur as usize
}

/// The control groups that the process is in, with their ancestors. The lowest limit among them counts.
struct Groups {
    cpu: Vec<Group>,
    memory: Vec<Group>,
    /// When the quota was last read, and what it was.
    quota: Mutex<Option<(Instant, Option<usize>)>>,
}

/// A group's folder, in either version of cgroups.
enum Group {
    V1(PathBuf),
    V2(PathBuf),
}

impl Groups {
    /// From the texts of `/proc/self/mountinfo` and `/proc/self/cgroup`.
    fn find(mounts: &str, membership: &str) -> Groups {
        let of = |controller| {
            let version_1 = folders(mounts, membership, controller).map(|all| all.into_iter().map(Group::V1).collect());
            version_1.unwrap_or_else(|| folders(mounts, membership, "").into_iter().flatten().map(Group::V2).collect())
        };
        Groups { cpu: of("cpu"), memory: of("memory"), quota: Mutex::new(None) }
    }

    fn memory_limit(&self) -> Option<usize> {
        let limit = |group: &Group| match group {
            Group::V1(folder) => number(folder, "memory.limit_in_bytes", 0),
            Group::V2(folder) => number(folder, "memory.max", 0),
        };
        self.memory.iter().filter_map(limit).min()
    }

    /// In processors, rounded up: a quota of one and a half keeps two busy for part of the time.
    fn recent_quota(&self, now: Instant) -> Option<usize> {
        let quota = |group: &Group| {
            let (quota, period) = match group {
                Group::V1(folder) => (number(folder, "cpu.cfs_quota_us", 0)?, number(folder, "cpu.cfs_period_us", 0)?),
                Group::V2(folder) => (number(folder, "cpu.max", 0)?, number(folder, "cpu.max", 1)?),
            };
            (period > 0).then(|| quota.div_ceil(period))
        };
        let mut last = self.quota.lock();
        last.take_if(|&mut (read_at, _)| now - read_at >= QUOTA_LIFETIME);
        last.get_or_insert_with(|| (now, self.cpu.iter().filter_map(quota).min())).1
    }
}

/// One of the words of a file. None where it says `max` or `-1`, for no limit.
fn number(folder: &Path, file: &str, position: usize) -> Option<usize> {
    fs::read_to_string(folder.join(file)).ok()?.split_whitespace().nth(position)?.parse().ok()
}

/// The folders of the process's group and of its visible ancestors. Version 2's hierarchy has no controller's name.
fn folders(mounts: &str, membership: &str, controller: &str) -> Option<Vec<PathBuf>> {
    let lists_controller = |names: &str| names.split(',').any(|name| name == controller);
    let mut groups = membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let group = Path::new(groups.find(|(controllers, _)| lists_controller(controllers))?.1);
    let mount_of = |line: &str| {
        let (place, system) = line.split_once(" - ")?;
        let (mut place, mut system) = (place.split(' ').skip(3), system.split(' '));
        let is_wanted = match system.next()? {
            "cgroup" => lists_controller(system.nth(1)?),
            kind => kind == "cgroup2" && controller.is_empty(),
        };
        let mut path = || Some(PathBuf::from(place.next().filter(|_| is_wanted)?.replace(r"\040", " ")));
        // A container is often shown only its own part of the hierarchy.
        Some((group.strip_prefix(path()?).ok(), path()?))
    };
    let (within, mount) = mounts.lines().filter_map(mount_of).max_by_key(|(within, _)| within.is_some())?;
    Some(within.unwrap_or(Path::new("")).ancestors().map(|group| mount.join(group)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Hierarchies of both versions, in a folder.
    struct Machine(tempfile::TempDir);

    impl Machine {
        fn with(files: &[(&str, &str)]) -> Machine {
            let machine = Machine(tempfile::tempdir().unwrap());
            files.iter().for_each(|(file, text)| machine.write(file, text));
            machine
        }

        fn write(&self, file: &str, text: &str) {
            let path = self.0.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }

        /// `root` is the part of each hierarchy that is mounted.
        fn groups(&self, root: &str, membership: &str) -> Groups {
            let top = self.0.path().display();
            let mounts = format!(
                "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n\
                 30 22 0:30 {root} {top}/cpuset rw - cgroup cgroup rw,cpuset\n\
                 31 22 0:31 {root} {top}/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n\
                 32 22 0:32 {root} {top}/memory rw - cgroup cgroup rw,memory\n\
                 33 22 0:33 {root} {top}/version\\0402 rw - cgroup2 none rw,nsdelegate\n"
            );
            Groups::find(&mounts, membership)
        }
    }

    #[test]
    fn the_lowest_limit_among_ancestors_counts_in_both_versions() {
        let machine = Machine::with(&[
            ("version 2/pod/memory.max", "1000"),
            ("version 2/pod/app/memory.max", "max"),
            ("memory/memory.limit_in_bytes", "700"),
            ("memory/inner/memory.limit_in_bytes", "500"),
        ]);
        let limit = |root, membership| machine.groups(root, membership).memory_limit();
        assert_eq!(limit("/", "0::/pod/app\n"), Some(1000));
        assert_eq!(limit("/", "0::/other\n"), None);
        assert_eq!(limit("/docker/1", "5:cpu:/x\n4:memory:/docker/1\n0::/\n"), Some(700));
        assert_eq!(limit("/docker/1", "4:memory:/docker/1/inner\n"), Some(500));
        assert_eq!(limit("/docker/1", "4:memory:/elsewhere\n"), Some(700));
        assert_eq!(limit("/", ""), None);
    }

    #[test]
    fn a_quota_is_rounded_up_and_followed_in_both_versions() {
        let machine = Machine::with(&[
            ("cpu,cpuacct/pod/cpu.cfs_period_us", "100000"),
            ("version 2/pod/app/cpu.max", "max 1000"),
        ]);
        let versions =
            ["3:cpuset:/\n2:cpu,cpuacct:/pod/app\n0::/\n", "0::/pod/app\n"].map(|it| machine.groups("/", it));
        let (mut now, mut before) = (Instant::now(), None);
        let steps = [("150000", Some(2)), ("50000", Some(1)), ("max", None), ("300000", Some(3)), ("300001", Some(4))];
        for (quota, processors) in steps {
            assert_eq!(versions.each_ref().map(|groups| groups.recent_quota(now)), [before; 2]);
            machine.write("cpu,cpuacct/pod/cpu.cfs_quota_us", &quota.replace("max", "-1"));
            machine.write("version 2/pod/cpu.max", &format!("{quota} 100000"));
            assert_eq!(versions.each_ref().map(|groups| groups.recent_quota(now)), [before; 2], "read too often");
            (now, before) = (now + QUOTA_LIFETIME, processors);
            assert_eq!(versions.each_ref().map(|groups| groups.recent_quota(now)), [processors; 2], "{quota}");
        }
    }
}
