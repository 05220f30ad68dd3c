//! The messages between a program and its child compiler.
//!
//! Each is MessagePack behind its length. The parent sends the [`Options`](crate::Options) with the process's
//! [remedies](crate::Remedy), and then one [`Request`] at a time. The child sends a [`Reply`] to each. Both ends are the
//! same program, so there is no version.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use rockernel_code_object::Target;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::isolated::Case;
use crate::{Crates, Optimized, Part, Vendor};

/// A call of one of the compiler's methods. The parent lends the large arguments, and the child owns its copies.
#[derive(Deserialize, Serialize)]
pub(super) enum Request<'a> {
    Prepare(Cow<'a, Crates>, Vendor),
    Compile(Cow<'a, Part>, Target),
    Explain(Error, Cow<'a, Part>, Target),
    List(Cow<'a, Optimized>, Target),
    Assembly(Case),
    Code(Case),
}

impl<'a> Request<'a> {
    pub(super) fn prepare(crates: &'a Crates, vendor: Vendor) -> Self {
        Self::Prepare(Cow::Borrowed(crates), vendor)
    }

    pub(super) fn compile(part: &'a Part, target: Target) -> Self {
        Self::Compile(Cow::Borrowed(part), target)
    }

    pub(super) fn explain(error: &Error, part: &'a Part, target: Target) -> Self {
        Self::Explain(error.clone(), Cow::Borrowed(part), target)
    }

    pub(super) fn list(optimized: &'a Optimized, target: Target) -> Self {
        Self::List(Cow::Borrowed(optimized), target)
    }
}

#[derive(Deserialize, Serialize)]
pub(super) enum Reply<T> {
    /// What the method returned.
    Done(Result<T>),
    /// The child's last words.
    Fatal(Error),
}

pub(super) fn send(socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    write(socket, &encode(message)?)
}

/// It fails on a path that is not UTF-8.
pub(super) fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    rmp_serde::to_vec(message).map_err(io::Error::other)
}

pub(super) fn write(mut socket: &UnixStream, bytes: &[u8]) -> io::Result<()> {
    socket.write_all(&bytes.len().to_ne_bytes())?;
    socket.write_all(bytes)
}

pub(super) fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut len = [0; size_of::<usize>()];
    socket.read_exact(&mut len)?;
    let mut bytes = vec![0; usize::from_ne_bytes(len)];
    socket.read_exact(&mut bytes)?;
    rmp_serde::from_slice(&bytes).map_err(io::Error::other)
}
