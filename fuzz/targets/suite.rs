#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| morphcheck_cli::fuzzing::suite(bytes));
