//! The master's answers: who has registered what, and the parameters.

use std::collections::{BTreeMap, BTreeSet};

use super::parameters::{Parameters, resolved};
use super::xmlrpc::Value;
use crate::ros::graph::{Role, Use};

pub const OWN_NAME: &str = "/morphcheck";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Registration {
    pub used: Use,
    pub node: String,
    /// Where the node answers, or for a service where that does.
    pub address: String,
}

pub struct Registry {
    pub all: BTreeSet<Registration>,
    /// Those that nobody has looked at yet. Looking for a service counts as one.
    pub news: Vec<Registration>,
    parameters: Parameters,
    /// Those that we answer.
    services: Vec<String>,
    pub address: String,
    data_port: u16,
}

impl Registry {
    pub fn new(services: Vec<String>, port: u16, data_port: u16) -> Self {
        let address = format!("http://127.0.0.1:{port}/");
        Self { all: BTreeSet::new(), news: Vec::new(), parameters: Parameters::new(), services, address, data_port }
    }

    pub fn find(&self, role: Role, name: &str) -> impl Iterator<Item = &Registration> {
        self.all.iter().filter(move |it| it.used.role == role && it.used.name == name)
    }

    pub fn answer(&mut self, method: &str, values: &[Value]) -> Value {
        if method == "system.multicall" {
            let one = |call: &Value| {
                let method = call.member("methodName").map_or("", Value::text);
                Value::from_iter([self.answer(method, call.member("params").map_or(&[], Value::items))])
            };
            return values.iter().flat_map(Value::items).map(one).collect();
        }
        let answer = self.of_parameters(method, values).or_else(|| self.of_graph(method, values));
        Value::from_iter(match answer {
            Some(value) => [1.into(), "".into(), value],
            None => [(-1).into(), "there is none".into(), 0.into()],
        })
    }

    fn of_parameters(&mut self, method: &str, values: &[Value]) -> Option<Value> {
        let text = |at: usize| values.get(at).map_or("", Value::text);
        let (key, parameters) = (|at| resolved(text(0), text(at)), &mut self.parameters);
        Some(match method {
            "getParam" => parameters.get(&key(1))?.clone(),
            "hasParam" => parameters.get(&key(1)).is_some().into(),
            "setParam" => {
                parameters.set(&key(1), values.get(2)?.clone());
                0.into()
            }
            "deleteParam" => parameters.delete(&key(1)).map(|_| 0.into())?,
            "searchParam" => parameters.search(text(0), text(1))?.as_str().into(),
            "subscribeParam" => parameters.get(&key(2)).cloned().unwrap_or(Value::Struct(BTreeMap::new())),
            "unsubscribeParam" => 1.into(),
            "getParamNames" => parameters.names().iter().map(String::as_str).collect(),
            _ => return None,
        })
    }

    fn of_graph(&mut self, method: &str, values: &[Value]) -> Option<Value> {
        let text = |at: usize| values.get(at).map_or("", Value::text);
        let (node, name) = (text(0), text(1));
        let role = match method.trim_start_matches("un") {
            "registerSubscriber" => Role::Subscribes,
            "registerPublisher" => Role::Publishes,
            "registerService" => Role::Answers,
            _ => Role::Calls,
        };
        let registration = |kind: &str, address: &str| Registration {
            used: Use { role, name: name.into(), kind: kind.into(), sum: None },
            node: node.into(),
            address: address.into(),
        };
        let with_role = |role| self.all.iter().filter(move |it| it.used.role == role);
        Some(match method {
            // Every topic passes through us, so that each message can wait until the program rests.
            "registerSubscriber" | "registerPublisher" | "registerService" => {
                let new =
                    if role == Role::Answers { registration("", text(2)) } else { registration(text(2), text(3)) };
                // As it starts, rospy may register a topic twice.
                self.news.extend(self.all.insert(new.clone()).then_some(new));
                Value::from_iter((role == Role::Subscribes).then_some(&*self.address))
            }
            "unregisterSubscriber" | "unregisterPublisher" | "unregisterService" => {
                self.all.retain(|it| (it.used.role, &*it.used.name, &*it.node) != (role, name, node));
                1.into()
            }
            "lookupService" => {
                self.news.push(registration("", ""));
                match self.services.iter().any(|it| it == name) {
                    true => format!("rosrpc://127.0.0.1:{}", self.data_port).as_str().into(),
                    false => self.find(Role::Answers, name).next()?.address.as_str().into(),
                }
            }
            "requestTopic" => {
                Value::from_iter::<[Value; 3]>(["TCPROS".into(), "127.0.0.1".into(), i32::from(self.data_port).into()])
            }
            // roslaunch would else start a rosout.
            "lookupNode" if [OWN_NAME, "/rosout"].contains(&name) => self.address.as_str().into(),
            "lookupNode" => with_role(Role::Publishes).find(|it| it.node == name)?.address.as_str().into(),
            "getUri" => self.address.as_str().into(),
            "getPid" => 0.into(),
            "getPublishedTopics" | "getTopicTypes" => {
                let topics = with_role(Role::Publishes).chain(with_role(Role::Subscribes));
                BTreeSet::from_iter(topics.map(|it| [&*it.used.name, &it.used.kind]))
                    .into_iter()
                    .map(Value::from_iter)
                    .collect()
            }
            "getSystemState" => {
                let entry =
                    |it: &Registration| Value::from_iter([it.used.name.as_str().into(), Value::from_iter([&*it.node])]);
                Value::from_iter(
                    [Role::Publishes, Role::Subscribes, Role::Answers]
                        .map(|role| Value::from_iter(with_role(role).map(entry))),
                )
            }
            _ => return None,
        })
    }
}
