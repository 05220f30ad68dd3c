//! How a generator gets to a kernel, so that no two launches or replays draw the same numbers.
//!
//! The host cannot know which blocks of which streams a kernel draws. So a launch takes all that is left
//! under the generator's seed, and the generator goes on under another.
//!
//! A graph passes the same bytes at each replay. So a captured launch gets a counter on the device, which
//! a kernel before it counts up, and which goes into the seed.

use rockernel::__private::abi::kind::Kind;
use rockernel::__private::abi::{Fingerprint, Param};
use rockernel::Bits;

use super::Philox;

// The two steps are odd, so each visits every seed before it repeats one. They are the first 64 bits of
// the fractions of √7 and √11, so that few steps of one never equal few of the other, or a small number.
#[cfg(host)]
const LAUNCH_STEP: u64 = 0xa54f_f53a_5f1d_36f1;
const REPLAY_STEP: u64 = 0x510e_527f_ade6_82d1;

/// The kind of a [`Philox`] parameter, and its bytes in the argument block.
#[derive(Bits, Clone, Copy, Debug)]
#[repr(C)]
pub struct Generator {
    state: [u64; 3],
    /// In a graph, the address of the number of earlier replays. Else zero.
    replays: usize,
}

impl Kind for Generator {
    type Raw = Self;
}

// SAFETY: any state is a valid generator, and the kernel does not get the address.
#[doc(hidden)]
#[diagnostic::do_not_recommend]
unsafe impl Param for Philox {
    type Kind = Generator;
    type At<'a> = Self;
    const FINGERPRINT: Fingerprint = Fingerprint::of::<Generator>("philox");

    #[inline(always)]
    unsafe fn from_raw<'a>(raw: Generator) -> Self::At<'a> {
        let mut random = Self::from_state(raw.state);
        if raw.replays != 0 {
            // SAFETY: the graph keeps the counter alive, and writes it only in the kernel before this one.
            let replays = unsafe { core::ptr::with_exposed_provenance::<u64>(raw.replays).read() };
            random.seed = random.seed.wrapping_add(replays.wrapping_mul(REPLAY_STEP));
        }
        random
    }
}

#[cfg(host)]
mod host {
    use std::sync::Arc;
    use std::{panic, thread};

    use rockernel::__private::{Argument, Operand};
    use rockernel::{Buffer, Device, Error, Launch, Result, Stream};

    use super::{Generator, LAUNCH_STEP, Philox};
    use crate::kernels::random::count_replay;

    impl Argument for Generator {
        type Host<'a> = &'a mut Philox;

        #[inline]
        fn lower<'a>(random: Self::Host<'a>, _: usize) -> (Self, Option<Operand<'a>>) {
            let state = random.state();
            random.seed = random.seed.wrapping_add(LAUNCH_STEP);
            (Self { state, replays: 0 }, None)
        }

        fn for_replays(raw: &mut Self, stream: &Stream) -> Result<()> {
            let mut replays = new_counter(stream.device())?;
            count_replay().launch(Launch::new(1, 1).stream(stream), &mut replays)?;
            raw.replays = replays.as_ptr().addr();
            Ok(())
        }
    }

    /// A counter that the first replay wraps around to zero.
    ///
    /// No replay may repeat its upload. A capture takes such work on its own thread for a program's mistake, so
    /// another thread does it.
    fn new_counter(gpu: &Device) -> Result<Buffer<u64>> {
        thread::scope(|scope| {
            let upload = thread::Builder::new().spawn_scoped(scope, || gpu.upload(&[u64::MAX]));
            let upload = upload.map_err(|error| Error::Other(Arc::new(error)))?;
            upload
                .join()
                .unwrap_or_else(|panic| panic::resume_unwind(panic))
        })
    }
}
