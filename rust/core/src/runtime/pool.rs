//! Thread pools that survive `fork` and concurrent callers.
//!
//! A call borrows a whole pool, so it never queues behind another caller's long job. Pools are
//! tagged with the process id: a forked child inherits the handles but not the threads.

use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

struct Idle {
    process: u32,
    pools: Vec<ThreadPool>,
}

// Only ever taken with `try_lock`: a child may inherit it locked by a thread that it lacks.
static IDLE: Mutex<Idle> = Mutex::new(Idle { process: 0, pools: Vec::new() });

/// A pool of at least `threads` threads, or `None` if the system refuses to start them.
pub fn borrow(threads: usize) -> Option<ThreadPool> {
    let kept = with_idle(Vec::pop).flatten();
    kept.filter(|pool| pool.current_num_threads() >= threads).or_else(|| {
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        builder.thread_name(|number| format!("patternkit-{number}")).build().ok()
    })
}

pub fn give_back(pool: ThreadPool) {
    with_idle(|pools| pools.push(pool));
}

fn with_idle<R>(action: impl FnOnce(&mut Vec<ThreadPool>) -> R) -> Option<R> {
    let mut idle = IDLE.try_lock().ok()?;
    let process = std::process::id();
    if idle.process != process {
        // Dropping the parent's pools would signal threads that do not exist here.
        std::mem::forget(std::mem::take(&mut idle.pools));
        idle.process = process;
    }
    Some(action(&mut idle.pools))
}
