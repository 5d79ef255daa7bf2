fn main() -> std::process::ExitCode {
    whyoom::run(std::env::args_os().collect())
}
