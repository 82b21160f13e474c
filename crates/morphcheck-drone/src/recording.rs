//! The flights of a case as MCAP, in ROS 2's messages, for Foxglove, Lichtblick, PlotJuggler and RViz.

use std::collections::BTreeMap;
use std::io::Cursor;

use mcap::records::MessageHeader;
use mcap::{McapResult, WriteOptions, Writer};
use morphcheck_formula::figure::Scene;
use serde_json::{Value as Json, json};

use crate::flown::{Flown, Track, flown};
use crate::lidar::Scanner;
use crate::obstacle::{Obstacle, Shape};
use crate::ros::definitions::{Definition, Version};
use crate::ros::messages::{BODY_FRAME, LIDAR_FRAME, header, nanoseconds, point, pose, scan, transform};
use crate::ros::wire::encode;
use crate::vector::{Vector, ZERO, plus};

const FRAME: &str = "map";
/// The kinds of a `Marker`.
const CUBE: u8 = 1;
const SPHERE: u8 = 2;
const CYLINDER: u8 = 3;
/// Viewers take a time of zero for none.
const FIRST_SECOND: f64 = 1.0;

struct Entry {
    topic: String,
    kind: &'static str,
    seconds: f64,
    message: Json,
}

/// A drone at one moment.
#[derive(Clone, Copy)]
struct Sample {
    id: u32,
    time: f64,
    place: Vector,
    yaw: f64,
    clearance: f64,
}

fn samples(track: Track) -> Vec<Sample> {
    let [times, turns, clearances] = ["times", "turns", "clearances"].map(|it| track.numbers(it));
    let sample = |(((place, time), turn), clearance)| Sample {
        id: track.drone.id,
        time,
        place,
        yaw: track.drone.heading() + turn,
        clearance,
    };
    track.path().into_iter().zip(times).zip(turns).zip(clearances).map(sample).collect()
}

fn marker(header: &Json, (group, id): (&str, usize), kind: u8, pose: Json, size: Vector, [r, g, b]: Vector) -> Json {
    let color = json!({ "r": r, "g": g, "b": b, "a": 0.8 });
    json!({ "header": header, "ns": group, "id": id, "type": kind, "pose": pose, "scale": point(size), "color": color })
}

fn solid(header: &Json, name: (&str, usize), it: &Obstacle, color: Vector) -> Json {
    let middle = pose(plus(it.at, [0.0, 0.0, it.size[2] / 2.0]), it.degrees.to_radians());
    marker(header, name, if it.shape == Shape::Cylinder { CYLINDER } else { CUBE }, middle, it.size, color)
}

/// The waypoints, the obstacles and the drones that are `present`.
fn markers(flown: &Flown, header: &Json, time: f64, present: &[Sample]) -> Json {
    let (mission, size) = (&flown.mission, [2.0 * flown.mission.settings.tolerance; 3]);
    let waypoints = mission.drones.iter().flat_map(|it| &it.route[1..]).enumerate();
    let waypoints =
        waypoints.map(|(at, &it)| marker(header, ("waypoints", at), SPHERE, pose(it, 0.0), size, [0.1, 0.7, 0.3]));
    let obstacles = mission
        .obstacles
        .iter()
        .enumerate()
        .map(|(at, it)| solid(header, ("obstacles", at), &it.after(time), [0.6; 3]));
    let body = |it: &Sample| {
        solid(header, ("drones", it.id as usize), &Obstacle::body(it.place, mission.settings.body), [0.1, 0.4, 0.9])
    };
    json!({ "markers": Vec::from_iter(waypoints.chain(obstacles).chain(present.iter().map(body))) })
}

/// Each name of a topic or a frame begins with `prefix`.
fn entries(flown: &Flown, prefix: &str) -> Vec<Entry> {
    let (settings, tracks) = (&flown.mission.settings, Vec::from_iter(flown.worst_tracks().into_iter().map(samples)));
    let (scanner, frame, mut entries) = (Scanner::new(&settings.lidar), format!("{prefix}scene"), Vec::new());
    // A frame can turn a scene back, and not mirror it.
    let motion = flown.motion.filter(|it| !it.mirrors).unwrap_or_default();
    let mut all = Vec::from_iter(tracks.iter().flatten().copied());
    all.sort_by(|a, b| a.time.total_cmp(&b.time));
    for present in all.chunk_by(|a, b| a.time == b.time) {
        let (time, seconds) = (present[0].time, FIRST_SECOND + present[0].time);
        let mut add = |topic: String, kind, message| entries.push(Entry { topic, kind, seconds, message });
        let (stamped, lidar) = (header(seconds, &frame), &settings.lidar);
        let mut transforms =
            vec![transform(header(seconds, FRAME), &frame, motion.point(ZERO), motion.degrees.to_radians())];
        for it in present {
            let [body, eye, own] = [BODY_FRAME, LIDAR_FRAME, ""].map(|name| format!("{prefix}drone{}/{name}", it.id));
            transforms.push(transform(stamped.clone(), &body, it.place, it.yaw));
            transforms.push(transform(header(seconds, &body), &eye, lidar.offset, lidar.mount.to_radians()));
            // A drone that ends between two samples was still there.
            let latest = |track: &Vec<Sample>| {
                track.last().filter(|last| last.time >= time).and(track.iter().rfind(|it| it.time <= time)).copied()
            };
            let others = tracks
                .iter()
                .filter_map(latest)
                .filter(|other| other.id != it.id)
                .map(|other| Obstacle::body(other.place, settings.body));
            let mut ranges = vec![f64::INFINITY; lidar.ray_count()];
            for obstacle in flown.mission.obstacles.iter().map(|it| it.after(time)).chain(others) {
                scanner.cast(it.place, it.yaw, &obstacle, &mut ranges);
            }
            add(format!("/{own}pose"), "PoseStamped", json!({ "header": stamped, "pose": pose(it.place, it.yaw) }));
            add(format!("/{own}scan"), "LaserScan", scan(header(seconds, &eye), lidar, &ranges, 1.0 / settings.rate));
            add(format!("/{own}clearance"), "Float64", json!({ "data": it.clearance }));
        }
        add("/tf".into(), "TFMessage", json!({ "transforms": transforms }));
        add(format!("/{prefix}scene"), "MarkerArray", markers(flown, &stamped, time, present));
    }
    for track in tracks.iter().filter(|it| !it.is_empty()) {
        let stamped =
            |it: &Sample| json!({ "header": header(FIRST_SECOND + it.time, &frame), "pose": pose(it.place, it.yaw) });
        let message =
            json!({ "header": header(FIRST_SECOND, &frame), "poses": Vec::from_iter(track.iter().map(stamped)) });
        entries.push(Entry {
            topic: format!("/{prefix}drone{}/path", track[0].id),
            kind: "Path",
            seconds: FIRST_SECOND,
            message,
        });
    }
    entries
}

fn write(entries: &[Entry]) -> McapResult<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    let mut writer: Writer<_> = WriteOptions::new().profile("ros2").library("morphcheck").create(&mut file)?;
    let mut channels = BTreeMap::new();
    for Entry { topic, kind, seconds, message } in entries {
        let definition = Definition::named(kind);
        if !channels.contains_key(topic) {
            let schema =
                writer.add_schema(&definition.name.replace('/', "/msg/"), "ros2msg", definition.schema().as_bytes())?;
            channels.insert(topic, writer.add_channel(schema, topic, "cdr", &BTreeMap::new())?);
        }
        let time = nanoseconds(*seconds);
        let header = MessageHeader { channel_id: channels[topic], sequence: 0, log_time: time, publish_time: time };
        writer.write_to_known_channel(&header, &encode(&definition.fields, message, Version::Ros2))?;
    }
    writer.finish()?;
    drop(writer);
    Ok(file.into_inner())
}

pub fn mcap(scene: &Scene) -> Option<Vec<u8>> {
    let all = flown(scene);
    let prefix = |at: usize| if all.len() > 1 { format!("flight{}/", at + 1) } else { String::new() };
    let mut entries = Vec::from_iter(all.iter().enumerate().flat_map(|(at, it)| entries(it, &prefix(at))));
    entries.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    (!entries.is_empty()).then(|| write(&entries).expect("memory takes any bytes"))
}
