//! State that only morphcheck writes. Its counts and indices are trusted, so any damage to it must be noticed.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::identity::digest;

pub fn seal(state: &impl Serialize) -> Json {
    let content = serde_json::to_value(state).expect("a state is plain data");
    json!({ "digest": digest(content.to_string()), "content": content })
}

pub fn unseal<T: DeserializeOwned>(sealed: &Json) -> Result<T, String> {
    match sealed["digest"] == digest(sealed["content"].to_string()) {
        true => Deserialize::deserialize(&sealed["content"]).map_err(|error| error.to_string()),
        false => Err("its state is not as it was written".into()),
    }
}
