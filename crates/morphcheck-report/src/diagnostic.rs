//! Shows a problem at its place in a suite file.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use morphcheck_formula::Problem;

use crate::text::inert;

/// `file` is the name and the text of the file that the problem's span lies in.
pub fn render(problem: &Problem, file: Option<(&str, &str)>) -> String {
    let message = inert(&problem.message);
    let (title, details) = message.split_once('\n').unwrap_or((&message, ""));
    let mut group = Group::with_title(Level::ERROR.primary_title(title));
    if let Some((name, text)) = file {
        group = match problem.span.clone().filter(|span| span.end > 0 && text.get(span.clone()).is_some()) {
            Some(span) => {
                group.element(Snippet::source(text).path(name).annotation(AnnotationKind::Primary.span(span)))
            }
            None => group.element(annotate_snippets::Origin::path(name)),
        };
    }
    let help = problem.help.as_deref().map(inert);
    let rendered = Renderer::plain().render(&[group.elements(help.iter().map(|help| Level::HELP.message(help)))]);
    inert(format!("{rendered}\n{details}").trim_end())
}
