fn main() -> std::process::ExitCode {
    morphcheck_cli::run(morphcheck_cli::DOMAINS)
}
