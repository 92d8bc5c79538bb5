//! The lists in which compilers and linkers say what they read.

/// The prerequisites of Make rules, as `-MD` writes them.
pub(super) fn of_compiler(rules: &str) -> Vec<String> {
    let mut files = Vec::new();
    for rule in rules.replace("\\\n", " ").lines() {
        let mut characters = rule.split_once(": ").unwrap_or_default().1.chars().peekable();
        let mut file = String::new();
        while let Some(character) = characters.next() {
            match (character, characters.peek()) {
                ('\\', Some(' ' | '\t' | '#')) | ('$', Some('$')) => file.extend(characters.next()),
                (' ', _) => files.push(std::mem::take(&mut file)),
                _ => file.push(character),
            }
        }
        files.push(file);
    }
    files.retain(|file| !file.is_empty());
    files
}

/// What `--dependency-file` writes, or `--trace`. GNU ld escapes nothing, and lld only spaces.
pub(super) fn of_linker(list: &str) -> Vec<String> {
    let lines = list.lines().map(|line| line.trim_end_matches('\\').trim()).filter(|line| !line.ends_with(':'));
    // `--trace` has `archive(member)`, and in old releases `-lm (path)` and `(archive)member`.
    let file = |line: &str| match line.split_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?)))
    {
        Some((before, (path, _))) if before.is_empty() || before.starts_with("-l") => path.to_owned(),
        Some((archive, (_, ""))) if archive.ends_with(".a") => archive.to_owned(),
        _ => line.replace("\\ ", " "),
    };
    lines.filter(|line| line.contains('/') && !line.contains(": mode ")).map(file).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_escapes_are_undone() {
        let rules = "a.o: a.cpp /my\\ h/\\#$$.h \\\n b.h\nb.ii: c.h\n";
        assert_eq!(of_compiler(rules), ["a.cpp", "/my h/#$.h", "b.h", "c.h"]);
        assert_eq!(of_linker("lib/a.so: \\\n  /my (x)/v.map \\\n  /b.so\n\n/b.so:\n"), ["/my (x)/v.map", "/b.so"]);
        let trace = "/usr/bin/ld: mode elf_x86_64\n-lm (/l/libm.so)\n(/l/a.a)x.o\n/l/b.a(y.o)\n";
        assert_eq!(of_linker(trace), ["/l/libm.so", "/l/a.a", "/l/b.a"]);
    }
}
