//! Variables, registers and parameters, which share one grammar.

use super::lexer::{Lexer, TokenKind, Tokens};
use crate::{Error, Linkage, MAX_NESTING, Space};

/// One declared name: a variable, a register or a parameter.
#[derive(Clone, Debug)]
pub struct Declaration<'a> {
    /// Its name, or with [`range`](Self::range) the names' prefix.
    pub name: &'a str,
    /// The line of its name.
    pub line: u32,
    /// Who else can refer to it.
    pub linkage: Linkage,
    /// Where it lives.
    pub space: Space,
    /// The type of one scalar.
    pub ty: Type<'a>,
    /// The 4 of `.v4`, and otherwise 1.
    pub vector: u32,
    /// Its alignment in bytes: the declared one, or the natural one if that is larger.
    pub align: u32,
    /// The length of each dimension of an array; `None` for an `[]` that no initialiser fills.
    pub dimensions: Vec<Option<u64>>,
    /// The 10 of `%r<10>`, which declares `%r0` to `%r9`.
    pub range: Option<u32>,
    /// With `.ptr`, the space that it points into: [`Space::Global`] unless another is named.
    pub points_into: Option<Space>,
    /// Whether it has `.attribute(.managed)`.
    pub managed: bool,
    /// What follows its `=`.
    pub initializer: Option<Tokens<'a>>,
    /// Where its name and its type start, for errors.
    pub(super) name_offset: usize,
    pub(super) type_offset: usize,
}

/// A type that can be declared. Widths are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    /// `.b8` to `.b128`, and `.f16x2`.
    Bits(u32),
    /// `.u8` to `.u64`.
    Unsigned(u32),
    /// `.s8` to `.s64`.
    Signed(u32),
    /// `.f16`, `.f32` or `.f64`.
    Float(u32),
    /// `.pred`.
    Predicate,
    /// `.texref`, `.samplerref` or `.surfref`, which have no size.
    Opaque(&'a str),
    /// Any other name.
    Unknown(&'a str),
}

impl<'a> Type<'a> {
    fn named(name: &'a [u8]) -> Self {
        let text = || str::from_utf8(name).unwrap_or_default();
        let width = match name {
            [b'.', _, b'8'] => 8,
            [b'.', _, b'1', b'6'] => 16,
            [b'.', _, b'3', b'2'] => 32,
            [b'.', _, b'6', b'4'] => 64,
            b".b128" => return Self::Bits(128),
            b".f16x2" => return Self::Bits(32),
            b".pred" => return Self::Predicate,
            b".texref" | b".samplerref" | b".surfref" => return Self::Opaque(text()),
            _ => return Self::Unknown(text()),
        };
        match name[1] {
            b'b' => Self::Bits(width),
            b'u' => Self::Unsigned(width),
            b's' => Self::Signed(width),
            b'f' if width > 8 => Self::Float(width),
            _ => Self::Unknown(text()),
        }
    }

    /// Its size in bytes; 0 for a type that has no place in memory.
    pub fn size(self) -> u32 {
        match self {
            Self::Bits(width)
            | Self::Unsigned(width)
            | Self::Signed(width)
            | Self::Float(width) => width / 8,
            Self::Predicate | Self::Opaque(_) | Self::Unknown(_) => 0,
        }
    }
}

impl Declaration<'_> {
    /// Its size in bytes, unless a dimension is open.
    pub fn size(&self) -> Option<u64> {
        let mut size = u64::from(self.ty.size() * self.vector);
        for length in &self.dimensions {
            size = size.checked_mul((*length)?)?;
        }
        Some(size)
    }

    /// Whether it is neither an array nor a vector.
    pub fn is_scalar(&self) -> bool {
        self.dimensions.is_empty() && self.vector == 1
    }
}

impl<'a> Lexer<'a> {
    /// The state space that the current token names.
    pub(super) fn space(&self) -> Option<Space> {
        Some(match self.directive() {
            b".reg" => Space::Register,
            b".param" => Space::Param,
            b".local" => Space::Local,
            b".shared" => Space::Shared,
            b".global" => Space::Global,
            b".const" => Space::Const,
            b".tex" => Space::Texture,
            _ => return None,
        })
    }

    /// Whether a variable or parameter starts here.
    pub(super) fn is_at_declaration(&self) -> bool {
        self.space().is_some() || matches!(self.directive(), b".align" | b".attribute")
    }

    pub(super) fn linkage(&mut self) -> Linkage {
        let linkage = match self.directive() {
            b".visible" => Linkage::Visible,
            b".weak" => Linkage::Weak,
            b".common" => Linkage::Common,
            b".extern" => Linkage::Extern,
            _ => return Linkage::Internal,
        };
        self.advance();
        linkage
    }

    /// `.param .align 8 .b8 name[16]`
    pub(super) fn parameter(&mut self) -> Result<Declaration<'a>, Error> {
        let mut parameter = self.specifiers(Linkage::Internal)?;
        self.declarator(&mut parameter)?;
        Ok(parameter)
    }

    /// `.global .u32 a, b[2] = {1, 2};`
    pub(super) fn variables(&mut self, linkage: Linkage) -> Result<Vec<Declaration<'a>>, Error> {
        let specifiers = self.specifiers(linkage)?;
        let mut variables = Vec::new();
        loop {
            let mut variable = specifiers.clone();
            self.declarator(&mut variable)?;
            if self.eat(b'=') {
                self.initializer(&mut variable)?;
            }
            variables.push(variable);
            if !self.eat(b',') {
                self.expect(b';')?;
                return Ok(variables);
            }
        }
    }

    /// Everything before the name, as a declaration that lacks one.
    fn specifiers(&mut self, linkage: Linkage) -> Result<Declaration<'a>, Error> {
        let (mut space, mut align, mut vector, mut managed) = (None, 1, 1, false);
        loop {
            if space.is_none()
                && let Some(named) = self.space()
            {
                space = Some(named);
                self.advance();
                if self.eat(b'[') {
                    self.integer::<u32>("a constant bank")?;
                    self.expect(b']')?;
                }
            }
            match self.directive() {
                b".align" => align = align.max(self.alignment()?),
                b".attribute" => managed |= self.attributes()?,
                &[b'.', b'v', lanes @ (b'2' | b'4' | b'8')] => {
                    vector = u32::from(lanes - b'0');
                    self.advance();
                }
                _ => break,
            }
        }
        let Some(space) = space else {
            return Err(self.unexpected("a state space such as `.param`"));
        };
        let mut type_name = self.take(TokenKind::Directive, "a type such as `.u32`")?;
        let mut ty = Type::named(self.bytes(type_name));
        let mut points_into = None;
        if self.eat_directive(b".ptr") {
            points_into = self
                .space()
                .inspect(|_| self.advance())
                .or(Some(Space::Global));
        }
        // After the type, an alignment describes the pointee and does not move the parameter.
        if self.directive() == b".align" {
            self.alignment()?;
        }
        // An attribute that is new to us may change how the value is passed.
        while self.current.kind == TokenKind::Directive {
            type_name = self.current;
            ty = Type::Unknown(self.text(type_name));
            self.advance();
            if self.current.kind == TokenKind::Number {
                self.advance();
            }
        }
        Ok(Declaration {
            name: "",
            line: 0,
            linkage,
            space,
            ty,
            vector,
            align: align.max(ty.size() * vector),
            dimensions: Vec::new(),
            range: None,
            points_into,
            managed,
            initializer: None,
            name_offset: 0,
            type_offset: type_name.start,
        })
    }

    fn alignment(&mut self) -> Result<u32, Error> {
        self.advance();
        let number = self.current;
        match self.integer::<u32>("an alignment")? {
            align if align.is_power_of_two() => Ok(align),
            align => Err(self.error_at(number, format!("alignment {align} is not a power of two"))),
        }
    }

    /// Steps over `.attribute(..)`, and tells whether `.managed` is among them.
    pub(super) fn attributes(&mut self) -> Result<bool, Error> {
        self.advance();
        self.expect(b'(')?;
        let (mut depth, mut managed) = (1, false);
        while depth > 0 {
            match self.current.kind {
                TokenKind::Punctuation(b'(') => depth += 1,
                TokenKind::Punctuation(b')') => depth -= 1,
                TokenKind::Invalid | TokenKind::End => return Err(self.unexpected("`)`")),
                _ => managed |= self.directive() == b".managed",
            }
            self.advance();
        }
        Ok(managed)
    }

    fn declarator(&mut self, declaration: &mut Declaration<'a>) -> Result<(), Error> {
        declaration.line = self.current.line;
        declaration.name_offset = self.current.start;
        declaration.name = self.name("a name")?;
        if self.eat(b'<') {
            declaration.range = Some(self.integer("a number of registers")?);
            self.expect(b'>')?;
        }
        let mut size = u64::from(declaration.ty.size() * declaration.vector);
        while self.eat(b'[') {
            if declaration.dimensions.len() == MAX_NESTING {
                return Err(self.too_deep());
            }
            let number = self.current;
            let length = (!self.is_at(b']')).then(|| self.integer("an array length"));
            let length = length.transpose()?;
            size = (size.checked_mul(length.unwrap_or(1)))
                .ok_or_else(|| self.error_at(number, "this array's size overflows 64 bits"))?;
            declaration.dimensions.push(length);
            self.expect(b']')?;
        }
        Ok(())
    }

    /// Steps over an initialiser, whose number of elements is the length of an `[]`.
    fn initializer(&mut self, variable: &mut Declaration<'a>) -> Result<(), Error> {
        let first = self.current;
        let (mut depth, mut elements) = (0, 1);
        loop {
            match self.current.kind {
                TokenKind::Punctuation(b'{' | b'(') if depth == MAX_NESTING => {
                    return Err(self.too_deep());
                }
                TokenKind::Punctuation(b'{' | b'(') => depth += 1,
                TokenKind::Punctuation(b'}' | b')') if depth > 0 => depth -= 1,
                TokenKind::Punctuation(b',') if depth == 1 => elements += 1,
                TokenKind::Punctuation(b',') if depth > 1 => {}
                TokenKind::Directive if matches!(self.directive(), b".s64" | b".u64") => {}
                TokenKind::Punctuation(b',' | b';' | b'}' | b')')
                | TokenKind::Directive
                | TokenKind::Invalid
                | TokenKind::End => break,
                _ => {}
            }
            self.advance();
        }
        if depth > 0 || self.current.start == first.start {
            return Err(self.unexpected("the rest of the initialiser"));
        }
        if let Some(length @ None) = variable.dimensions.first_mut() {
            *length = Some(elements);
        }
        variable.initializer = Some(Tokens(Box::new(self.since(first))));
        Ok(())
    }
}
