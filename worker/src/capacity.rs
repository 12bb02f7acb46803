//! How much work this machine can take.

/// What one more agent needs in the full browser on a heavy page.
const MEMORY_PER_AGENT: u64 = 64 << 20;

/// How many agents the free memory holds.
pub fn slots_for_memory() -> u32 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    (system.available_memory().min(limit) / MEMORY_PER_AGENT).clamp(1, 10_000) as u32
}

/// Whether many more threads want a processor than there are processors.
pub fn is_overloaded() -> bool {
    let cores = std::thread::available_parallelism().map_or(1, std::num::NonZero::get);
    sysinfo::System::load_average().one > 12.0 * cores as f64
}
