//! Seeded bodies of moves, stores and jumps, against a walk of every path through them.

use std::collections::HashSet;

use fastrand::Rng;
use ptx_reader::ParamType;

use crate::read;

const PARAMS: usize = 12;
const REGISTERS: usize = 3;

#[derive(Clone, Copy, Debug)]
enum Action {
    Load { register: usize, param: usize },
    Move { to: usize, from: usize },
    Store { register: usize },
    Jump { to: usize },
    Return,
}

/// An action, and whether a predicate may skip it.
type Line = (Action, bool);

fn random_body(random: &mut Rng) -> Vec<Line> {
    let length = random.usize(4..40);
    let line = |index: usize| {
        let (register, other) = (random.usize(..REGISTERS), random.usize(..REGISTERS));
        let action = match random.u8(..20) {
            0..6 => Action::Load {
                register,
                param: random.usize(..PARAMS),
            },
            6..8 => Action::Move {
                to: register,
                from: other,
            },
            8..11 => Action::Store { register },
            // As in real code, most jumps go a short way forward.
            11..17 => Action::Jump {
                to: (index + random.usize(1..6)).min(length),
            },
            17..19 => Action::Jump {
                to: random.usize(..length),
            },
            _ => Action::Return,
        };
        let odds = if matches!(action, Action::Jump { .. } | Action::Return) {
            0.8
        } else {
            0.1
        };
        (action, random.f32() < odds)
    };
    let mut body: Vec<_> = (0..length).map(line).collect();
    body.push((Action::Return, false));
    body
}

/// The parameters that some path stores through, unless there is a line on no path.
fn stored_on_some_path(body: &[Line]) -> Option<[bool; PARAMS]> {
    let (mut stored, mut seen) = ([false; PARAMS], HashSet::new());
    let mut waiting = vec![(0, [None; REGISTERS])];
    while let Some((index, mut registers)) = waiting.pop() {
        if !seen.insert((index, registers)) {
            continue;
        }
        let ((action, is_guarded), mut next) = (body[index], index + 1);
        if is_guarded {
            waiting.push((next, registers));
        }
        match action {
            Action::Load { register, param } => registers[register] = Some(param),
            Action::Move { to, from } => registers[to] = registers[from],
            Action::Store { register } => {
                if let Some(param) = registers[register] {
                    stored[param] = true;
                }
            }
            Action::Jump { to } => next = to,
            Action::Return => continue,
        }
        waiting.push((next, registers));
    }
    let reached: HashSet<_> = seen.iter().map(|(index, _)| index).collect();
    (reached.len() == body.len()).then_some(stored)
}

fn kernel(body: &[Line]) -> String {
    let params: Vec<_> = (0..PARAMS)
        .map(|n| format!(".param .u64 .ptr p{n}"))
        .collect();
    let mut text = format!(
        ".entry k({}) {{\n.reg .b64 %rd<{REGISTERS}>; .reg .pred %p;\n",
        params.join(", ")
    );
    text.extend((0..REGISTERS).map(|register| format!("mov.b64 %rd{register}, 0;\n")));
    for (index, &(action, is_guarded)) in body.iter().enumerate() {
        if body
            .iter()
            .any(|line| matches!(line.0, Action::Jump { to } if to == index))
        {
            text += &format!("$L{index}:\n");
        }
        text += if is_guarded { "@%p " } else { "" };
        text += &match action {
            Action::Load { register, param } => {
                format!("ld.param.u64 %rd{register}, [p{param}];\n")
            }
            Action::Move { to, from } => format!("mov.b64 %rd{to}, %rd{from};\n"),
            Action::Store { register } => format!("st.u8 [%rd{register}], 1;\n"),
            Action::Jump { to } => format!("bra $L{to};\n"),
            Action::Return => "ret;\n".to_owned(),
        };
    }
    text + "}"
}

#[test]
fn a_pointer_is_written_exactly_if_some_path_stores_through_it() {
    let mut random = Rng::with_seed(3);
    let bodies = std::iter::repeat_with(|| random_body(&mut random));
    let live = bodies.filter_map(|body| Some((kernel(&body), stored_on_some_path(&body)?)));
    for (text, expected) in live.take(2000) {
        let interface = read(&text);
        let written = interface.kernels[0]
            .params
            .iter()
            .map(|param| match param.ty {
                ParamType::Pointer(pointer) => pointer.written,
                _ => None,
            });
        assert_eq!(Vec::from_iter(written), expected.map(Some), "{text}");
    }
}
