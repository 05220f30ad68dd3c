//! Writes JSON.
//!
//! Not with `serde_json`: its `PartialEq` impls for numbers would reach every program that uses
//! rockernel, where `assert_eq!(buffer.to_vec()?, [])` would no longer compile.

pub(super) trait Json {
    fn json(&self) -> String;
}

/// An object with these fields of a struct.
macro_rules! object {
    ($value:ident: $($field:ident)*) => {{
        let fields = [$(format!("\"{}\":{}", stringify!($field), $value.$field.json())),*];
        format!("{{{}}}", fields.join(","))
    }};
}
pub(super) use object;

impl Json for u32 {
    fn json(&self) -> String {
        self.to_string()
    }
}

impl Json for u64 {
    fn json(&self) -> String {
        self.to_string()
    }
}

impl Json for str {
    fn json(&self) -> String {
        let escaped = self.chars().map(|letter| match letter {
            '"' | '\\' | ..' ' => format!("\\u{:04x}", u32::from(letter)),
            _ => letter.into(),
        });
        format!("\"{}\"", escaped.collect::<String>())
    }
}

impl Json for Option<String> {
    fn json(&self) -> String {
        self.as_deref().map_or("null".into(), str::json)
    }
}

impl<T: Json> Json for [T] {
    fn json(&self) -> String {
        let items: Vec<_> = self.iter().map(T::json).collect();
        format!("[{}]", items.join(","))
    }
}
