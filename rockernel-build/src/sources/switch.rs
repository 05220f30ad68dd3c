//! Evaluates `cfg` predicates for the host and for the GPU.

use std::collections::BTreeSet;

use super::outline::{Element, Token, starts_with, text_at};

/// A `cfg` that holds for the host and not for the GPU.
pub(crate) struct Switch<'a> {
    /// The name of a feature, or `None` for `cfg(test)`.
    pub feature: Option<&'a str>,
    pub host_features: &'a BTreeSet<String>,
    pub gpu_features: &'a BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Host,
    Gpu,
}

impl Switch<'_> {
    pub(super) fn is_read_by_script(&self, text: &str) -> bool {
        self.feature.is_some_and(|name| {
            let variable = format!(
                "\"CARGO_FEATURE_{}\"",
                name.to_uppercase().replace('-', "_")
            );
            text.contains(&variable)
                || (text.contains("\"CARGO_CFG_FEATURE\"") && text.contains(&format!("\"{name}\"")))
        })
    }

    /// Whether a text has all the words of its predicate, which is far quicker to tell than to parse it.
    pub(super) fn may_be_tested_in(&self, text: &str) -> bool {
        self.words().iter().all(|word| text.contains(word))
    }

    /// The tokens by which a predicate tests it.
    pub(super) fn words(&self) -> Vec<String> {
        match self.feature {
            Some(name) => vec!["feature".to_owned(), "=".to_owned(), format!("\"{name}\"")],
            None => vec!["test".to_owned()],
        }
    }

    /// `None` if that depends on more than features and `test`.
    pub(super) fn is_compiled(&self, element: &Element<'_>, side: Side) -> Option<bool> {
        all(element.attributes.iter().map(|attribute| {
            if starts_with(attribute, &["cfg", "("]) {
                self.holds(&attribute[1].inner, side)
            } else if is_test_attribute(attribute) {
                Some(self.is_testing(side))
            } else {
                Some(true)
            }
        }))
    }

    pub(super) fn gpu_lacks(&self, element: &Element<'_>) -> bool {
        self.is_compiled(element, Side::Gpu) == Some(false)
    }

    /// Whether an inner attribute, such as `#![cfg(test)]`, keeps all these elements from the GPU.
    pub(super) fn gpu_lacks_scope(&self, elements: &[Element<'_>]) -> bool {
        let mut inner = elements.iter().take_while(|each| each.tokens.is_empty());
        inner.any(|attribute| self.gpu_lacks(attribute))
    }

    fn is_testing(&self, side: Side) -> bool {
        side == Side::Host && self.feature.is_none()
    }

    fn holds(&self, predicate: &[Token], side: Side) -> Option<bool> {
        let operands = predicate.get(1).map_or(&[][..], |group| &group.inner);
        let operands = operands.split(|token| token.text == ",");
        let operands = operands.filter(|operand| !operand.is_empty());
        let mut values = operands.map(|operand| self.holds(operand, side));
        match text_at(predicate, 0) {
            "all" => all(values),
            "any" => Some(!all(values.map(|value| Some(!value?)))?),
            "not" => Some(!values.next()??),
            "test" => Some(self.is_testing(side)),
            "doc" | "docsrs" => Some(false),
            "feature" => {
                let features = match side {
                    Side::Host => self.host_features,
                    Side::Gpu => self.gpu_features,
                };
                Some(features.contains(text_at(predicate, 2).trim_matches('"')))
            }
            _ => None,
        }
    }
}

/// Whether all hold, where `None` is a value that is not known.
fn all(values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let values = Vec::from_iter(values);
    if values.contains(&Some(false)) {
        return Some(false);
    }
    (!values.contains(&None)).then_some(true)
}

/// Whether it is `#[test]`, `#[bench]` or a crate's own form of one, such as `#[tokio::test(..)]`.
fn is_test_attribute(attribute: &[Token]) -> bool {
    let path = attribute.iter().take_while(|token| token.text != "(");
    path.last()
        .is_some_and(|name| name.text == "test" || name.text == "bench")
}
