//! The compiler, in a process of its own.
//!
//! The child is this same program, started again under [`NAME`]. A function that runs before `main` sees that name,
//! answers requests on the socket that is its standard input, and exits. So none of the program's own code runs twice,
//! and there is no second executable to find.

mod protocol;
mod server;

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};

use protocol::Request;
use rockernel_code_object::Target;
use serde::de::DeserializeOwned;
pub(crate) use server::serve_if_asked;

use crate::error::{Error, Result};
use crate::isolated::Case;
use crate::workarounds::amdgpu::frame_scavenging;
use crate::{Code, Crates, Listing, Optimized, Options, Part, Program, Remedy, Vendor, check};

/// The first word of the child's command line.
const NAME: &str = "rockernel-compiler (child)";

/// The step that fails if a message cannot be encoded.
const SEND: &str = "hand the job to the compiler's process";

/// A [`Compiler`](crate::Compiler) in a child process, whose death is an error like any other.
///
/// One process serves one request after another. After it has died, the next request starts a new one.
///
/// The child is the running executable, so this crate must be linked into that, with glibc. A shared library that
/// another program has loaded cannot start one.
#[derive(Debug)]
pub struct Child {
    options: Options,
    remedies: Vec<Remedy>,
    process: Option<Process>,
}

#[derive(Debug)]
struct Process {
    handle: std::process::Child,
    socket: UnixStream,
}

impl Child {
    /// Starts the process, which loads LLVM while the caller goes on.
    ///
    /// # Errors
    ///
    /// If a name in the options is unknown, or the process cannot be started. A library that cannot be loaded is
    /// the error of the first request.
    pub fn start(options: Options) -> Result<Self> {
        options.check()?;
        Ok(Self {
            process: Some(Process::start(&options, &[])?),
            options,
            remedies: Vec::new(),
        })
    }

    /// The system's number for the process, while there is one.
    pub fn id(&self) -> Option<u32> {
        self.process.as_ref().map(|process| process.handle.id())
    }

    /// See [`Compiler::prepare`](crate::Compiler::prepare).
    ///
    /// # Errors
    ///
    /// As there, and if the process dies.
    pub fn prepare(&mut self, crates: &Crates, vendor: Vendor) -> Result<Program> {
        self.ask(&Request::prepare(crates, vendor))
    }

    /// See [`Compiler::compile`](crate::Compiler::compile).
    ///
    /// # Errors
    ///
    /// As there, and if the process dies. A new one then looks for the kernel that is to blame.
    pub fn compile(&mut self, part: &Part, target: Target) -> Result<Code> {
        match self.ask(&Request::compile(part, target)) {
            Err(error) if !part.has_failed && frame_scavenging::can_mend(&error) => {
                let part = Part {
                    has_failed: true,
                    ..part.clone()
                };
                self.compile(&part, target)
            }
            Err(error) if self.process.is_none() && check::back_end::can_explain(&error) => {
                let explained = self.ask(&Request::explain(&error, part, target));
                Err(explained.unwrap_or(error))
            }
            result => result,
        }
    }

    /// See [`Compiler::list`](crate::Compiler::list).
    ///
    /// # Errors
    ///
    /// As there, and if the process dies.
    pub fn list(&mut self, optimized: &Optimized, target: Target) -> Result<Listing> {
        self.ask(&Request::list(optimized, target))
    }

    /// See [`Compiler::assembly_of`](crate::Compiler::assembly_of).
    ///
    /// # Errors
    ///
    /// As there, and if the process dies.
    pub fn assembly_of(&mut self, case: &Case) -> Result<String> {
        self.ask(&Request::Assembly(case.clone()))
    }

    /// See [`Compiler::code_of`](crate::Compiler::code_of).
    ///
    /// # Errors
    ///
    /// As there, and if the process dies.
    pub fn code_of(&mut self, case: &Case) -> Result<Vec<u8>> {
        self.ask(&Request::Code(case.clone()))
    }

    fn ask<T: DeserializeOwned>(&mut self, request: &Request<'_>) -> Result<T> {
        match self.ask_once(request) {
            Err(Error::NeedsRemedy(remedy)) => {
                let mut other = Self {
                    options: self.options.clone(),
                    remedies: [&self.remedies[..], &[remedy]].concat(),
                    process: None,
                };
                other.ask(request)
            }
            result => result,
        }
    }

    fn ask_once<T: DeserializeOwned>(&mut self, request: &Request<'_>) -> Result<T> {
        let request = protocol::encode(request).map_err(Error::system(SEND))?;
        let mut process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.options, &self.remedies)?,
        };
        // A child that has just died may have left its last words, so the reply is read even if sending fails.
        _ = protocol::write(&process.socket, &request);
        match protocol::receive(&process.socket) {
            Ok(protocol::Reply::Done(result)) => {
                self.process = Some(process);
                result
            }
            Ok(protocol::Reply::Fatal(error)) => Err(error),
            Err(_) => Err(process.cause_of_death()),
        }
    }
}

impl Process {
    fn start(options: &Options, remedies: &[Remedy]) -> Result<Self> {
        const STEP: &str = "start the compiler's process";
        if server::is_child() {
            let reason = "this program does not run the compiler's start-up function before `main`";
            return Err(Error::system(STEP)(std::io::Error::other(reason)));
        }
        let options = protocol::encode(&(options, remedies)).map_err(Error::system(SEND))?;
        let (socket, theirs) = UnixStream::pair().map_err(Error::system(STEP))?;
        // Unlike the program's path, this still names it after cargo has replaced the file.
        let handle = Command::new("/proc/self/exe")
            .arg0(NAME)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .spawn()
            .map_err(Error::system(STEP))?;
        let process = Self { handle, socket };
        // If the child is already dead, the first request finds out why.
        _ = protocol::write(&process.socket, &options);
        Ok(process)
    }

    /// Waits for a child that has stopped answering.
    fn cause_of_death(&mut self) -> Error {
        // A child that is still alive ends when its socket does.
        _ = self.socket.shutdown(std::net::Shutdown::Both);
        let status = match self.handle.wait() {
            Ok(status) => status,
            Err(error) => return Error::system("wait for the compiler's process")(error),
        };
        let (how, is_crash) = match status.signal() {
            Some(
                signal @ (libc::SIGSEGV
                | libc::SIGILL
                | libc::SIGTRAP
                | libc::SIGABRT
                | libc::SIGBUS
                | libc::SIGFPE),
            ) => (format!("crashed with signal {signal}"), true),
            Some(libc::SIGKILL) => {
                let how = "was killed, which the system does when memory runs out. Build with fewer jobs: `cargo build -j 1`";
                (how.to_owned(), false)
            }
            _ => (format!("ended without an answer ({status})"), false),
        };
        Error::Died { how, is_crash }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It holds nothing that needs saving. Both calls fail only if it has been waited for already.
        _ = self.handle.kill();
        _ = self.handle.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Bitcode;
    use crate::testing::with_module;

    #[test]
    fn a_part_that_runs_out_of_scalar_registers_gets_a_second_attempt()
    -> std::result::Result<(), Box<dyn std::error::Error>> {
        let ir = include_str!("../../tests/reproducers/frame-scavenging.ll");
        let part = Part {
            bitcode: Bitcode(with_module(ir, "gfx942", |module| Ok(module.bitcode()))?),
            ..Part::default()
        };
        let mut options = Options::new(rockernel_toolchain::Compiler::active()?.llvm_library()?);
        let code = Child::start(options.clone())?.compile(&part, "gfx942".parse()?)?;
        assert!(code.bytes.starts_with(b"\x7fELF"));

        options.skipped_workarounds = vec!["frame-scavenging".to_owned()];
        let result = Child::start(options)?.compile(&part, "gfx942".parse()?);
        let message = result
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default();
        assert!(message.contains("Cannot scavenge"), "{message}");
        Ok(())
    }
}
