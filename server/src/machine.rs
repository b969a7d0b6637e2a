//! How much memory and CPU the system lets this process have.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use tickwire_host::Meter;

use crate::config::Config;

/// Allocators and threads reserve far more address space than they use, so about this part of a limit on it can
/// be filled.
#[cfg(target_os = "linux")]
const ADDRESS_SPACE_DIVISOR: u64 = 4;

/// The memory that the process may use.
#[derive(Clone, Copy)]
pub(crate) struct MemoryLimit(Option<u64>);

impl MemoryLimit {
    pub fn bytes(self) -> Option<u64> {
        self.0
    }

    /// The part of it that would be in use after `more` bytes; 0 if there is no limit.
    pub fn used_with(self, more: u64) -> f32 {
        let Some(limit) = self.0 else { return 0.0 };
        let resident = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64);
        (resident + more) as f32 / limit as f32
    }
}

/// What each shard has to work with. It is read once, at the start.
#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub memory: MemoryLimit,
    shard_cores: f32,
    origin: Instant,
}

impl Machine {
    pub fn inspect(config: &Config) -> Self {
        let root = Path::new("/");
        let cgroup = CgroupLimits::read(root);
        let configured = config.limits.megabytes.map(|megabytes| u64::from(megabytes.get()) << 20);
        let allowed = [cgroup.memory_bytes, installed_memory(root), usable_address_space()];
        let shards = f32::from(config.threads.get());
        Self {
            memory: MemoryLimit(configured.or(allowed.into_iter().flatten().min())),
            shard_cores: cgroup.cores.map_or(1.0, |cores| (cores / shards).min(1.0)),
            origin: Instant::now(),
        }
    }
}

impl Meter for Machine {
    fn time(&self) -> Duration {
        self.origin.elapsed()
    }

    fn cores(&self) -> f32 {
        self.shard_cores
    }

    fn memory_used(&self) -> f32 {
        self.memory.used_with(0)
    }
}

/// The tightest limits of a process's control groups and of all above them, in version 1 or 2.
#[derive(Debug, Default, PartialEq)]
struct CgroupLimits {
    memory_bytes: Option<u64>,
    cores: Option<f32>,
}

impl CgroupLimits {
    fn read(root: &Path) -> Self {
        let mut limits = Self::default();
        let memberships = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
        for membership in memberships.lines() {
            let [_, controllers, path] = membership.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
            let mount = root.join("sys/fs/cgroup").join(controllers);
            // A container may have its own group mounted as the top one, under the path that it has outside.
            for group in Path::new(path.trim_start_matches('/')).ancestors() {
                limits.tighten(&mount.join(group));
            }
        }
        limits
    }

    fn tighten(&mut self, group: &Path) {
        // No limit is written as `max` or `-1`, which is not a number here.
        let number = |file: &str, index: usize| -> Option<u64> {
            fs::read_to_string(group.join(file)).ok()?.split_whitespace().nth(index)?.parse().ok()
        };
        let memory = ["memory.max", "memory.high", "memory.limit_in_bytes"].map(|file| number(file, 0));
        self.memory_bytes = memory.into_iter().flatten().chain(self.memory_bytes).min();

        let quota = number("cpu.max", 0).or_else(|| number("cpu.cfs_quota_us", 0));
        let period = number("cpu.max", 1).or_else(|| number("cpu.cfs_period_us", 0));
        if let (Some(quota @ 1..), Some(period @ 1..)) = (quota, period) {
            let cores = quota as f32 / period as f32;
            self.cores = Some(self.cores.map_or(cores, |known| known.min(cores)));
        }
    }
}

fn installed_memory(root: &Path) -> Option<u64> {
    let table = fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let total = table.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    let kilobytes: u64 = total.split_whitespace().next()?.parse().ok()?;
    Some(kilobytes << 10)
}

fn usable_address_space() -> Option<u64> {
    #[cfg(target_os = "linux")]
    if let Ok(limit) = rlimit::Resource::AS.get_soft() {
        return Some(limit / ADDRESS_SPACE_DIVISOR);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits_with(files: &[(&str, &str)]) -> CgroupLimits {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        CgroupLimits::read(root.path())
    }

    #[test]
    fn the_tightest_limit_above_a_version_2_group_counts() {
        let limits = limits_with(&[
            ("proc/self/cgroup", "0::/games.slice/tickwire.service\n"),
            ("sys/fs/cgroup/games.slice/memory.max", "536870912\n"),
            ("sys/fs/cgroup/games.slice/cpu.max", "max 100000\n"),
            ("sys/fs/cgroup/games.slice/tickwire.service/memory.max", "max\n"),
            ("sys/fs/cgroup/games.slice/tickwire.service/cpu.max", "50000 100000\n"),
        ]);
        assert_eq!(limits, CgroupLimits { memory_bytes: Some(512 << 20), cores: Some(0.5) });
    }

    #[test]
    fn a_version_1_container_finds_its_limits_at_the_top_of_each_mount() {
        let limits = limits_with(&[
            ("proc/self/cgroup", "4:memory:/docker/3f7f\n2:cpu,cpuacct:/docker/3f7f\n1:name=systemd:/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n"),
            ("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "150000\n"),
            ("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"),
        ]);
        assert_eq!(limits, CgroupLimits { memory_bytes: Some(1 << 30), cores: Some(1.5) });
    }

    #[test]
    fn a_group_without_limits_and_a_system_without_groups_have_none() {
        let unlimited = limits_with(&[
            ("proc/self/cgroup", "1:cpu:/\n"),
            ("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"),
            ("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"),
        ]);
        assert_eq!(unlimited, CgroupLimits::default());
        assert_eq!(limits_with(&[]), CgroupLimits::default());
    }
}
