//! A kernel's text and instructions, and edits to them.

use std::ops::Range;

use ptx_reader::ir::{Body, Instruction, Operand, Parser, Statement, SymbolId};

use crate::Result;

/// New text for some bytes. An empty range inserts it.
pub type Edit = (Range<usize>, String);

pub struct Program<'a> {
    text: &'a str,
    body: Body<'a>,
}

impl<'a> Program<'a> {
    pub fn parse(text: &'a str, kernel: &str) -> Result<Self> {
        let module = ptx_reader::syntax::parse(text.as_bytes())?;
        let routine = module.routines.iter().find(|it| it.name == kernel);
        let body = Parser::new(&module).body(routine.ok_or("no such kernel")?)?;
        Ok(Self { text, body })
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        instructions(&self.body.statements)
    }

    pub fn text(&self, instruction: &Instruction) -> &str {
        &self.text[instruction.span.clone()]
    }

    pub fn operand(&self, operand: &Operand) -> &str {
        &self.text[operand.span.clone()]
    }

    /// `@p`, `@!p` or nothing.
    pub fn guard(&self, instruction: &Instruction) -> String {
        instruction.guard.map_or_else(String::new, |guard| {
            let sign = if guard.negated { "!" } else { "" };
            format!("@{sign}{}", self.body.symbols[guard.predicate].name)
        })
    }

    /// The instructions that write a register.
    pub fn definitions(&self, register: SymbolId) -> impl Iterator<Item = &Instruction> {
        self.instructions()
            .filter(move |it| it.destination().is_some_and(|to| mentions(to, register)))
    }

    /// The instructions from the target of a backward branch up to that branch.
    pub fn closed_loop(&self, branch: &Instruction) -> Option<Vec<&Instruction>> {
        let after = instructions(&self.body.statements[self.target(branch)?..]);
        let body: Vec<_> = after
            .take_while(|it| it.span.start <= branch.span.start)
            .collect();
        (!body.is_empty()).then_some(body)
    }

    /// The instructions between a forward branch and its target.
    pub fn skipped(&self, branch: &Instruction) -> Option<Vec<&Instruction>> {
        let before = instructions(&self.body.statements[..self.target(branch)?]);
        let mut from_branch = before.skip_while(|it| it.span != branch.span);
        from_branch.next().map(|_| from_branch.collect())
    }

    /// The statement that a branch goes to.
    fn target(&self, branch: &Instruction) -> Option<usize> {
        let target = (branch.operands.first()).filter(|_| branch.opcode().name() == "bra")?;
        let is_target =
            |it: &Statement| matches!(it, Statement::Label(label) if mentions(target, *label));
        self.body.statements.iter().position(is_target)
    }

    pub fn edited(&self, edits: impl IntoIterator<Item = Edit>) -> String {
        apply(self.text, edits.into_iter().collect())
    }
}

/// Empties a module's other kernels, since it is loaded thousands of times. Lines keep their numbers.
pub fn isolate(text: &str, kernel: &str) -> Result<String> {
    let module = ptx_reader::syntax::parse(text.as_bytes())?;
    let (mut parser, mut edits) = (Parser::new(&module), Vec::new());
    for other in module
        .routines
        .iter()
        .filter(|it| it.is_kernel && it.name != kernel)
    {
        for Instruction { span, .. } in instructions(&parser.body(other)?.statements) {
            edits.push((span.clone(), text[span.clone()].matches('\n').collect()));
        }
    }
    Ok(apply(text, edits))
}

pub fn mentions(operand: &Operand, symbol: SymbolId) -> bool {
    let mut found = false;
    operand.for_each_symbol(&mut |it| found |= it == symbol);
    found
}

fn instructions<'a>(statements: &'a [Statement]) -> impl Iterator<Item = &'a Instruction> {
    statements.iter().filter_map(|statement| match statement {
        Statement::Instruction(instruction) => Some(instruction),
        _ => None,
    })
}

fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut edited, mut copied) = (String::new(), 0);
    for (span, new) in edits {
        edited.extend([&text[copied..span.start], &new]);
        copied = span.end;
    }
    edited + &text[copied..]
}
