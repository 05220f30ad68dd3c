//! Works out at build time what a `fmt::Arguments` will print, but for the values of its scalars.
//!
//! It knows scalars and arrays of them, constant strings, nested messages, references to all these, and the types
//! that have a [saved text](super::debug_text). A message with anything else in it cannot be read.

use rockernel_device::services::core_layout::{
    self, ARGUMENT_BYTES, ARGUMENT_METHOD, FIRST_METHOD,
};
use rockernel_device::services::text::{self as wire_text, Options, Scalar, Style};

use super::debug_text;
use super::paths::FmtMethod;
use super::template::{self, Piece, Placeholder};
use crate::analysis::store_forwarding::{KnownMemory, Place, WORD_BYTES, constant_bits};
use crate::llvm::{Builder, Linkage, Module, Opcode, Predicate, Value, address_space};

/// The most scalars in one message.
const MAX_VALUES: usize = 64;
/// How deep references and messages may nest.
const MAX_DEPTH: u32 = 16;
/// Through how many selects and phis the values of a tag are looked for.
const MAX_TAG_DEPTH: u32 = 3;

/// Text with holes, and an `i64` for each hole.
pub(crate) struct Message<'ctx> {
    /// The texts that it may have. There are several only if it shows an enum whose variant is not constant.
    pub variants: Vec<Variant>,
    /// The `i64` that chooses among several variants.
    tag: Option<Value<'ctx>>,
    pub values: Vec<Value<'ctx>>,
}

/// The whole text of a message, for one value of its tag.
pub(crate) struct Variant {
    tag: u64,
    pub text: Vec<u8>,
}

/// A message's text in global memory.
pub(crate) struct Text<'ctx> {
    pub address: Value<'ctx>,
    pub len: Value<'ctx>,
}

impl<'ctx> Message<'ctx> {
    /// Reads the message whose two words a marker is called with. `builder` writes the loads of its scalars.
    pub(crate) fn read(
        memory: &KnownMemory<'_, 'ctx>,
        builder: &Builder<'ctx>,
        template: Value<'ctx>,
        arguments: Value<'ctx>,
    ) -> Option<Self> {
        if !core_layout::is_as_expected() {
            return None;
        }
        let empty = Variant {
            tag: 0,
            text: Vec::new(),
        };
        let mut reader = Reader {
            memory,
            builder,
            message: Self {
                variants: vec![empty],
                tag: None,
                values: Vec::new(),
            },
            depth: 0,
        };
        reader.message(
            Place::of(memory.module, template),
            constant_bits(arguments),
            Some(Place::of(memory.module, arguments)),
        )?;
        Some(reader.message)
    }

    /// Of one value for each variant, the one for the variant that the message has at run time.
    pub(crate) fn select(&self, builder: &Builder<'ctx>, values: &[Value<'ctx>]) -> Value<'ctx> {
        let mut selected = values[0];
        if let Some(tag) = self.tag {
            for (variant, &value) in self.variants.iter().zip(values).skip(1) {
                let matches = builder.compare(Predicate::Eq, tag, tag.with_value(variant.tag));
                selected = builder.select(matches, value, selected);
            }
        }
        selected
    }

    /// Puts the text of each variant in the module, and selects the right one.
    pub(crate) fn add_text(&self, module: &Module<'ctx>, builder: &Builder<'ctx>) -> Text<'ctx> {
        let mut addresses = Vec::new();
        let mut lens = Vec::new();
        for Variant { text, .. } in &self.variants {
            let constant = add_constant(module, "message", module.context.bytes_constant(text));
            addresses.push(builder.generic(constant));
            lens.push(builder.constant(8, text.len() as u64));
        }
        Text {
            address: self.select(builder, &addresses),
            len: self.select(builder, &lens),
        }
    }
}

/// Adds a constant in global memory.
pub(crate) fn add_constant<'ctx>(
    module: &Module<'ctx>,
    name: &str,
    contents: Value<'ctx>,
) -> Value<'ctx> {
    let global = module.add_variable(name, contents, address_space::GLOBAL);
    global.make_anonymous_constant();
    global.set_linkage(Linkage::Internal);
    global
}

/// Appends to a message what each part will print. A method gives `None` if it cannot tell.
struct Reader<'a, 'ctx> {
    memory: &'a KnownMemory<'a, 'ctx>,
    builder: &'a Builder<'ctx>,
    message: Message<'ctx>,
    depth: u32,
}

/// How a value is to be shown.
#[derive(Clone, Copy)]
struct Format {
    style: Style,
    placeholder: Placeholder,
}

impl<'ctx> Reader<'_, 'ctx> {
    /// Reads a `fmt::Arguments`, whose second word is given both as an integer and as a pointer, as far as it is known.
    ///
    /// That word is either odd, and twice the length of a plain string plus one, or the address of the arguments.
    fn message(
        &mut self,
        template: Place<'ctx>,
        bits: Option<u64>,
        arguments: Option<Place<'ctx>>,
    ) -> Option<()> {
        if let Some(bits) = bits.filter(|bits| bits & 1 == 1) {
            self.push(&template.constant_bytes(bits >> 1)?);
            return Some(());
        }
        let arguments = arguments.filter(|at| at.base.is_stack_slot() || at.base.is_variable())?;
        for piece in template::parse(&template.constant_tail()?)? {
            match piece {
                Piece::Text(text) => self.push(text),
                Piece::Placeholder(placeholder) => {
                    let argument = arguments.plus(placeholder.argument * ARGUMENT_BYTES);
                    self.call(argument.plus(ARGUMENT_METHOD), argument, placeholder)?;
                }
            }
        }
        Some(())
    }

    /// Follows a call of the method whose address is at `method`, on the value whose address is at `value`.
    fn call(
        &mut self,
        method: Place<'ctx>,
        value: Place<'ctx>,
        placeholder: Placeholder,
    ) -> Option<()> {
        let FmtMethod { ty, style } = FmtMethod::of(self.memory.pointer(method)?.base)?;
        self.value(&ty, self.follow(value), Format { style, placeholder })
    }

    /// Reads the value of type `ty` at a place.
    fn value(&mut self, ty: &str, at: Place<'ctx>, format: Format) -> Option<()> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        if let Some(scalar) = Scalar::named(ty) {
            self.scalar(scalar, at, format)?;
        } else if let Some(target) = ty.strip_prefix("&mut ").or(ty.strip_prefix('&')) {
            self.reference(target, at, format)?;
        } else if ty == "core::fmt::Arguments" {
            let second = at.plus(WORD_BYTES);
            let template = self.memory.pointer(at)?;
            self.message(
                template,
                self.memory.integer(second),
                self.memory.pointer(second),
            )?;
        } else if ty.starts_with('[') {
            self.array(ty, at, format)?;
        } else {
            self.saved_text(ty, at, format)?;
        }
        self.depth -= 1;
        Some(())
    }

    fn reference(&mut self, target: &str, at: Place<'ctx>, format: Format) -> Option<()> {
        match target {
            "str" => self.string(at, format),
            "dyn core::fmt::Debug" | "dyn core::fmt::Display" => {
                let vtable = self.memory.pointer(at.plus(WORD_BYTES))?;
                self.call(vtable.plus(FIRST_METHOD), at, format.placeholder)
            }
            // Any other type without a size is refused further on.
            _ => self.value(target, self.follow(at), format),
        }
    }

    fn string(&mut self, at: Place<'ctx>, format: Format) -> Option<()> {
        let text = self.memory.string(at)?;
        let options = format.placeholder.options;
        match format.style {
            Style::Display if options.width.is_none() && options.precision.is_none() => {
                self.push(&text);
            }
            // Which other characters are escaped depends on the release of Rust.
            Style::Debug if text.is_ascii() => {
                self.push(format!("{:?}", str::from_utf8(&text).ok()?).as_bytes());
            }
            _ => return None,
        }
        Some(())
    }

    fn array(&mut self, ty: &str, at: Place<'ctx>, format: Format) -> Option<()> {
        if format.style != Style::Debug || format.placeholder.options.alternate {
            return None;
        }
        let (element, len) = ty.strip_prefix('[')?.strip_suffix(']')?.split_once("; ")?;
        let scalar = Scalar::named(element)?;
        self.push(b"[");
        for index in 0..len.parse().ok()? {
            if index > 0 {
                self.push(b", ");
            }
            self.scalar(scalar, at.plus(index * u64::from(scalar.bytes())), format)?;
        }
        self.push(b"]");
        Some(())
    }

    fn saved_text(&mut self, ty: &str, at: Place<'ctx>, format: Format) -> Option<()> {
        if format.style != Style::Debug || format.placeholder.options != Options::NONE {
            return None;
        }
        let texts = debug_text::saved(self.memory.module, ty)?;
        let stored = self.memory.byte(at);
        let mut tags = Vec::from_iter(0..texts.len() as u64);
        if tags.len() > 1 {
            tags.retain(|&tag| stored.is_none_or(|stored| may_be(stored, tag, MAX_TAG_DEPTH)));
        }
        if let [only] = tags[..] {
            self.push(&texts[only as usize]);
            return Some(());
        }

        // A second tag would multiply the variants.
        if tags.is_empty() || self.message.tag.is_some() {
            return None;
        }
        self.message.tag = Some(self.builder.load_bits(self.address(at), 1));
        let start = self.message.variants.pop()?.text;
        for tag in tags {
            let text = [&start[..], &texts[tag as usize]].concat();
            self.message.variants.push(Variant { tag, text });
        }
        Some(())
    }

    /// Adds a hole, and the load of its value.
    fn scalar(&mut self, scalar: Scalar, at: Place<'ctx>, format: Format) -> Option<()> {
        if scalar.bytes() > 8 || self.message.values.len() == MAX_VALUES {
            return None;
        }
        let style = match format.style {
            Style::Debug if scalar.is_integer() => format.placeholder.integer_debug,
            style => style,
        };
        let spec = format.placeholder.options.pack(scalar.with(style));
        wire_text::encode(&spec, |byte| self.push(&[byte]));
        let bits = self.builder.load_bits(self.address(at), scalar.bytes());
        self.message.values.push(bits);
        Some(())
    }

    fn push(&mut self, text: &[u8]) {
        for variant in &mut self.message.variants {
            variant.text.extend_from_slice(text);
        }
    }

    /// Where the pointer at a place points. If that is not known, the pointer is loaded at run time.
    fn follow(&self, at: Place<'ctx>) -> Place<'ctx> {
        let known = self.memory.pointer(at);
        known.unwrap_or_else(|| Place::start_of(self.builder.load_pointer(self.address(at))))
    }

    fn address(&self, place: Place<'ctx>) -> Value<'ctx> {
        let base = self.builder.generic(place.base);
        self.builder.offset(base, place.offset)
    }
}

/// Whether a value may be this number, as far as `depth` selects and phis of constants show.
fn may_be(value: Value<'_>, number: u64, depth: u32) -> bool {
    if let Some(constant) = value.integer() {
        return constant == number;
    }
    let sources = match value.opcode() {
        Some(Opcode::Select) if depth > 0 => vec![value.operand(1), value.operand(2)],
        Some(Opcode::Phi) if depth > 0 => value.operands(),
        _ => return true,
    };
    sources
        .into_iter()
        .any(|source| may_be(source, number, depth - 1))
}
