//! What the unmutated subject did with each call, in a file, in the order that a recorder asked.
//!
//! A recorder that is given these answers makes the same calls, so the calls themselves are kept only as digests. An
//! entry is JSON, and then the bytes of a result that is an array.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use morphcheck::results::FailureKind;
use morphcheck_formula::{Answer, Fault, Reply};
use morphcheck_run::store::identity::digest;
use morphcheck_value::{Array, DType, Header, Value};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::observation::{Effort, Observation};

const MOST_BYTES: u64 = 2 << 30;
/// Those who wait for a tape, also on other machines, see by its growth that its writer lives.
const SYNC_INTERVAL: Duration = Duration::from_secs(5);
const DIGEST_BYTES: usize = 16;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Fault")]
struct StoredFault {
    kind: FailureKind,
    site: String,
    message: String,
    traceback: String,
    raised: Option<String>,
    signal: Option<i32>,
    overran_guess: bool,
}

#[derive(Serialize, Deserialize)]
enum StoredAnswer {
    Array { dtype: DType, shape: Vec<usize>, home: Option<DType>, header: Option<Box<Header>> },
    Returned(Value),
    Failed(#[serde(with = "StoredFault")] Fault),
    Declined(String),
    Inapplicable(String),
    Misused(String),
}

#[derive(Serialize, Deserialize)]
struct Entry {
    call: u64,
    answer: StoredAnswer,
    args_after: Option<Vec<Value>>,
    effort: Effort,
    is_flaky: bool,
}

fn encode(call: u64, Observation { reply, effort, is_flaky }: &Observation) -> Option<Vec<u8>> {
    let mut elements: &[u8] = &[];
    let answer = match &reply.answer {
        Answer::Returned(Value::Array(array)) => {
            elements = array.bytes();
            let header = array.header.as_deref().cloned().map(Box::new);
            StoredAnswer::Array { dtype: array.dtype(), shape: array.shape().into(), home: array.home, header }
        }
        Answer::Returned(value) => StoredAnswer::Returned(value.clone()),
        Answer::Failed(fault) => StoredAnswer::Failed(Fault::clone(fault)),
        Answer::Declined(reason) => StoredAnswer::Declined(reason.clone()),
        Answer::Inapplicable(reason) => StoredAnswer::Inapplicable(reason.clone()),
        Answer::Misused(reason) => StoredAnswer::Misused(reason.clone()),
    };
    let entry =
        Entry { call, answer, args_after: reply.args_after.clone(), effort: effort.clone(), is_flaky: *is_flaky };
    Some([&serde_json::to_vec(&entry).ok()?[..], b"\n", elements].concat())
}

fn decode(bytes: &[u8]) -> Option<(u64, Observation)> {
    let (json, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')?);
    let Entry { call, answer, args_after, effort, is_flaky } = serde_json::from_slice(json).ok()?;
    let answer = match answer {
        StoredAnswer::Array { dtype, shape, home, header } => {
            let mut array = Array::from_bytes(dtype, shape, rest[1..].into()).with_header(header.map(Into::into));
            array.home = home;
            Answer::Returned(array.into())
        }
        StoredAnswer::Returned(value) => Answer::Returned(value),
        StoredAnswer::Failed(fault) => Answer::Failed(fault.into()),
        StoredAnswer::Declined(reason) => Answer::Declined(reason),
        StoredAnswer::Inapplicable(reason) => Answer::Inapplicable(reason),
        StoredAnswer::Misused(reason) => Answer::Misused(reason),
    };
    Some((call, Observation { reply: Reply { args_after, ..answer.into() }, effort, is_flaky }))
}

/// Where a recorder gets its observations, and where they go.
pub enum Tape {
    /// From the subject.
    None,
    /// From the subject, and to other shards.
    Writing(TapeWriter),
    /// From another shard.
    Playing(TapeReader),
}

/// Its file is removed unless it is kept.
pub struct TapeWriter {
    file: BufWriter<NamedTempFile>,
    /// The other shards wait for as long as this is open.
    _lock: Option<File>,
    bytes: u64,
    synced: Instant,
}

impl TapeWriter {
    pub fn new(file: NamedTempFile, lock: Option<File>) -> Self {
        Self { file: BufWriter::new(file), _lock: lock, bytes: 0, synced: Instant::now() }
    }

    pub fn path(&self) -> &Path {
        self.file.get_ref().path()
    }

    pub fn keep(mut self) {
        self.file.get_mut().disable_cleanup(true);
    }

    /// None if the tape is of no more use: it is too long, the disk is full, or this would not read back as it is.
    pub fn add(&mut self, call: u64, observation: &Observation) -> Option<()> {
        let entry = encode(call, observation)?;
        self.bytes += entry.len() as u64;
        if self.bytes > MOST_BYTES || decode(&entry)?.1.reply != observation.reply {
            return None;
        }
        for part in [&(entry.len() as u64).to_le_bytes(), digest(&entry).as_bytes(), &entry] {
            self.file.write_all(part).ok()?;
        }
        if self.synced.elapsed() >= SYNC_INTERVAL { self.sync() } else { Some(()) }
    }

    pub fn sync(&mut self) -> Option<()> {
        self.file.flush().and_then(|()| self.file.get_ref().as_file().sync_data()).ok()?;
        self.synced = Instant::now();
        Some(())
    }
}

pub struct TapeReader(BufReader<File>);

impl TapeReader {
    pub fn new(file: File) -> Self {
        Self(BufReader::new(file))
    }

    /// The next entry, if it is whole and of this call.
    pub fn answer(&mut self, call: u64) -> Option<Observation> {
        let (mut length, mut stated, mut entry) = ([0; 8], [0; DIGEST_BYTES], Vec::new());
        self.0.read_exact(&mut length).and_then(|()| self.0.read_exact(&mut stated)).ok()?;
        self.0.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut entry).ok()?;
        let (own, observation) = (digest(&entry).as_bytes() == stated).then(|| decode(&entry))??;
        (own == call).then_some(observation)
    }
}
