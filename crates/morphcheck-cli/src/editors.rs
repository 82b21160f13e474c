//! `schema`, `header` and `completions`: what editors, compilers and shells need to know.

use clap::CommandFactory;
use morphcheck_report::{Report, Status};

use crate::console;
use crate::flags::{Cli, Document};

pub fn schema(document: Document) -> Status {
    let schema = match document {
        Document::Suite => morphcheck_suite::schema(),
        Document::Report => {
            let settings = schemars::generate::SchemaSettings::draft07().for_serialize();
            settings.into_generator().into_root_schema_for::<Report>().to_value()
        }
    };
    console::raw(&format!("{schema:#}\n"));
    Status::Passed
}

pub fn header() -> Status {
    morphcheck_suite::VOCABULARY.drivers().for_each(|driver| console::raw(driver.native.header));
    Status::Passed
}

pub fn completions(shell: clap_complete::Shell) -> Status {
    // Written to memory first, since the generator panics when its reader has gone away.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "morphcheck", &mut script);
    console::raw(&String::from_utf8_lossy(&script));
    Status::Passed
}
