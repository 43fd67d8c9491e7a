//! Suggestions for a misspelt name.

/// Longer names are compared by their beginning, which keeps the cost linear.
const COMPARED_BYTES: usize = 128;

/// The name that is fewest edits away from `wanted`, unless even that one is mostly different.
pub fn nearest<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = comparable(wanted);
    let scored = names.into_iter().filter_map(|name| {
        let candidate = comparable(name);
        let edits = edit_distance(&wanted, &candidate);
        let related = 2 * edits <= wanted.len().max(candidate.len());
        (related || candidate.starts_with(&wanted)).then_some((edits, name))
    });
    scored.min_by_key(|&(edits, _)| edits).map(|(_, name)| name)
}

fn comparable(name: &str) -> Vec<u8> {
    name.as_bytes()[..name.len().min(COMPARED_BYTES)].to_ascii_lowercase()
}

fn edit_distance(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for &old in from {
        let mut diagonal = row[0];
        row[0] += 1;
        for (column, &new) in to.iter().enumerate() {
            let replaced = diagonal + usize::from(old != new);
            diagonal = row[column + 1];
            row[column + 1] = replaced.min(diagonal + 1).min(row[column] + 1);
        }
    }
    row[to.len()]
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn suggests_only_a_related_name() {
        let names = ["saxpy", "affine_f32", "affine_f64", "scale_f32_4"];
        assert_eq!(nearest("sapxy", names), Some("saxpy"));
        assert_eq!(nearest("Affine_f65", names), Some("affine_f64"));
        assert_eq!(nearest("scale", names), Some("scale_f32_4"));
        assert_eq!(nearest("transpose", names), None);
    }
}
