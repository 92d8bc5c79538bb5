//! The sizes at which the testers run on the emulator, where MAGMA's `small` class would take many hours.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::Deserialize;

use super::commands::Command;
use crate::support::shell::words;
use crate::support::text::pattern;

#[derive(Deserialize)]
struct Table {
    group: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    testers: String,
    sizes: Vec<String>,
}

static GROUPS: LazyLock<Vec<(Regex, Vec<String>)>> = LazyLock::new(|| {
    let table: Table = toml::from_str(include_str!("../../../data/tester-sizes.toml")).expect("the table is valid");
    table.group.into_iter().map(|group| (pattern(&format!("(?-u){}", group.testers)), group.sizes)).collect()
});

#[derive(PartialEq)]
enum Shape {
    Square,
    Tall,
    Wide,
    /// With a K of its own.
    Three,
}

fn shape(size: &str) -> Shape {
    match size.split(',').map(|number| number.parse::<u32>().unwrap_or_default()).collect::<Vec<_>>()[..] {
        [_, _, _] => Shape::Three,
        [rows, columns] if rows > columns => Shape::Tall,
        [_, _] => Shape::Wide,
        _ => Shape::Square,
    }
}

/// Gives a command of the `small` class the table's sizes, in those shapes that MAGMA runs it with.
pub(super) fn for_emulator(command: &mut Command) {
    let Some(first) = command.arguments.iter().position(|word| word == "-n") else { return };
    // Every class has a range. A command without one has sizes of its own, which its expected output depends on.
    if !command.arguments[first..].iter().any(|word| word.contains(':')) {
        return;
    }
    let shapes: Vec<_> = command.arguments.drain(first..).skip(1).step_by(2).map(|size| shape(&size)).collect();
    let group = GROUPS.iter().find(|(testers, _)| testers.is_match(command.tester.as_bytes()));
    let sizes =
        group.expect("the last group matches every tester").1.iter().filter(|size| shapes.contains(&shape(size)));
    command.arguments.extend(words![..sizes.flat_map(|size| ["-n", size])]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_keeps_its_shapes_and_sizes_of_its_own() {
        let resized = |arguments: &str| {
            let (tester, arguments) = ("testing_new".into(), words![..arguments.split(' ')]);
            let mut command = Command { tester, arguments };
            for_emulator(&mut command);
            command.arguments
        };
        let sizes = resized("-c -n 1:20:1 -n 258 -n 200,20");
        assert_eq!(sizes[..2], ["-c", "-n"]);
        let has = |wanted| sizes[2..].iter().step_by(2).any(|size| shape(size) == wanted);
        assert!(has(Shape::Square) && has(Shape::Tall) && !has(Shape::Wide) && !has(Shape::Three));
        assert!(!sizes.contains(&"1:20:1".to_owned()));
        assert_eq!(resized("-c -n 10 -n 5,100"), ["-c", "-n", "10", "-n", "5,100"]);
    }
}
