//! The reader of sops files never panics, never returns a value that was not sealed, and never quotes one.
//!
//!     mkdir -p .fuzz/corpus/sops_reader
//!     cargo fuzz run --fuzz-dir .fuzz --dev --sanitizer none sops_reader .fuzz/{corpus,seeds}/sops_reader \
//!         -- -max_total_time=120
//!
//! No fuzzer guesses a ciphertext, and no key is kept here. So an input may hold `$AGE`, `$MAC`, `$TIME` and `$VALUE`,
//! which stand for those parts of a file that is sealed when the target starts.
#![no_main]

use std::sync::LazyLock;

use secrecy::ExposeSecret;
use serde_json::json;
use zonegen::fuzzing::{
    Identities, Identity, Recipient, SealedFile, Source, decrypt, encrypt, open, parse,
};

struct Sealed {
    identities: Identities,
    plaintext: String,
    /// Each placeholder with its YAML.
    parts: [(&'static str, String); 4],
}

impl Sealed {
    fn new() -> Self {
        let identity = Identity::generate();
        let mut identities = Identities::default();
        identities
            .add(identity.secret().expose_secret(), "the key")
            .unwrap();
        // Longer than the operands that libFuzzer copies from comparisons into inputs.
        let plaintext = Identity::generate().recipient + &Identity::generate().recipient;
        let mut file = json!({
            "apiVersion": "isindir.github.com/v1alpha3",
            "kind": "SopsSecret",
            "metadata": {"name": "db", "namespace": "shop"},
            "spec": {"secretTemplates": [{"name": "db", "stringData": {"password": plaintext}}]},
        });
        encrypt(&mut file, &[Recipient::parse(&identity.recipient).unwrap()]).unwrap();
        let parts = [
            ("$AGE", "/sops/age"),
            ("$MAC", "/sops/mac"),
            ("$TIME", "/sops/lastmodified"),
            ("$VALUE", "/spec/secretTemplates/0/stringData/password"),
        ];
        let parts = parts.map(|(name, pointer)| (name, file.pointer(pointer).unwrap().to_string()));
        let sealed = Self {
            identities,
            plaintext,
            parts,
        };
        let seed = SealedFile::read(sealed.fill(include_str!("../seeds/sops_reader/sealed.yaml")))
            .unwrap();
        assert!(
            open(&seed, &sealed.identities).is_ok(),
            "the seed must get past the MAC"
        );
        sealed
    }

    fn fill(&self, input: &str) -> Source {
        Source::new(
            "input",
            self.parts
                .iter()
                .fold(input.to_owned(), |text, (name, part)| {
                    text.replace(name, part)
                }),
        )
    }
}

static SEALED: LazyLock<Sealed> = LazyLock::new(Sealed::new);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (sealed, input) = (&*SEALED, String::from_utf8_lossy(input));
    let outcome = match SealedFile::read(sealed.fill(&input)) {
        Ok(file) => {
            let _ = (
                file.keys(),
                file.name(),
                file.has_lost_recipient(),
                file.fingerprints().count(),
            );
            open(&file, &sealed.identities).map(|values| {
                let is_sealed =
                    |value: &[u8]| value.is_empty() || value == sealed.plaintext.as_bytes();
                assert!(
                    values
                        .values()
                        .all(|value| is_sealed(value.expose_secret()))
                );
            })
        }
        // `secret import` opens files of any shape.
        Err(_) => parse(sealed.fill(&input))
            .and_then(|documents| decrypt(&documents, &sealed.identities))
            .map(drop),
    };
    if let Err(error) = outcome {
        assert!(!error.to_string().contains(&sealed.plaintext));
    }
});
