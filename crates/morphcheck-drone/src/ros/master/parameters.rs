//! ROS 1's parameter server: a tree, whose keys are paths.

use std::collections::BTreeMap;

use super::xmlrpc::Value;

pub struct Parameters(Value);

fn parts(key: &str) -> impl DoubleEndedIterator<Item = &str> {
    key.split('/').filter(|it| !it.is_empty())
}

fn members(value: &mut Value) -> &mut BTreeMap<String, Value> {
    if !matches!(value, Value::Struct(_)) {
        *value = Value::Struct(BTreeMap::new());
    }
    let Value::Struct(members) = value else { unreachable!("it was just made one") };
    members
}

fn leaves(value: &Value, key: &str) -> Vec<String> {
    match value {
        Value::Struct(members) => members.iter().flat_map(|(name, it)| leaves(it, &format!("{key}/{name}"))).collect(),
        _ => vec![key.into()],
    }
}

/// The key from the root, as the node `caller` means it.
pub fn resolved(caller: &str, key: &str) -> String {
    match key.strip_prefix('~') {
        _ if key.starts_with('/') => key.into(),
        Some(private) => format!("{caller}/{private}"),
        None => format!("{}/{key}", caller.rsplit_once('/').map_or("", |it| it.0)),
    }
}

impl Parameters {
    pub fn new() -> Self {
        // roslaunch waits for a run's id.
        Self(Value::Struct([("use_sim_time".into(), true.into()), ("run_id".into(), "morphcheck".into())].into()))
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        parts(key).try_fold(&self.0, Value::member)
    }

    fn entry<'a>(&mut self, path: impl Iterator<Item = &'a str>) -> &mut Value {
        path.fold(&mut self.0, |value, part| members(value).entry(part.into()).or_insert(false.into()))
    }

    pub fn set(&mut self, key: &str, value: Value) {
        *self.entry(parts(key)) = value;
        // A launch file for real flights may switch it off.
        *self.entry(parts("use_sim_time")) = true.into();
    }

    pub fn delete(&mut self, key: &str) -> Option<Value> {
        let mut path = parts(key);
        let last = self.get(key).and(path.next_back())?;
        members(self.entry(path)).remove(last)
    }

    /// Upwards from the caller's own name, for the key's first part.
    pub fn search(&self, caller: &str, key: &str) -> Option<String> {
        if key.starts_with('/') {
            return self.get(key).map(|_| key.into());
        }
        let first = parts(key).next()?;
        let mut namespaces =
            std::iter::successors(Some(caller.trim_end_matches('/')), |it| Some(it.rsplit_once('/')?.0));
        namespaces.find(|it| self.get(&format!("{it}/{first}")).is_some()).map(|it| format!("{it}/{key}"))
    }

    pub fn names(&self) -> Vec<String> {
        leaves(&self.0, "")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_set_searched_upwards_and_deleted() {
        let mut parameters = Parameters::new();
        parameters.set(&resolved("/drone1/avoid", "gains/p"), 2.into());
        parameters.set(&resolved("/drone1/avoid", "~speed"), 3.into());
        assert_eq!(parameters.get("/drone1/gains/").and_then(|it| it.member("p")), Some(&2.into()));
        assert_eq!(parameters.search("/drone1/avoid", "gains/d").as_deref(), Some("/drone1/gains/d"));
        assert_eq!(parameters.search("/drone2/avoid", "gains"), None);
        assert!(parameters.delete("/drone1/gains").is_some() && parameters.delete("/drone1/gains/p").is_none());
        assert_eq!(parameters.names(), ["/drone1/avoid/speed", "/run_id", "/use_sim_time"]);
    }
}
