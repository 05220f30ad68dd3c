//! Works out at build time what a `fmt::Arguments` will print, but for the values of its scalars.

use rockernel_device::talk::text::{self as wire_text, Options, Scalar, Style};

use super::formatter;
use super::template::{self, Piece, Placeholder};
use crate::analysis::store_forwarding::{self as known, Known, Place};
use crate::llvm::{Builder, Opcode, Value};

/// The size of a `core::fmt::rt::Argument`: the address of a value, then that of its `fmt` method.
const ARGUMENT_BYTES: u64 = 16;
/// Where the first method is in a vtable.
const FIRST_METHOD: u64 = 24;
/// The most scalars in one message.
const MAX_VALUES: usize = 64;
/// How deep references and messages may nest.
const MAX_DEPTH: u32 = 16;

/// What `Debug` shows for the types without contents that kernels commonly unwrap.
const EMPTY: [(&str, &str); 4] = [
    ("()", "()"),
    ("core::alloc::layout::LayoutError", "LayoutError"),
    ("core::array::TryFromSliceError", "TryFromSliceError(())"),
    ("core::num::error::TryFromIntError", "TryFromIntError(())"),
];

/// Text with holes, and an `i64` for each hole.
#[derive(Default)]
pub(crate) struct Message<'ctx> {
    pub text: Vec<u8>,
    pub values: Vec<Value<'ctx>>,
}

/// Reads the message whose two words a marker is called with. `builder` writes the loads of its scalars.
pub(crate) fn read<'ctx>(
    known: &Known<'_, 'ctx>,
    builder: &Builder<'ctx>,
    template: Value<'ctx>,
    arguments: Value<'ctx>,
) -> Option<Message<'ctx>> {
    let mut reader = Reader {
        known,
        builder,
        message: Message::default(),
        depth: 0,
    };
    reader.message(
        known.place(template),
        known::bits(arguments),
        Some(known.place(arguments)),
    )?;
    Some(reader.message)
}

struct Reader<'a, 'ctx> {
    known: &'a Known<'a, 'ctx>,
    builder: &'a Builder<'ctx>,
    message: Message<'ctx>,
    depth: u32,
}

impl<'ctx> Reader<'_, 'ctx> {
    /// The second word is either odd, and twice the length of a plain string plus one, or the arguments.
    fn message(
        &mut self,
        template: Place<'ctx>,
        bits: Option<u64>,
        arguments: Option<Place<'ctx>>,
    ) -> Option<()> {
        if let Some(bits) = bits.filter(|bits| bits & 1 == 1) {
            return self.text(&known::text(template, bits >> 1)?);
        }
        let arguments = arguments.filter(|place| {
            place.base.operator() == Some(Opcode::Alloca) || place.base.is_variable()
        })?;
        for piece in template::parse(&known::rest(template)?)? {
            match piece {
                Piece::Text(text) => self.text(text)?,
                Piece::Placeholder(placeholder) => {
                    let argument = arguments.plus(placeholder.argument * ARGUMENT_BYTES);
                    self.call(argument.plus(8), argument, placeholder)?;
                }
            }
        }
        Some(())
    }

    fn text(&mut self, text: &[u8]) -> Option<()> {
        self.message.text.extend(text);
        Some(())
    }

    /// Follows a call of the method whose address is at `method`, on the value whose address is at `value`.
    fn call(
        &mut self,
        method: Place<'ctx>,
        value: Place<'ctx>,
        placeholder: Placeholder,
    ) -> Option<()> {
        let (ty, style) = formatter(self.known.pointer(method)?.base)?;
        self.value(&ty, self.follow(value), style, placeholder)
    }

    fn address(&self, place: Place<'ctx>) -> Value<'ctx> {
        self.builder
            .offset(self.builder.generic(place.base), place.offset)
    }

    /// Where the pointer at a place points.
    fn follow(&self, at: Place<'ctx>) -> Place<'ctx> {
        self.known.pointer(at).unwrap_or_else(|| Place {
            base: self.builder.load_pointer(self.address(at)),
            offset: 0,
        })
    }

    fn value(
        &mut self,
        ty: &str,
        at: Place<'ctx>,
        style: Style,
        placeholder: Placeholder,
    ) -> Option<()> {
        self.depth += 1;
        let done = (self.depth <= MAX_DEPTH).then(|| self.by_type(ty, at, style, placeholder))?;
        self.depth -= 1;
        done
    }

    fn by_type(
        &mut self,
        ty: &str,
        at: Place<'ctx>,
        style: Style,
        placeholder: Placeholder,
    ) -> Option<()> {
        let options = placeholder.options;
        let unpadded = options.width.is_none() && options.precision.is_none();
        if let Some(scalar) = Scalar::named(ty) {
            return self.scalar(scalar, at, style, placeholder);
        }
        match (
            ty.strip_prefix("&mut ").or_else(|| ty.strip_prefix('&')),
            style,
        ) {
            (Some("str"), Style::Display) if unpadded => self.text(&self.known.string(at)?),
            (Some("str"), Style::Debug) => {
                self.text(format!("{:?}", str::from_utf8(&self.known.string(at)?).ok()?).as_bytes())
            }
            (Some("dyn core::fmt::Debug" | "dyn core::fmt::Display"), _) => self.call(
                self.known.pointer(at.plus(8))?.plus(FIRST_METHOD),
                at,
                placeholder,
            ),
            // Whatever else has no size is none of the types here.
            (Some(target), _) => self.value(target, self.follow(at), style, placeholder),
            (None, _) if ty == "core::fmt::Arguments" => self.message(
                self.known.pointer(at)?,
                self.known.integer(at.plus(8)),
                self.known.pointer(at.plus(8)),
            ),
            (None, Style::Debug) if !options.alternate => {
                match EMPTY.iter().find(|(empty, _)| *empty == ty) {
                    Some((_, text)) if options == Options::NONE => self.text(text.as_bytes()),
                    _ => self.array(ty, at, placeholder),
                }
            }
            _ => None,
        }
    }

    fn array(&mut self, ty: &str, at: Place<'ctx>, placeholder: Placeholder) -> Option<()> {
        let (element, len) = ty.strip_prefix('[')?.strip_suffix(']')?.split_once("; ")?;
        let scalar = Scalar::named(element)?;
        self.text(b"[")?;
        for index in 0..len.parse().ok()? {
            self.text(if index == 0 { b"" } else { b", " })?;
            self.scalar(
                scalar,
                at.plus(index * u64::from(scalar.bytes())),
                Style::Debug,
                placeholder,
            )?;
        }
        self.text(b"]")
    }

    fn scalar(
        &mut self,
        scalar: Scalar,
        at: Place<'ctx>,
        style: Style,
        placeholder: Placeholder,
    ) -> Option<()> {
        if scalar.bytes() > 8 || self.message.values.len() == MAX_VALUES {
            return None;
        }
        let style = if scalar.is_integer() && style == Style::Debug {
            placeholder.integer_debug
        } else {
            style
        };
        wire_text::encode(&placeholder.options.pack(scalar.with(style)), |byte| {
            self.message.text.push(byte)
        });
        self.message
            .values
            .push(self.builder.load_bits(self.address(at), scalar.bytes()));
        Some(())
    }
}
