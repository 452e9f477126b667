//! The reader of sops files never panics, never returns a value that was not sealed, and never
//! quotes one in an error.
//!
//! No fuzzer guesses a ciphertext, and no key is kept here. So an input may hold `$AGE`, `$MAC`,
//! `$TIME` and `$VALUE`, which stand for those parts of a file that is sealed when the target
//! starts.
#![no_main]

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::SystemTime;

use secrecy::ExposeSecret;
use serde_json::{Value, json};
use zonegen::fuzzing::{
    Identities, Identity, Recipient, Result, SealedFile, Source, decrypt, encrypt, open, yaml,
};

/// Each placeholder, and the pointer to the part of the sealed file that it stands for.
const PLACEHOLDERS: [(&str, &str); 4] = [
    ("$AGE", "/sops/age"),
    ("$MAC", "/sops/mac"),
    ("$TIME", "/sops/lastmodified"),
    ("$VALUE", "/spec/secretTemplates/0/stringData/password"),
];

static FIXTURE: LazyLock<Fixture> = LazyLock::new(Fixture::new);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let input = String::from_utf8_lossy(input);
    if let Err(error) = FIXTURE.read(&input) {
        assert!(!error.to_string().contains(&FIXTURE.password));
    }
});

/// A sealed file with one value, and the key that opens it.
struct Fixture {
    file: Value,
    password: String,
    identities: Identities,
}

impl Fixture {
    fn new() -> Self {
        let identity = Identity::generate();
        let recipient = Recipient::parse(&identity.recipient).unwrap();
        let mut identities = Identities::default();
        identities
            .add(identity.secret().expose_secret(), "the key")
            .unwrap();

        // Random, and longer than the operands that libFuzzer copies from comparisons into inputs.
        let password = Identity::generate().recipient + &Identity::generate().recipient;
        let mut file = json!({
            "apiVersion": "isindir.github.com/v1alpha3",
            "kind": "SopsSecret",
            "metadata": {"name": "db", "namespace": "shop"},
            "spec": {"secretTemplates": [{"name": "db", "stringData": {"password": password}}]},
        });
        encrypt(&mut file, &[recipient], SystemTime::now()).unwrap();

        let fixture = Self {
            file,
            password,
            identities,
        };
        fixture.assert_seed_opens();
        fixture
    }

    /// Without a seed that gets past the MAC, the fuzzer would only ever try the refusals.
    fn assert_seed_opens(&self) {
        let seed = self.fill_placeholders(include_str!("../seeds/sops_reader/sealed.yaml"));
        let file = SealedFile::read(seed).unwrap();
        open(&file, &self.identities).unwrap();
    }

    /// Reads `input` as a sealed file, or else as `secret import` reads a file of any shape.
    fn read(&self, input: &str) -> Result<()> {
        if let Ok(file) = SealedFile::read(self.fill_placeholders(input)) {
            return self.read_sealed(&file);
        }
        let documents = yaml::parse(self.fill_placeholders(input))?;
        decrypt(&documents, &self.identities)?;
        Ok(())
    }

    fn read_sealed(&self, file: &SealedFile) -> Result<()> {
        // What a build asks of a file, without a key.
        black_box(file.keys());
        black_box(file.name());
        black_box(file.has_lost_recipient());
        black_box(file.fingerprints().count());

        for value in open(file, &self.identities)?.values() {
            let value = value.expose_secret();
            assert!(value.is_empty() || value == self.password.as_bytes());
        }
        Ok(())
    }

    fn fill_placeholders(&self, input: &str) -> Source {
        let mut text = input.to_owned();
        for (placeholder, pointer) in PLACEHOLDERS {
            let part = self.file.pointer(pointer).unwrap();
            text = text.replace(placeholder, &part.to_string());
        }
        Source::new("input", text)
    }
}
