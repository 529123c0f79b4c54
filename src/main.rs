//! The `xfm` command.

fn main() -> std::process::ExitCode {
    xfm::command(std::env::args_os())
}
