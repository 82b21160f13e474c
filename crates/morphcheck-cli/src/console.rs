//! All drawing on the terminal. Results go to standard output; progress and errors go to standard error.

use std::io::Write;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use morphcheck::words::{counted, grouped};
use morphcheck_formula::Problem;
use morphcheck_report::terminal::Screen;
use morphcheck_report::text::inert;
use morphcheck_run::{Progress, SHORT_RUN};

static LOSS: std::sync::OnceLock<String> = std::sync::OnceLock::new();

/// A reader that has gone away, as `head` does, is no reason to stop.
fn write(mut output: impl Write, content: impl AsRef<[u8]>) {
    let written = output.write_all(content.as_ref()).and_then(|()| output.flush());
    if let Some(error) = written.err().filter(|it| it.kind() != std::io::ErrorKind::BrokenPipe) {
        _ = LOSS.set(format!("error: cannot write the output: {error}"));
    }
}

/// Fails if some of the output was lost, as on a full disk.
pub fn check_output() -> Result<(), String> {
    LOSS.get().cloned().map_or(Ok(()), Err)
}

/// As wide as `COLUMNS` says, or else as the terminal is.
pub fn screen(is_verbose: bool) -> Screen {
    let stated = std::env::var("COLUMNS").ok().and_then(|it| it.parse().ok()).filter(|&it| it > 0);
    let measured = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    Screen::new(stated.or_else(measured), is_verbose)
}

pub fn result(text: &str) {
    write(anstream::stdout(), text);
}

/// For a program to read: no colours to strip.
pub fn raw(content: impl AsRef<[u8]>) {
    write(std::io::stdout(), content);
}

pub fn error(text: &str) {
    _ = writeln!(std::io::stderr(), "{text}");
}

/// Draws nothing unless standard error is a terminal, and leaves nothing behind.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(suite: &str) -> Self {
        let bar = ProgressBar::no_length().with_prefix(inert(suite));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar.set_style(style(false));
        Self(bar)
    }

    pub fn show(&self, progress: Progress) {
        let Self(bar) = self;
        let (message, share) = match progress {
            Progress::Notice(text) => {
                // The bar is locked while it is suspended, so its prefix is read first.
                let note = format!("note: {}: {}", bar.prefix(), inert(text));
                return bar.suspend(|| error(&note));
            }
            Progress::Journal(path, budget) => return crate::slurm::journals::add_to_list(path, budget),
            Progress::Failure(failure) => {
                let heading =
                    format!("note: {}: a failure is confirmed, and will be shrunk for the report", bar.prefix());
                return self.tell_unless_over(format!("{heading}\n{}", screen(false).failure(failure)));
            }
            _ if bar.is_hidden() => return,
            Progress::Starting => ("starting".into(), None),
            Progress::Shards { done, running, total } => {
                (format!("{done} of {} done, {running} running", counted(total, "shard")), Some((done, total)))
            }
            Progress::States(states) => (counted(states, "state"), None),
            Progress::Guiding => ("searching for rare branches".into(), None),
            Progress::Shrinking => ("shrinking and explaining".into(), None),
            Progress::Discovering { function, stage } => (format!("{}: {stage}", inert(function)), None),
            Progress::Mutants { stage, done, total } => {
                (format!("{stage} {}", counted(total, "mutant")), Some((done, total)))
            }
            Progress::Cases { done, total, failed } => {
                (format!("{}, {} failed", counted(done, "case"), grouped(failed)), total.map(|total| (done, total)))
            }
        };
        if let Some((done, total)) = share {
            bar.set_length(total);
            bar.set_position(done);
        }
        bar.set_style(style(share.is_some()));
        bar.set_message(message);
    }

    /// Holds the text back until the run is no short one.
    fn tell_unless_over(&self, text: String) {
        let (bar, wait) = (self.0.clone(), SHORT_RUN.saturating_sub(self.0.elapsed()));
        let tell = move || {
            std::thread::sleep(wait);
            if !bar.is_finished() {
                bar.suspend(|| _ = anstream::stderr().write_all(text.as_bytes()));
            }
        };
        if wait.is_zero() { tell() } else { _ = std::thread::spawn(tell) }
    }
}

fn style(has_end: bool) -> ProgressStyle {
    let template =
        if has_end { "{prefix}  [{bar:30}] {msg}, {eta} left" } else { "{prefix}  {spinner} {msg}, {elapsed}" };
    ProgressStyle::with_template(template).expect("the templates are fixed").progress_chars("=> ")
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

pub fn refusal(problem: Problem) -> String {
    morphcheck_report::diagnostic::render(&problem, None)
}
