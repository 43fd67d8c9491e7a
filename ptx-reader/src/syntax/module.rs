//! A whole file: its header and the items at module scope.

use super::lexer::{Lexer, TokenKind};
use super::{Declaration, Routine, check};
use crate::{Error, Linkage, Target, Version, encoding, format, limit};

/// The declarations of a PTX file.
#[derive(Clone, Debug)]
pub struct Module<'a> {
    /// Its `.version`.
    pub version: Version,
    /// The architecture in its `.target`.
    pub target: Target,
    /// Its kernels and device functions, each once: a definition replaces a prototype.
    pub routines: Vec<Routine<'a>>,
    /// Its variables at module scope, each once.
    pub variables: Vec<Declaration<'a>>,
    /// Each `.alias`, and the function that it stands for.
    pub aliases: Vec<(&'a str, &'a str)>,
    /// The source files that `.loc` refers to, with their numbers.
    pub files: Vec<(u32, String)>,
}

/// Reads the declarations of a PTX file.
///
/// # Errors
///
/// The file is not PTX, passes a limit, or has a declaration that ptxas would refuse.
pub fn parse(file: &[u8]) -> Result<Module<'_>, Error> {
    limit::check_size(file.len() as u64)?;
    let source = encoding::trim(file);
    let mut lexer = Lexer::new(source, 0, source.len(), 1);
    let mut module = Module {
        version: lexer.version()?,
        target: lexer.target()?,
        routines: Vec::new(),
        variables: Vec::new(),
        aliases: Vec::new(),
        files: Vec::new(),
    };
    while lexer.current.kind != TokenKind::End {
        lexer.item(&mut module)?;
    }
    check::module(&mut module).map_err(|(offset, cause)| Error::at(source, offset, cause))?;
    Ok(module)
}

impl<'a> Lexer<'a> {
    fn version(&mut self) -> Result<Version, Error> {
        if !self.eat_directive(b".version") {
            let fault = (self.current.kind == TokenKind::Invalid).then(|| self.explain_invalid());
            return Err(self.error(format::explain_not_ptx(self.source, fault)));
        }
        let (major, minor) = self.text(self.current).split_once('.').unwrap_or_default();
        let (Ok(major), Ok(minor)) = (major.parse(), minor.parse()) else {
            return Err(self.unexpected("a version such as `8.0`"));
        };
        self.advance();
        Ok(Version::new(major, minor))
    }

    /// `.target sm_70, texmode_independent`
    fn target(&mut self) -> Result<Target, Error> {
        let directive = self.current;
        if !self.eat_directive(b".target") {
            return Err(self.unexpected("`.target` after `.version`"));
        }
        let mut names = vec![self.name("a target such as `sm_80`")?];
        while self.eat(b',') {
            names.push(self.name("a target option")?);
        }
        let is_option =
            |name: &str| name.starts_with("texmode_") || matches!(name, "debug" | "map_f64_to_f32");
        let name = (names.into_iter().find(|name| !is_option(name)))
            .ok_or_else(|| self.error_at(directive, "`.target` names no architecture"))?;
        Ok(Target {
            name: name.to_owned(),
            machine_code: false,
        })
    }

    fn item(&mut self, module: &mut Module<'a>) -> Result<(), Error> {
        let linkage = self.linkage();
        if self.is_at_declaration() {
            module.variables.append(&mut self.variables(linkage)?);
            return Ok(());
        }
        let is_future = module.version > Version::NEWEST_KNOWN;
        match self.directive() {
            b".entry" | b".func" => module.routines.push(self.routine(linkage)?),
            _ if linkage != Linkage::Internal && !is_future => {
                return Err(self.unexpected("a kernel, function or variable"));
            }
            b".address_size" => self.address_size()?,
            b".alias" => module.aliases.push(self.alias()?),
            b".file" => module.files.push(self.file()?),
            b".loc" => drop(self.location()?),
            b".pragma" => {
                self.advance();
                self.pragma()?;
            }
            b".section" => {
                self.advance();
                self.take(TokenKind::Directive, "a section's name")?;
                self.block()?;
            }
            // A later `.target` only changes which features the assembler allows.
            b".target" => drop(self.target()?),
            b".version" => {
                return Err(self.error("a second `.version`; were two modules joined in one file?"));
            }
            directive if is_future && !directive.is_empty() => self.skip_unknown_item()?,
            _ => return Err(self.unexpected("a kernel, function, variable or directive")),
        }
        Ok(())
    }

    fn address_size(&mut self) -> Result<(), Error> {
        self.advance();
        let number = self.current;
        match self.integer::<u32>("an address size")? {
            64 => Ok(()),
            size => Err(self.error_at(
                number,
                format!("addresses of {size} bits are not supported; compile for 64 (`-m64`)"),
            )),
        }
    }

    fn alias(&mut self) -> Result<(&'a str, &'a str), Error> {
        self.advance();
        let alias = self.name("the alias")?;
        self.expect(b',')?;
        let function = self.name("the function that it stands for")?;
        self.expect(b';')?;
        Ok((alias, function))
    }

    /// `.file 1 "kernel.cu", TIMESTAMP, SIZE`. LLVM may give the folder as a string of its own.
    pub(super) fn file(&mut self) -> Result<(u32, String), Error> {
        self.advance();
        let number = self.integer("a file number")?;
        let mut parts = Vec::new();
        while parts.is_empty() || self.current.kind == TokenKind::String {
            let string = self.take(TokenKind::String, "a file name")?;
            parts.push(String::from_utf8_lossy(
                &self.source[string.start + 1..string.end - 1],
            ));
        }
        while self.eat(b',') {
            self.integer::<u64>("a timestamp or size")?;
        }
        Ok((number, parts.join("/")))
    }

    /// Steps over a directive of a future version: to its `;`, its block's end or a known item.
    fn skip_unknown_item(&mut self) -> Result<(), Error> {
        loop {
            self.advance();
            match self.current.kind {
                TokenKind::Punctuation(b'{') => {
                    self.block()?;
                    self.eat(b';');
                    return Ok(());
                }
                TokenKind::Punctuation(b';') => return self.expect(b';'),
                TokenKind::Invalid | TokenKind::End => return Ok(()),
                _ if self.is_at_module_item() => return Ok(()),
                _ => {}
            }
        }
    }
}
