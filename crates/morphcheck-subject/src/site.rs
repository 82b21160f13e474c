//! Where a session's programs run: among the user's files, in a plain view, or in one that `mutate` watches.

use std::path::Path;

use morphcheck_formula::driver::Surroundings;

use crate::enclosure::Enclosure;
use crate::{View, Watch};

#[derive(Clone, Copy, Default)]
pub(crate) struct Site<'a> {
    pub view: Option<&'a View>,
    /// A folder that the view can write to for real.
    pub shared: Option<&'a Path>,
    pub watch: Option<&'a Watch>,
}

impl<'a> Site<'a> {
    pub fn of(watch: Option<&'a Watch>, enclosure: Option<&'a Enclosure>) -> Self {
        match (watch, enclosure) {
            (Some(own), _) => {
                let view = own.view.as_ref().expect("a session opens the view before it starts a program");
                Self { view: Some(view), shared: Some(own.shared.path()), watch }
            }
            (None, Some(own)) => Self { view: Some(&own.view), shared: Some(own.shared.path()), watch },
            (None, None) => Self::default(),
        }
    }

    pub fn surroundings(self) -> Surroundings<'a> {
        let probe_memory = self.watch.and_then(|it| it.probe_memory.path());
        Surroundings { probe_memory, entrance: self.view.map_or(&[], View::entrance) }
    }

    pub fn with_real_paths(self, text: &str) -> String {
        self.view.map_or(text.into(), |view| view.with_real_paths(text))
    }
}
