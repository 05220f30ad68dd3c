//! Reads and replaces instructions in the PTX that LLVM prints, where each has a line to itself.

/// An instruction without a predicate, such as `add.s32 %r1, %r2, 1;`.
pub(super) struct Instruction<'a> {
    /// The name with all its suffixes.
    pub opcode: &'a str,
    /// The result comes first.
    pub operands: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    /// `None` for a line that holds anything but one such instruction and a comment.
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let (statement, rest) = line.trim_start().split_once(';')?;
        let rest = rest.trim();
        let is_alone = rest.is_empty() || rest.starts_with("//");
        if !is_alone || !statement.starts_with(|first: char| first.is_ascii_lowercase()) {
            return None;
        }
        let (opcode, operands) = statement.split_once(char::is_whitespace)?;
        Some(Self {
            opcode,
            operands: operands.split(',').map(str::trim).collect(),
        })
    }
}

/// Replaces each instruction for which `replacement` gives statements. They have a scope of their own, in which they
/// may declare registers.
pub(super) fn rewrite(
    text: &str,
    replacement: impl Fn(&Instruction<'_>) -> Option<Vec<String>>,
) -> String {
    let mut result = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match Instruction::parse(line).and_then(|instruction| replacement(&instruction)) {
            Some(statements) => result += &format!("\t{{\n\t{};\n\t}}\n", statements.join(";\n\t")),
            None => result += line,
        }
    }
    result
}
