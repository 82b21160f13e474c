//! The report as one page that works offline.

pub fn page(report: &crate::Report) -> String {
    format!("<!doctype html><title>{:?}</title>", report.status)
}
