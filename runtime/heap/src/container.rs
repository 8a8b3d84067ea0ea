//! The memory and processors that this process may use, inside a container or outside one.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

static PROCESSORS: OnceLock<usize> = OnceLock::new();

/// Decides what [`processors`] answers, unless it has answered already.
pub fn assume_processors(count: usize) {
    PROCESSORS.get_or_init(|| count);
}

/// The processors available, after affinity masks and control-group quotas.
pub fn processors() -> usize {
    *PROCESSORS.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// Physical memory in bytes, or the control group's limit if that is lower.
pub fn memory_limit() -> usize {
    // SAFETY: `sysconf` only reads system constants.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    group_memory_limit(Path::new("/sys/fs/cgroup"), &membership).map_or(physical, |limit| limit.min(physical))
}

/// What `ulimit -v` allows, in bytes.
pub(crate) fn address_space_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call writes only `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur as usize
}

/// The lowest limit on the groups that `membership` lists and on their ancestors, in either cgroup version.
fn group_memory_limit(mount: &Path, membership: &str) -> Option<usize> {
    let limit_of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => (mount.to_path_buf(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse::<usize>().ok();
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(read).min()
    };
    membership.lines().filter_map(limit_of_line).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_among_ancestors_counts_in_both_versions() {
        let mount = tempfile::tempdir().unwrap();
        let write = |file: &str, text: &str| {
            let path = mount.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write("pod/memory.max", "1000\n");
        write("pod/app/memory.max", "max\n");
        write("memory/memory.limit_in_bytes", "700\n");
        assert_eq!(group_memory_limit(mount.path(), "0::/pod/app\n"), Some(1000));
        assert_eq!(group_memory_limit(mount.path(), "5:cpu:/x\n4:memory:/docker/1\n"), Some(700));
        assert_eq!(group_memory_limit(mount.path(), "0::/other\n"), None);
    }
}
