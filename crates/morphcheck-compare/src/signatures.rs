//! Two versions' signatures: which parameters stand for each other, and whether old calls still fit.

use morphcheck_discover::{Arguments, Parameter, Signature};

/// By parameter of one version, that of the other.
pub struct Binding(pub Vec<Option<usize>>);

impl Binding {
    /// By name; and one that the other lacks by its position, if the parameter there is not spoken for.
    pub fn between(from: &Signature, to: &Signature) -> Self {
        let named = |signature: &Signature, name: &str| signature.parameters.iter().position(|it| it.name == name);
        let is_free = |&at: &usize| to.parameters.get(at).is_some_and(|it| named(from, &it.name).is_none());
        Self(
            from.parameters
                .iter()
                .enumerate()
                .map(|(at, it)| named(to, &it.name).or(Some(at).filter(is_free)))
                .collect(),
        )
    }

    /// None if one of them has nowhere to go.
    pub fn apply(&self, arguments: &Arguments, to: &Signature) -> Option<Arguments> {
        let mut moved = vec![None; to.parameters.len()];
        for (at, value) in arguments.iter().enumerate().filter(|it| it.1.is_some()) {
            moved[(*self.0.get(at)?)?] = value.clone();
        }
        Some(moved)
    }
}

pub fn text(signature: &Signature) -> String {
    let first_keyword = signature.parameters.iter().position(|it| !it.has_position);
    let one = |(at, it): (usize, &Parameter)| {
        let default = it.default.as_ref().map_or("…".into(), |it| format!("{it:#}"));
        let star = if Some(at) == first_keyword { "*, " } else { "" };
        if it.is_required { format!("{star}{}", it.name) } else { format!("{star}{}={default}", it.name) }
    };
    format!("({})", Vec::from_iter(signature.parameters.iter().enumerate().map(one)).join(", "))
}

/// How a call of the old version may no longer fit the new one, if it may.
pub fn breach(old: &Signature, new: &Signature) -> Option<String> {
    let named = |signature: &'_ Signature, name: &str| signature.parameters.iter().position(|it| it.name == name);
    let of_old = |(at, it): (usize, &Parameter)| match named(new, &it.name) {
        None => Some(format!("it no longer has the parameter `{}`", it.name)),
        Some(now) if it.has_position && (now != at || !new.parameters[now].has_position) => {
            Some(format!("`{}` is no longer given in its old position", it.name))
        }
        Some(now) if new.parameters[now].is_required && !it.is_required => {
            Some(format!("`{}` can no longer be left out", it.name))
        }
        Some(_) => None,
    };
    let added = || new.parameters.iter().find(|it| it.is_required && named(old, &it.name).is_none());
    old.parameters
        .iter()
        .enumerate()
        .find_map(of_old)
        .or_else(|| added().map(|it| format!("it needs the new parameter `{}`", it.name)))
}
