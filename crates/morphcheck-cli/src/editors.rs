//! `schema`, `header` and `completions`: what editors, compilers and shells need to know.

use clap::CommandFactory;
use morphcheck_report::{Report, Status};
use morphcheck_suite::catalog::Catalog;

use crate::console;
use crate::flags::{Cli, Document};
use crate::vocabulary::vocabulary;

pub fn schema(document: Document) -> Result<Status, String> {
    let schema = match document {
        Document::Suite => morphcheck_suite::schema(Catalog::of(vocabulary()).map_err(console::refusal)?),
        Document::Report => {
            let settings = schemars::generate::SchemaSettings::draft07().for_serialize();
            settings.into_generator().into_root_schema_for::<Report>().to_value()
        }
    };
    console::raw(format!("{schema:#}\n"));
    Ok(Status::Passed)
}

pub fn header() -> Status {
    vocabulary().drivers().for_each(|driver| console::raw(driver.native.header));
    Status::Passed
}

pub fn completions(shell: clap_complete::Shell) -> Status {
    // Written to memory first, since the generator panics when its reader has gone away.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "morphcheck", &mut script);
    console::raw(script);
    Status::Passed
}
