//! Catches a panic with its site, and keeps it off the screen.
//!
//! The hook is the whole process's, so ours is installed once and for good. It passes every panic on to the hook
//! before it, except on a thread that is inside [`catch`].

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static SITE: Cell<Option<String>> = const { Cell::new(None) };
}

pub struct Panic {
    pub message: String,
    /// File, line and column; unknown if another hook has replaced ours.
    pub site: Option<String>,
}

pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            // Without unwinding nothing is caught, and the message is all that the user will get.
            if cfg!(panic = "unwind") && CATCHING.get() {
                _ = SITE.try_with(|site| site.set(info.location().map(ToString::to_string)));
            } else {
                earlier(info);
            }
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    let site = SITE.take();
    result.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Panic { message: text.unwrap_or("a value that isn't text").into(), site }
    })
}
