//! What a run keeps on disk: saved failures, journals and shards, and what tells one run from another.

pub mod code;
pub mod files;
pub mod footprint;
pub mod identity;
pub mod journal;
pub mod orphans;
pub mod saved;
pub mod sealed;
pub mod shard;
