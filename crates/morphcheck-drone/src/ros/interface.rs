//! The topics and services that we serve, and the names by which a program knows them.

use morphcheck_formula::{Key, Problem, Setting, Takes};

use super::graph::Role::{self, Calls, Publishes, Subscribes};

const RENAMED: &[Key] = &[
    Key::new("scan", Takes::Text, "The lidar's LaserScan. Default: /scan"),
    Key::new("odometry", Takes::Text, "The drone's Odometry. Default: /odom"),
    Key::new("goal", Takes::Text, "The next waypoint, as a PoseStamped. Default: /move_base_simple/goal"),
    Key::new("velocity", Takes::Text, "The node's Twist or TwistStamped, in the body's frame. Default: /cmd_vel"),
    Key::new("mavros", Takes::Text, "What the names of MAVROS begin with. Default: /mavros"),
];
pub const TOPICS: Key = Key::new("topics", Takes::Table(RENAMED), "The node's names for the topics");
const MAVROS: &str = "mavros";

#[derive(Debug, PartialEq)]
pub struct Endpoint {
    pub role: Role,
    /// A key of `topics`, or else its name without the first slash.
    pub key: &'static str,
    /// Its types, the usual one first.
    pub kinds: &'static [&'static str],
}

const fn endpoint(role: Role, key: &'static str, kinds: &'static [&'static str]) -> Endpoint {
    Endpoint { role, key, kinds }
}

/// In each step the topics are sent in this order, so that a node which acts on a scan knows where it is.
pub static ENDPOINTS: &[Endpoint] = &[
    endpoint(Subscribes, "mavros/state", &["State"]),
    endpoint(Subscribes, "mavros/extended_state", &["ExtendedState"]),
    endpoint(Subscribes, "mavros/mission/reached", &["WaypointReached"]),
    endpoint(Subscribes, "tf_static", &["TFMessage"]),
    endpoint(Subscribes, "tf", &["TFMessage"]),
    endpoint(Subscribes, "mavros/imu/data", &["Imu"]),
    endpoint(Subscribes, "mavros/global_position/compass_hdg", &["Float64"]),
    endpoint(Subscribes, "mavros/global_position/rel_alt", &["Float64"]),
    endpoint(Subscribes, "mavros/global_position/global", &["NavSatFix"]),
    endpoint(Subscribes, "mavros/global_position/local", &["Odometry"]),
    endpoint(Subscribes, "mavros/local_position/velocity_local", &["TwistStamped"]),
    endpoint(Subscribes, "mavros/local_position/velocity_body", &["TwistStamped"]),
    endpoint(Subscribes, "mavros/local_position/odom", &["Odometry"]),
    endpoint(Subscribes, "mavros/local_position/pose", &["PoseStamped"]),
    endpoint(Subscribes, "odometry", &["Odometry"]),
    endpoint(Subscribes, "goal", &["PoseStamped"]),
    endpoint(Subscribes, "scan", &["LaserScan"]),
    endpoint(Subscribes, "clock", &["Clock"]),
    endpoint(Publishes, "velocity", &["Twist", "TwistStamped"]),
    endpoint(Publishes, "mavros/setpoint_position/local", &["PoseStamped"]),
    endpoint(Publishes, "mavros/setpoint_position/global", &["GeoPoseStamped"]),
    endpoint(Publishes, "mavros/setpoint_velocity/cmd_vel", &["TwistStamped"]),
    endpoint(Publishes, "mavros/setpoint_velocity/cmd_vel_unstamped", &["Twist"]),
    endpoint(Publishes, "mavros/setpoint_raw/local", &["PositionTarget"]),
    endpoint(Publishes, "mavros/setpoint_raw/global", &["GlobalPositionTarget"]),
    endpoint(Calls, "mavros/cmd/arming", &["CommandBool"]),
    endpoint(Calls, "mavros/cmd/takeoff", &["CommandTOL"]),
    endpoint(Calls, "mavros/cmd/land", &["CommandTOL"]),
    endpoint(Calls, "mavros/cmd/command", &["CommandLong"]),
    endpoint(Calls, "mavros/set_mode", &["SetMode"]),
    endpoint(Calls, "mavros/set_stream_rate", &["StreamRate"]),
    endpoint(Calls, "mavros/mission/push", &["WaypointPush"]),
    endpoint(Calls, "mavros/mission/pull", &["WaypointPull"]),
    endpoint(Calls, "mavros/mission/clear", &["WaypointClear"]),
    endpoint(Calls, "mavros/mission/set_current", &["WaypointSetCurrent"]),
];

impl Endpoint {
    pub fn is_of_mavros(&self) -> bool {
        self.key.starts_with(MAVROS)
    }
}

pub fn namespace(id: u32) -> String {
    format!("/drone{id}")
}

/// By the keys of `topics`.
#[derive(Clone, Debug)]
pub struct Topics(Vec<(&'static str, String)>);

impl Topics {
    pub fn parse(table: Option<&Setting>) -> Result<Self, Problem> {
        let usual = ["/scan", "/odom", "/move_base_simple/goal", "/cmd_vel", "/mavros"];
        let table = table.map(|it| it.within(RENAMED)).transpose()?;
        let mut topics = Vec::new();
        for (key, usual) in RENAMED.iter().zip(usual) {
            let given = table.and_then(|it| it.get(key.name));
            let name = format!("/{}", given.map_or(Ok(usual), Setting::text)?.trim_matches('/'));
            let is_sound = name.len() > 1 && name.chars().all(|it| it.is_ascii_alphanumeric() || "_/".contains(it));
            if let Some(given) = given.filter(|_| !is_sound) {
                return Err(given.expected("a name of letters, digits, `_` and `/`, such as \"/front/scan\""));
            }
            if let Some((other, _)) = topics.iter().find(|(_, own)| *own == name) {
                let problem = format!("`{other}` and `{}` can't both be {name}", key.name);
                return Err(table.map_or_else(|| Problem::new(&problem), |it| it.problem(&problem)));
            }
            topics.push((key.name, name));
        }
        Ok(Self(topics))
    }

    /// Of a key of `topics`, or of an endpoint.
    pub fn name(&self, key: &str) -> String {
        let (first, rest) = key.split_at(key.find('/').unwrap_or(key.len()));
        self.0.iter().find(|it| it.0 == first).map_or_else(|| format!("/{key}"), |it| format!("{}{rest}", it.1))
    }
}

/// The names of one drone's program. Its own topics lie both at the root and in its namespace.
#[derive(Clone)]
pub struct Interface {
    pub topics: Topics,
    /// Of all the drones.
    pub namespaces: Vec<String>,
    pub own: usize,
}

impl Interface {
    /// With the drone that it belongs to. Another's can only be listened to.
    pub fn find(&self, role: Role, name: &str) -> Option<(&'static Endpoint, usize)> {
        let inside = self.namespaces.iter().enumerate().filter_map(|(at, it)| Some((at, name.strip_prefix(it)?)));
        let mut candidates =
            [(self.own, name)].into_iter().chain(inside.filter(|it| role == Subscribes || it.0 == self.own));
        candidates.find_map(|(at, name)| {
            Some((ENDPOINTS.iter().find(|it| it.role == role && self.topics.name(it.key) == name)?, at))
        })
    }

    pub fn services(&self) -> Vec<String> {
        let names = ENDPOINTS.iter().filter(|it| it.role == Calls).map(|it| self.topics.name(it.key));
        names.flat_map(|name| [format!("{}{name}", self.namespaces[self.own]), name]).collect()
    }

    /// Whether the other drones' programs mean the same thing by it.
    pub fn is_shared(&self, topic: &str) -> bool {
        ENDPOINTS.iter().all(|it| self.topics.name(it.key) != topic)
    }
}
