//! The twin's `workitem`, `workgroup` and `wave`: what the manual says of each function, in plain Rust.

#![allow(
    missing_docs,
    reason = "each function stands for the one of the same name in rockernel"
)]

use rockernel::{bf16, f16};

/// The axes that random kernels ask for.
#[derive(Debug)]
pub struct Xy {
    pub x: usize,
    pub y: usize,
}

/// A value that lanes can hand to each other.
pub trait Word: Copy {
    fn to_word(self) -> u64;
    /// The value with these low bits.
    fn from_word(word: u64) -> Self;
}

macro_rules! words {
    ($($integer:ty),*; $($float:ty),*) => {
        $(impl Word for $integer {
            fn to_word(self) -> u64 {
                self as u64
            }

            fn from_word(word: u64) -> Self {
                word as Self
            }
        })*
        $(impl Word for $float {
            fn to_word(self) -> u64 {
                self.to_bits().into()
            }

            fn from_word(word: u64) -> Self {
                Self::from_bits(word as _)
            }
        })*
    };
}

words!(u8, i8, u16, i16, u32, i32, u64, i64; f16, bf16, f32, f64);

pub mod workitem {
    use super::super::lanes::current;
    use super::Xy;

    pub fn local_index() -> usize {
        current().local_index
    }

    pub fn local_id() -> Xy {
        let width = current().geometry.block[0];
        Xy {
            x: local_index() % width,
            y: local_index() / width,
        }
    }

    pub fn global_index() -> usize {
        let item = current();
        item.workgroup * item.geometry.workgroup_size() + item.local_index
    }
}

pub mod workgroup {
    use super::super::lanes::{current, meet};
    use super::Xy;

    pub fn index() -> usize {
        current().workgroup
    }

    pub fn id() -> Xy {
        Xy { x: index(), y: 0 }
    }

    pub fn work_items() -> usize {
        current().geometry.workgroup_size()
    }

    pub async fn barrier() {
        barrier_count(false).await;
    }

    pub async fn barrier_count(vote: bool) -> usize {
        let votes = meet(vote.into()).await;
        let count: Option<u64> = votes.iter().copied().sum();
        count.expect("the generator puts a barrier only where every work-item comes") as usize
    }
}

pub mod wave {
    use super::super::lanes::{current, meet, wave_size};
    use super::Word;
    use crate::values::{source_of_shuffle_down, source_of_shuffle_up};

    pub fn size() -> usize {
        wave_size()
    }

    pub fn lane() -> usize {
        current().local_index % size()
    }

    pub fn index() -> usize {
        current().local_index / size()
    }

    /// The lanes of this wave that take part, in order, each with its word.
    async fn gather(word: u64) -> Vec<(usize, u64)> {
        let offers = meet(word).await;
        let lanes = offers[index() * size()..].iter().take(size()).enumerate();
        lanes
            .filter_map(|(lane, offer)| Some((lane, (*offer)?)))
            .collect()
    }

    /// The lanes that bring `wanted`, when this one brings `word`.
    async fn lanes_with(word: u64, wanted: u64) -> u64 {
        let lanes = gather(word).await.into_iter();
        lanes
            .map(|(lane, word)| u64::from(word == wanted) << lane)
            .sum()
    }

    /// The wrapping sum of the lanes below `end`.
    async fn sum_below(word: u64, end: usize) -> u64 {
        let lanes = gather(word)
            .await
            .into_iter()
            .filter(|&(lane, _)| lane < end);
        lanes.fold(0, |sum, (_, word)| sum.wrapping_add(word))
    }

    pub async fn ballot(vote: bool) -> u64 {
        lanes_with(vote.into(), 1).await
    }

    pub async fn active() -> u64 {
        ballot(true).await
    }

    pub async fn any(vote: bool) -> bool {
        ballot(vote).await != 0
    }

    pub async fn all(vote: bool) -> bool {
        ballot(!vote).await == 0
    }

    pub async fn is_first() -> bool {
        rank(active().await) == 0
    }

    pub fn rank(lanes: u64) -> usize {
        (lanes & ((1 << lane()) - 1)).count_ones() as usize
    }

    pub async fn peers<T: Word>(value: T) -> u64 {
        lanes_with(value.to_word(), value.to_word()).await
    }

    pub async fn sum<T: Word>(value: T) -> T {
        T::from_word(sum_below(value.to_word(), size()).await)
    }

    pub async fn inclusive_sum<T: Word>(value: T) -> T {
        T::from_word(sum_below(value.to_word(), lane() + 1).await)
    }

    pub async fn exclusive_sum<T: Word>(value: T) -> T {
        T::from_word(sum_below(value.to_word(), lane()).await)
    }

    pub async fn min<T: Word + Ord>(value: T) -> T {
        let lanes = gather(value.to_word()).await.into_iter();
        lanes
            .map(|(_, word)| T::from_word(word))
            .fold(value, T::min)
    }

    pub async fn max<T: Word + Ord>(value: T) -> T {
        let lanes = gather(value.to_word()).await.into_iter();
        lanes
            .map(|(_, word)| T::from_word(word))
            .fold(value, T::max)
    }

    pub async fn broadcast_first<T: Word>(value: T) -> T {
        T::from_word(gather(value.to_word()).await[0].1)
    }

    /// From a lane that does not take part it gives this lane's own, which the kernel then ignores.
    pub async fn shuffle<T: Word>(value: T, from: usize) -> T {
        let offers = meet(value.to_word()).await;
        let offer = offers
            .get(index() * size() + from % size())
            .copied()
            .flatten();
        offer.map_or(value, T::from_word)
    }

    pub async fn shuffle_xor<T: Word>(value: T, mask: usize) -> T {
        shuffle(value, lane() ^ mask).await
    }

    pub async fn shuffle_up<T: Word>(value: T, by: usize) -> T {
        shuffle(value, source_of_shuffle_up(lane(), by, size())).await
    }

    pub async fn shuffle_down<T: Word>(value: T, by: usize) -> T {
        shuffle(value, source_of_shuffle_down(lane(), by, size())).await
    }
}
