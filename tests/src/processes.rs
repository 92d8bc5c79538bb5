//! The processes that a child has started, as the kernel lists them.

pub struct Process {
    pub id: u32,
    pub parent: u32,
    pub name: String,
}

/// Nothing for one that has ended.
pub fn find(id: u32) -> Option<Process> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let (name, rest) = stat.split_once(" (")?.1.rsplit_once(") ")?;
    let (state, rest) = rest.split_once(' ')?;
    let parent = rest.split(' ').next()?.parse().ok()?;
    (state != "Z").then(|| Process { id, parent, name: name.to_owned() })
}

pub fn all() -> Vec<Process> {
    let ids =
        std::fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter_map(find).collect()
}

/// `root` and its descendants.
pub fn below(root: u32) -> Vec<Process> {
    let (mut family, mut others): (Vec<_>, Vec<_>) = all().into_iter().partition(|process| process.id == root);
    while let Some(position) = others.iter().position(|other| family.iter().any(|member| member.id == other.parent)) {
        family.push(others.swap_remove(position));
    }
    family
}
