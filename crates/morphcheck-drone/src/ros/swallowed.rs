//! Finds the exceptions that a Python node prints and survives: those in rospy's callbacks, and those that end a thread.

const BEGINNINGS: [&str; 2] = ["bad callback: ", "Exception in thread "];
const MOST_KEPT: usize = 1 << 15;

/// What was printed from the first of them on.
#[derive(Default)]
pub struct Swallowed(String);

impl Swallowed {
    pub fn read(&mut self, printed: &[u8]) {
        let text = String::from_utf8_lossy(printed);
        let start = if self.0.is_empty() { BEGINNINGS.iter().filter_map(|it| text.find(it)).min() } else { Some(0) };
        self.0.extend(start.filter(|_| self.0.len() < MOST_KEPT).map(|at| &text[at..]));
    }

    /// The last line of its traceback.
    pub fn exception(&self) -> Option<&str> {
        let mut lines = self.0.lines().skip_while(|line| !line.starts_with("Traceback (")).skip(1);
        lines.find(|line| !line.starts_with(' '))
    }
}
