//! The GPU's side of the ring.

use super::wire::{self, Envelope, POLLED_WORDS, SLOT_WORDS, SLOTS, Writer};
use super::{context, global, needs_ring, shared_with_host, wave};

/// Sends one packet, and waits for `answer.len()` words of answer. Returns the packet's ticket, or
/// `None` if the host refused.
///
/// A slot is held only inside this function, which cannot panic and which a wave's lanes leave
/// together. So a lane that ends its wave never takes a slot with it.
///
/// # Safety
///
/// Neither `data` nor `answer` may be longer than [`wire::DATA_WORDS`].
#[inline(always)]
#[allow(
    clippy::needless_range_loop,
    reason = "on AMD, iterators keep these arrays in scratch memory"
)]
pub(super) unsafe fn exchange(envelope: Envelope, data: &[u32], answer: &mut [u32]) -> Option<u32> {
    needs_ring();
    let context = context();
    let ticket = wave::draw_ticket(&context.tickets);
    let (index, lap) = (ticket as usize % SLOTS, (ticket / SLOTS as u64) as u32);
    let slot = global::<u64>(context.ring).wrapping_add(index * SLOT_WORDS);
    // SAFETY: the host gives a ring to each kernel that can get here, and `i` stays inside a slot.
    let word = |i: usize| unsafe { shared_with_host(slot.add(i)) };

    // Nearly all waiting is here, on device memory: only a slot's next user polls over the bus.
    let turn = &context.turns[index];
    let host_may_be_reading = loop {
        let now = turn.load();
        let laps_ahead = (lap << 1).wrapping_sub(now & !1) >> 1;
        if laps_ahead == 0 {
            break now & 1 != 0;
        }
        for _ in 0..laps_ahead.min(64) {
            wave::pause();
        }
    };
    if host_may_be_reading {
        let read = wire::stamp(ticket - SLOTS as u64, Writer::Host);
        while wire::unseal(read, word(0).load()).is_none() {
            wave::pause();
        }
    }

    // The host polls the first word, so that goes last.
    let stamp = wire::stamp(ticket, Writer::Gpu);
    for i in 0..data.len() {
        word(wire::ENVELOPE_WORDS + i).store(wire::seal(stamp, data[i]));
    }
    let [head, follows, detail] = envelope.pack();
    word(2).store(wire::seal(stamp, detail));
    word(1).store(wire::seal(stamp, follows));
    word(0).store(wire::seal(stamp, head));

    let answered = wire::stamp(ticket, Writer::Host);
    let refusal = wire::stamp(ticket, Writer::Refusal);
    let (mut done, mut refused) = (0, false);
    while done < answer.len() && !refused {
        let wanted = answer.len() - done;
        let mut words = [0; POLLED_WORDS];
        loop {
            // These loads are in flight together, so they cost one crossing of the bus.
            let mut complete = true;
            for i in 0..POLLED_WORDS {
                if i < wanted {
                    words[i] = word(done + i).load();
                    complete &= wire::unseal(answered, words[i]).is_some();
                }
            }
            refused = wire::unseal(refusal, words[0]).is_some();
            if complete || refused {
                break;
            }
            wave::relax();
        }
        for i in 0..POLLED_WORDS {
            if i < wanted {
                answer[done + i] = words[i] as u32;
            }
        }
        done += POLLED_WORDS;
    }

    turn.store(lap.wrapping_add(1) << 1 | u32::from(answer.is_empty()));
    wave::stay_together();
    (!refused).then_some(ticket as u32)
}
