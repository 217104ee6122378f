//! Counts the members of a C++ struct.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Write};

use super::Members;

impl Members {
    /// A structured binding must name every member. It cannot name an anonymous union, and an
    /// initialiser list cannot measure a member or pass a constructor, so either will do where it
    /// can.
    pub(super) fn decompose(
        &self,
        out: &mut impl Write,
        alias: &str,
        message: &str,
    ) -> fmt::Result {
        let mut is_counted = String::from("false");
        if self
            .expected
            .iter()
            .all(|member| member.name.is_some() || member.size.is_none())
        {
            let values: Vec<_> = (0..self.expected.len())
                .map(|index| self.stand_in(alias, index))
                .collect();
            writeln!(out, "DEVCOPY_COUNTS({alias}, {})", values.join(", "))?;
            is_counted = format!("DEVCOPY_IS_COUNTED({alias})");
        }
        let names: Vec<_> = (0..self.expected.len())
            .map(|index| format!("_M{index}"))
            .collect();
        // Before C++17 only the initialiser list is left.
        writeln!(out, "#ifndef __cpp_structured_bindings")?;
        writeln!(
            out,
            "template <class _T> struct {alias}_members : devcopy_number<({is_counted})> {{}};"
        )?;
        writeln!(
            out,
            "DEVCOPY_CLAIM({alias}_members<{alias}>::_Value, {message:?});\n#else"
        )?;
        writeln!(
            out,
            "template <class _T> auto {alias}_members(_T &_Value) {{"
        )?;
        writeln!(out, "    if constexpr (!({is_counted})) {{")?;
        writeln!(
            out,
            "        auto &[{}] = _Value; /* {message} */",
            names.join(", ")
        )?;
        for (name, size) in names
            .iter()
            .zip(&self.expected)
            .filter_map(|(name, member)| Some((name, member.size?)))
        {
            writeln!(
                out,
                "        DEVCOPY_CLAIM(sizeof({name}) == {size}, {message:?});"
            )?;
        }
        // Deducing the result instantiates the function, and emits no code.
        writeln!(
            out,
            "    }}\n}}\ntypedef decltype({alias}_members(*({alias} *)8)) {alias}_counted;\n#endif"
        )
    }

    /// What initialises member `index`, and no anonymous union that reaches from there into
    /// padding.
    fn stand_in(&self, alias: &str, index: usize) -> String {
        let member = &self.expected[index];
        let (Some(name), Some(elements)) = (&member.name, &member.elements) else {
            return "{}".into();
        };
        let room = self
            .next_padding(index)
            .map_or(self.size.unwrap_or(0), |(_, end)| end);
        let value = format!(
            "DEVCOPY_FOR({alias}, {name}{}, {})",
            elements.path,
            room.saturating_sub(member.offset)
        );
        elements
            .each(&value)
            .unwrap_or_else(|| format!("{{{value}}}"))
    }
}
