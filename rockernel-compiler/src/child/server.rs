//! The child's side: answers requests until its parent goes.

use std::convert::Infallible;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use serde::Serialize;

use super::NAME;
use super::protocol::{self, Reply, Request};
use crate::error::{Error, Result};
use crate::{Compiler, llvm};

/// Returns at once, unless this process was started as a child compiler. Then it never does.
pub(crate) extern "C" fn serve_if_asked() {
    if !is_child() {
        return;
    }
    std::panic::set_hook(Box::new(|panic| {
        die(Error::internal("running a pass")(panic))
    }));
    let thread = std::thread::Builder::new().stack_size(Compiler::STACK_BYTES);
    let started = thread.spawn(|| {
        let Err(error) = serve();
        die(Error::system("read a request")(error))
    });
    if let Err(error) = started {
        die(Error::system("start the compiler's thread")(error))
    }
    // The other thread would notice only between requests that the parent has gone.
    llvm::wait_for_hangup(io::stdin().as_fd());
    llvm::exit_at_once(0);
}

/// Whether this process was started as a child compiler.
pub(super) fn is_child() -> bool {
    std::env::args_os().next().is_some_and(|name| name == NAME)
}

fn socket() -> io::Result<UnixStream> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Tells the parent why this process ends, and ends it.
fn die(error: Error) -> ! {
    // If the parent has gone, nobody needs to know.
    _ = socket().and_then(|socket| protocol::send(&socket, &Reply::<()>::Fatal(error)));
    llvm::exit_at_once(1)
}

fn serve() -> io::Result<Infallible> {
    let socket = socket()?;
    let (options, remedies) = protocol::receive(&socket)?;
    let compiler = Compiler::load_with(options, remedies).unwrap_or_else(|error| die(error));
    llvm::on_fatal_error(|reason| {
        die(Error::GaveUp {
            reason: reason.to_owned(),
        })
    });
    loop {
        match protocol::receive(&socket)? {
            Request::Prepare(crates, vendor) => reply(&socket, compiler.prepare(&crates, vendor)),
            Request::Compile(part, target) => reply(&socket, compiler.compile(&part, target)),
            Request::Explain(error, part, target) => {
                reply(&socket, Ok(compiler.explain(error, &part, target)))
            }
            Request::List(optimized, target) => reply(&socket, compiler.list(&optimized, target)),
            Request::Assembly(case) => reply(&socket, compiler.assembly_of(&case)),
            Request::Code(case) => reply(&socket, compiler.code_of(&case)),
        }?;
    }
}

fn reply(socket: &UnixStream, result: Result<impl Serialize>) -> io::Result<()> {
    protocol::send(socket, &Reply::Done(result))
}
