//! What a campaign tells of itself while it runs.

#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Starting,
    /// Something that the user should hear at once.
    Notice(&'a str),
    /// Where this run keeps its progress, and its budget.
    Journal(&'a std::path::Path, Option<std::time::Duration>),
    /// The total is unknown when only the budget ends the run.
    Cases {
        done: u64,
        total: Option<u64>,
        failed: u64,
    },
    Guiding,
    Shrinking,
    States(u64),
    Shards {
        done: u64,
        running: u64,
        total: u64,
    },
    Discovering {
        function: &'a str,
        stage: &'static str,
    },
    Mutants {
        stage: &'static str,
        done: u64,
        total: u64,
    },
}

pub type Watcher<'a> = &'a (dyn Fn(Progress) + Sync);
