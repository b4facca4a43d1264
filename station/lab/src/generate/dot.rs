//! Drawings, for Graphviz.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    path::{Path, Transition},
    state::State,
};

/// From, to, and what it says.
type Arrow = (String, String, String);

/// The inputs are tooltips, since Graphviz takes minutes to place so many labels.
pub(super) fn states<'a>(transitions: impl Iterator<Item = &'a Transition>) -> String {
    graph("tooltip", merged(transitions, State::to_string))
}

pub(super) fn modes<'a>(transitions: impl Iterator<Item = &'a Transition>) -> String {
    graph("label", merged(transitions, |state| state.mode().into()))
}

/// One arrow for each pair of different nodes, with all of its inputs.
fn merged<'a>(
    transitions: impl Iterator<Item = &'a Transition>,
    node: fn(&State) -> String,
) -> impl Iterator<Item = Arrow> {
    let mut arrows = BTreeMap::<_, BTreeSet<&str>>::new();
    for Transition { from, input, to, .. } in transitions {
        arrows.entry((node(from), node(to))).or_default().insert(input);
    }
    let arrows = arrows.into_iter().filter(|((from, to), _)| from != to);
    arrows.map(|((from, to), inputs)| (from, to, Vec::from_iter(inputs).join("\n")))
}

/// The states that a test passes through, with its inputs numbered.
pub(super) fn test(path: &Path) -> String {
    graph(
        "label",
        (1..).zip(path.transitions()).map(|(number, Transition { from, input, verdict, to })| {
            let verdict = verdict.as_ref().map_or(String::new(), |verdict| format!("\n{verdict}"));
            (from.to_string(), to.to_string(), format!("{number}. {input}{verdict}"))
        }),
    )
}

fn graph(shown_as: &str, arrows: impl Iterator<Item = Arrow>) -> String {
    let line = |(from, to, text)| format!("  {from:?} -> {to:?} [{shown_as}={text:?}];\n");
    let lines = String::from_iter(arrows.map(line));
    format!("digraph {{\n  node [shape=box, style=rounded];\n  edge [fontsize=10];\n{lines}}}\n")
}
