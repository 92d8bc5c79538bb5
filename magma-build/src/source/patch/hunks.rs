//! Placing hunks in a file, as `patch` does. A hunk may have moved, but all of its context must match.

use std::cmp::Ordering;
use std::ops::Range;

use super::parse::{Fault, Hunk};

pub(super) fn apply(content: &[u8], hunks: &[Hunk]) -> Result<Vec<u8>, Fault> {
    let lines: Vec<_> = content.split_inclusive(|byte| *byte == b'\n').collect();
    let (mut result, mut done, mut shift) = (Vec::<&[u8]>::new(), 0_usize, 0);
    for (index, hunk) in hunks.iter().enumerate() {
        let fault = |what: &str| (hunk.line, format!("hunk #{} {what}", index + 1));
        let expected = hunk.position.saturating_add_signed(shift);
        // Neighbouring hunks may share lines of context.
        let start = find(&lines, hunk, expected, done.saturating_sub(hunk.context.0))
            .ok_or_else(|| fault("does not match the file"))?;
        let (before, after) = hunk.context;
        result.extend(&lines[done..start + before]);
        result.extend(hunk.new[before..hunk.new.len() - after].iter().map(|line| line.as_bytes()));
        done = start + hunk.old.len() - after;
        shift = start.wrapping_sub(hunk.position).cast_signed();
        let lines_follow = if done < lines.len() { result.len() } else { result.len().saturating_sub(1) };
        if result[..lines_follow].iter().rev().take(hunk.new.len() + 1).any(|line| !line.ends_with(b"\n")) {
            return Err(fault("would join two lines, since one of them has no line end"));
        }
    }
    result.extend(&lines[done..]);
    Ok(result.concat())
}

/// The most lines of context that `patch` ignores at each end of a hunk.
const FUZZ: usize = 2;

/// The place nearest to `expected`, from `earliest` on.
fn find(lines: &[&[u8]], hunk: &Hunk, expected: usize, earliest: usize) -> Option<usize> {
    let latest = lines.len().checked_sub(hunk.old.len())?;
    let matches = |part: Range<usize>, start: usize| {
        let is_same = |index: usize| hunk.old[index].as_bytes() == lines[start + index];
        (earliest..=latest).contains(&start) && part.into_iter().all(is_same)
    };
    let fits = |start: &usize| matches(0..hunk.old.len(), *start);
    // With nothing to match, only the line number tells where it goes.
    if hunk.old.is_empty() {
        return Some(expected).filter(fits);
    }
    let expected = expected.min(latest);
    let mut around =
        (0..=latest).flat_map(|distance| [Some(expected + distance), expected.checked_sub(distance)]).flatten();
    // Less context on one side means that the file ended there.
    let (before, after) = hunk.context;
    let anchor = match before.cmp(&after) {
        Ordering::Less if hunk.position == 0 => 0,
        Ordering::Greater => latest,
        _ => return around.find(fits),
    };
    // Elsewhere `patch` takes it only by ignoring the other side's extra lines, and git only if it has some of both.
    let (even, is_for_git) = (before.min(after), after > 0 && hunk.position > 0);
    let elsewhere = || match before.abs_diff(after) {
        ..=FUZZ => around.find(|start| matches(before - even..hunk.old.len() - (after - even), *start)).filter(fits),
        _ => around.find(fits).filter(|_| is_for_git),
    };
    Some(anchor).filter(fits).or_else(elsewhere)
}
