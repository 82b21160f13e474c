//! State that only morphcheck writes. Its counts and indices are trusted, so any damage to it must be noticed.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::identity::digest;

#[derive(Serialize)]
pub struct Sealed<'a, T> {
    digest: String,
    content: &'a T,
}

impl<'a, T: Serialize> Sealed<'a, T> {
    pub fn new(content: &'a T) -> Self {
        Self { digest: digest(serde_json::to_vec(content).expect("a state is plain data")), content }
    }
}

pub fn seal(state: &impl Serialize) -> Json {
    json!(Sealed::new(state))
}

pub fn unseal<T: DeserializeOwned>(sealed: &Json) -> Result<T, String> {
    match sealed["digest"] == digest(sealed["content"].to_string()) {
        true => Deserialize::deserialize(&sealed["content"]).map_err(|error| error.to_string()),
        false => Err("its state is not as it was written".into()),
    }
}
