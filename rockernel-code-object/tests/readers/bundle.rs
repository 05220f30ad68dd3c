use fastrand::Rng;
use rockernel_code_object::{Bundle, Error, Image, KernelEntry, StaticEntry, StaticUse, Target};
use test_harness::{Outcome, Test, tests};

use crate::assert_refused;

pub fn tests() -> Vec<Test> {
    tests![
        version_1_is_still_read_and_written,
        a_kernels_statics_end_its_record,
        a_static_that_either_image_writes_is_written,
        random_bundles_survive_a_round_trip,
        every_truncation_and_every_flipped_bit_is_refused,
        additions_of_a_later_release_are_passed_over,
        what_needs_a_later_release_says_so,
        what_could_not_be_read_back_is_not_written,
    ]
}

/// A version 1 bundle, laid out from `docs/bundle-format.md` without the writer. It must never change.
pub fn stored() -> Vec<u8> {
    let lines = include_str!("version-1.hex")
        .lines()
        .filter_map(|line| line.split('#').next());
    let byte = |digits| u8::from_str_radix(digits, 16).expect("two hex digits");
    lines.flat_map(str::split_whitespace).map(byte).collect()
}

/// Makes the header's checksum and length fit the rest.
pub fn seal(bytes: &mut [u8]) {
    let length = bytes.len() as u64;
    if let Some((header, body)) = bytes.split_at_mut_checked(24) {
        header[12..16].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
        header[16..].copy_from_slice(&length.to_le_bytes());
    }
}

fn with_record(tag: u32, payload: &[u8]) -> Vec<u8> {
    let length = payload.len() as u32;
    let mut bytes = [
        &stored(),
        &tag.to_le_bytes()[..],
        &length.to_le_bytes(),
        payload,
    ]
    .concat();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    seal(&mut bytes);
    bytes
}

fn version_1_is_still_read_and_written() -> Outcome {
    let expected = Bundle {
        crate_name: "demo".into(),
        abi_version: 7,
        skipped: Some("docs".into()),
        kernels: vec![KernelEntry {
            name: "demo::sum::<f32>".into(),
            symbol: "sum_f32".into(),
            fingerprint: 0x0123_4567_89ab_cdef,
            argument_bytes: 40,
            workgroup_size: Some([64, 4, 1]),
            stack_bytes: 2048,
            stack_reserve: 256,
            uses: 5,
            statics: Vec::new(),
        }],
        fast_entries: Vec::new(),
        statics: vec![StaticEntry {
            name: "demo::N".into(),
            symbol: "n".into(),
            size: 1 << 32,
            fingerprint: 0xfedc_ba98_7654_3210,
        }],
        images: vec![
            Image {
                target: "gfx942:xnack-".parse()?,
                bytes: b"\x7fELF!",
            },
            Image {
                target: Target::Nvidia(70),
                bytes: b".version",
            },
        ],
    };
    let bytes = stored();
    assert_eq!(Bundle::parse(&bytes)?, expected);
    assert_eq!(expected.to_bytes()?, bytes);
    Ok(())
}

fn used(symbol: &str, is_written: bool) -> StaticUse {
    StaticUse {
        symbol: symbol.to_owned(),
        is_written,
    }
}

/// The stored bundle and one more kernel, whose fields are zeros as far as `uses`, and then `tail`.
fn with_kernel(tail: &[u8]) -> Vec<u8> {
    with_record(2, &[&[0; 44], tail].concat())
}

/// Two statics as `docs/bundle-format.md` lays them out: `n` is written, and `a::B` is read.
const TWO_STATICS: &[u8] = b"\x02\0\0\0\x04\0\0\0a::B\0\0\0\0\x01\0\0\0n\x01\0\0\0";

/// A bundle with a kernel that lists statics.
pub fn with_statics() -> Vec<u8> {
    with_kernel(TWO_STATICS)
}

fn a_kernels_statics_end_its_record() -> Outcome {
    let bytes = with_statics();
    let bundle = Bundle::parse(&bytes)?;
    assert_eq!(
        bundle.kernels[1].statics,
        [used("a::B", false), used("n", true)]
    );

    let with_later_field = with_kernel(&[TWO_STATICS, b"later"].concat());
    assert_eq!(Bundle::parse(&with_later_field)?, bundle);
    for length in 1..TWO_STATICS.len() {
        let cut = with_kernel(&TWO_STATICS[..length]);
        assert_refused(Bundle::parse(&cut), "overruns its record");
    }
    assert_refused(
        Bundle::parse(&with_kernel(&[0xff; 4])),
        "overruns its record",
    );
    Ok(())
}

fn a_static_that_either_image_writes_is_written() -> Outcome {
    let mut kernel = KernelEntry {
        statics: vec![used("b", false), used("c", true), used("d", false)],
        ..KernelEntry::default()
    };
    kernel.add_statics(vec![
        used("a", false),
        used("b", true),
        used("c", false),
        used("d", false),
    ]);
    let expected = [
        used("a", false),
        used("b", true),
        used("c", true),
        used("d", false),
    ];
    assert_eq!(kernel.statics, expected);
    Ok(())
}

fn random_bundles_survive_a_round_trip() -> Outcome {
    let rng = &mut Rng::with_seed(1);
    let noise: Vec<u8> = (0..100).map(|_| rng.u8(..)).collect();
    let targets: Vec<_> = Target::common_amd().chain([Target::Nvidia(90)]).collect();
    let text = |rng: &mut Rng| (0..rng.u8(..12)).map(|_| rng.char(..)).collect::<String>();
    for _ in 0..300 {
        let mut bundle = Bundle {
            crate_name: text(rng),
            abi_version: rng.u32(..),
            ..Bundle::default()
        };
        bundle.skipped = rng.bool().then(|| text(rng));
        for _ in 0..rng.u8(..12) {
            let (name, symbol, fingerprint) = (text(rng), text(rng), rng.u64(..));
            match rng.u8(..3) {
                0 => bundle.kernels.push(KernelEntry {
                    name,
                    symbol,
                    fingerprint,
                    argument_bytes: rng.u32(..),
                    workgroup_size: rng.bool().then(|| [rng.u32(1..), rng.u32(1..), 1]),
                    stack_bytes: rng.u32(..),
                    stack_reserve: rng.u32(..),
                    uses: rng.u32(..),
                    statics: Vec::from_iter((0..rng.u8(..4)).map(|_| used(&text(rng), rng.bool()))),
                }),
                1 => bundle.statics.push(StaticEntry {
                    name,
                    symbol,
                    size: rng.u64(..),
                    fingerprint,
                }),
                _ => bundle.images.push(Image {
                    target: targets[rng.usize(..targets.len())],
                    bytes: &noise[rng.usize(..=noise.len())..],
                }),
            }
        }
        let bytes = bundle.to_bytes()?;
        let read = Bundle::parse(&bytes)?;
        assert_eq!(read, bundle);
        for image in read.images {
            let offset = image
                .bytes
                .as_ptr()
                .addr()
                .wrapping_sub(bytes.as_ptr().addr());
            assert!(
                offset <= bytes.len() && offset % 8 == 0,
                "borrowed and aligned"
            );
        }
    }
    Ok(())
}

fn every_truncation_and_every_flipped_bit_is_refused() -> Outcome {
    let bytes = stored();
    for position in 0..bytes.len() {
        assert!(matches!(
            Bundle::parse(&bytes[..position]),
            Err(Error::Truncated { .. })
        ));
        for bit in 0..8 {
            let mut damaged = bytes.clone();
            damaged[position] ^= 1 << bit;
            assert!(
                Bundle::parse(&damaged).is_err(),
                "bit {bit} of byte {position}"
            );
        }
    }
    assert_refused(Bundle::parse(&[&bytes[..], &[0]].concat()), "should have");
    assert_refused(
        Bundle::parse(&with_record(5, b"\xff\0\0\0short")),
        "overruns its record",
    );
    Ok(())
}

fn additions_of_a_later_release_are_passed_over() -> Outcome {
    let bytes = stored();
    for (tag, payload) in [
        (99, &b"a new kind of record"[..]),
        (5, b"\x04\0\0\0docs, and a new field"),
        (4, b"\x08\0\0\0gfx13000\x04\0\0\0code"),
    ] {
        assert_eq!(
            Bundle::parse(&with_record(tag, payload))?,
            Bundle::parse(&bytes)?
        );
    }
    Ok(())
}

fn what_needs_a_later_release_says_so() -> Outcome {
    let mut bytes = stored();
    bytes[8] = 2;
    assert_refused(Bundle::parse(&bytes), "format version is 2");
    assert_refused(
        Bundle::parse(&with_record(1 << 31 | 6, b"")),
        "update rockernel",
    );
    Ok(())
}

fn what_could_not_be_read_back_is_not_written() -> Outcome {
    assert_refused(
        Bundle::skipped("demo", &"x".repeat(65_537)).to_bytes(),
        "over the limit of 65536",
    );
    let images = vec![Image {
        target: Target::Nvidia(1),
        bytes: b"",
    }];
    assert_refused(
        Bundle {
            images,
            ..Bundle::default()
        }
        .to_bytes(),
        "`sm_1`",
    );
    Ok(())
}
