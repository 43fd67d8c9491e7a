//! `IMAGE` and `MODULE`, and the other facts about the file that the runtime is given.

use proc_macro2::{Literal, TokenStream};
use ptx_reader::{Format, Kernel, LaunchBounds, Version};
use quote::{quote, quote_spanned};

use super::{Expander, docs};

impl Expander<'_> {
    pub(super) fn image(&self, path: &TokenStream, omitted: &[(&Kernel, String)]) -> TokenStream {
        let (runtime, source) = (self.runtime, self.source);
        let interface = &source.contents.interface;
        let mut targets: Vec<_> = (interface.targets.iter().map(|it| &*it.name)).collect();
        targets.dedup();
        let mut image = self.embedded(&source.bytes, interface.version, &targets.join(", "));
        if let Some(checked) = &source.checked {
            let text = checked.ptx.as_bytes();
            let rewritten = self.embedded(text, Some(checked.version), &checked.target);
            let limits = (checked.register_limits.iter()).map(|(name, at)| quote!((#name, #at)));
            let checked = quote!(unsafe { REWRITTEN.checked(&ORIGINAL, &[#(#limits),*]) });
            image = quote_spanned! {self.static_span=> {
                const ORIGINAL: #runtime::Image<'static> = #image;
                const REWRITTEN: #runtime::Image<'static> = #rewritten;
                #checked
            }};
        }
        let (sites, module_docs) = (self.sites(), docs::loaded_module(omitted));
        quote_spanned! {self.static_span=>
            // If the path uses `env!`, this makes cargo rebuild when that variable changes.
            const _: &str = #path;

            #[doc = "The file's bytes, with its format, ISA version and target."]
            pub const IMAGE: #runtime::Image<'static> = #image;

            // The static is made from the constant, since rust-analyzer reports the reverse as a
            // move out of a static.
            static __IMAGE: #runtime::Image<'static> = IMAGE;

            #[doc = #module_docs]
            pub static MODULE: #runtime::Module = #runtime::Module::new(&__IMAGE);
            #sites
        }
    }

    /// An expression for an `Image` of these bytes.
    fn embedded(&self, bytes: &[u8], version: Option<Version>, targets: &str) -> TokenStream {
        let (runtime, name) = (self.runtime, &self.source.name);
        let (length, contents) = self.contents(bytes);
        let (format, view) = match self.source.contents.interface.format {
            Format::Ptx => (quote!(Ptx), quote!(text)),
            Format::Cubin => (quote!(Cubin), quote!(binary)),
            Format::Fatbin => (quote!(Fatbin), quote!(binary)),
        };
        let first_cuda = self.version(version.and_then(Version::first_cuda));
        let version = self.version(version);
        let image = quote!(unsafe {
            #runtime::Image::new(
                #name, BYTES.#view(), #runtime::Format::#format, #version, #first_cuda, #targets,
            )
        });
        quote_spanned! {self.static_span=> {
            static BYTES: #runtime::__private::Embedded<#length> =
                #runtime::__private::Embedded::new(#contents);
            #image
        }}
    }

    /// The length of the bytes to embed, and an expression for them. It always includes the file,
    /// so that an edit rebuilds the crate.
    fn contents(&self, bytes: &[u8]) -> (Literal, TokenStream) {
        let path = &self.source.path;
        let file = quote!(::core::include_bytes!(#path));
        if self.source.contents.interface.format == Format::Ptx {
            let clean = ptx_reader::clean_ptx(bytes);
            // A checked module's bytes are not the file's, even before rewriting, if that is a fatbin.
            if self.source.checked.is_some() || !std::ptr::eq(&*clean, bytes) {
                let literal = Literal::byte_string(&clean);
                let contents = quote!({ let _ = #file; #literal });
                return (Literal::usize_unsuffixed(clean.len()), contents);
            }
        }
        (Literal::usize_unsuffixed(bytes.len()), file)
    }

    fn version(&self, version: Option<Version>) -> TokenStream {
        let runtime = self.runtime;
        option(
            version.map(|Version { major, minor }| quote!(#runtime::Version::new(#major, #minor))),
        )
    }

    pub(super) fn bounds(&self, kernel: Option<&Kernel>) -> TokenStream {
        let runtime = self.runtime;
        let Some(kernel) = kernel.filter(|kernel| kernel.bounds != LaunchBounds::default()) else {
            return quote!(#runtime::LaunchBounds::NONE);
        };
        let bounds = &kernel.bounds;
        let number = |number: u32| quote!(#number);
        let shape = |[x, y, z]: [u32; 3]| quote!([#x, #y, #z]);
        let threads = |[x, y, z]: [u32; 3]| x.saturating_mul(y).saturating_mul(z);
        let fields = [
            bounds.max_block.map(threads).map(number),
            bounds.required_block.map(shape),
            bounds.required_cluster.map(shape),
            bounds.max_cluster_blocks.map(number),
        ];
        let (fields, needs_cluster) = (fields.map(option), bounds.needs_cluster);
        let blocks_are_clusters = (self.source.contents.blocks_are_clusters(kernel))
            .then(|| quote!(.with_blocks_are_clusters(true)));
        quote!(#runtime::LaunchBounds::new(#(#fields,)* #needs_cluster) #blocks_are_clusters)
    }
}

fn option(value: Option<TokenStream>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
