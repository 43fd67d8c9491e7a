//! Compile errors with numbers in them, which `panic!` cannot format in a constant.

const CAPACITY: usize = 1024;

/// Text that is built at compile time. What exceeds its capacity is dropped.
pub(super) struct Message {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Message {
    pub(super) const fn new(text: &str) -> Self {
        let empty = Self {
            bytes: [0; CAPACITY],
            len: 0,
        };
        empty.text(text)
    }

    pub(super) const fn text(mut self, text: &str) -> Self {
        if let Some((free, _)) = self
            .bytes
            .split_at_mut(self.len)
            .1
            .split_at_mut_checked(text.len())
        {
            free.copy_from_slice(text.as_bytes());
            self.len += text.len();
        }
        self
    }

    pub(super) const fn number(mut self, number: u64) -> Self {
        const DIGITS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
        if number >= 10 {
            self = self.number(number / 10);
        }
        self.text(DIGITS[(number % 10) as usize])
    }

    #[track_caller]
    pub(super) const fn fail(self) -> ! {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => panic!("{}", text),
            Err(_) => unreachable!(),
        }
    }
}
