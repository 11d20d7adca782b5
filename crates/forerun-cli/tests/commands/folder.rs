//! Runs the binary in a folder of its own.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn start(&self, args: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_forerun"));
        command.args(args.split(' ')).current_dir(&self.0).env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Whether it succeeded, and its standard output and error.
    pub fn run(&self, args: &str) -> (bool, String, String) {
        let Output { status, stdout, stderr } = self.start(args).wait_with_output().unwrap();
        (status.success(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    /// The standard output of a command that must succeed.
    pub fn succeed(&self, args: &str) -> String {
        let (succeeded, stdout, stderr) = self.run(args);
        assert!(succeeded, "{args}: {stderr}");
        stdout
    }

    /// The standard error of a command that must fail, and print no result.
    pub fn fail(&self, args: &str) -> String {
        let (succeeded, stdout, stderr) = self.run(args);
        assert!(!succeeded && stdout.is_empty(), "{args}: {stdout}");
        stderr
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn file_count(&self) -> usize {
        fs::read_dir(&self.0).unwrap().count()
    }
}
