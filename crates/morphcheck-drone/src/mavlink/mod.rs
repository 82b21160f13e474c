//! MAVLink, as vehicles and their programs both speak it.

pub mod frames;
pub mod link;
pub mod sectors;

use std::io::{ErrorKind, Read};

use mavlink::dialects::ardupilotmega::*;
use mavlink::error::MessageReadError;
use mavlink::{MAVLinkMessageRaw, MAVLinkV2MessageRaw, MavHeader, MavlinkReader, Message, MessageData};

/// Each vehicle has a link of its own, so all can have the number that programs take for granted.
pub const SYSTEM: u8 = 1;
pub const AUTOPILOT: u8 = MavComponent::MAV_COMP_ID_AUTOPILOT1 as u8;
/// In one step from one sender, so that a flood can't hold up the flight.
const MOST_PACKETS: usize = 1000;

/// ArduCopter's numbers for its modes.
pub mod mode {
    pub const STABILIZE: u32 = 0;
    pub const AUTO: u32 = 3;
    pub const GUIDED: u32 = 4;
    pub const LOITER: u32 = 5;
    pub const RETURN: u32 = 6;
    pub const LAND: u32 = 9;
    /// As MAVROS names them.
    pub const NAMES: [(&str, u32); 13] = [
        ("STABILIZE", STABILIZE),
        ("ACRO", 1),
        ("ALT_HOLD", 2),
        ("AUTO", AUTO),
        ("GUIDED", GUIDED),
        ("LOITER", LOITER),
        ("RTL", RETURN),
        ("CIRCLE", 7),
        ("LAND", LAND),
        ("POSHOLD", 16),
        ("BRAKE", 17),
        ("GUIDED_NOGPS", 20),
        ("SMART_RTL", 21),
    ];
}

/// The bits of a setpoint's mask, each of which says to ignore something.
pub mod ignore {
    pub const POSITION: u16 = 0b111;
    pub const VELOCITY: u16 = 0b111 << 3;
    pub const ACCELERATION: u16 = 0b111 << 6;
    pub const YAW: u16 = 1 << 10;
    pub const YAW_RATE: u16 = 1 << 11;
}

/// A message as it travels, so that it can be passed on unchanged.
pub struct Packet(MAVLinkMessageRaw);

impl Packet {
    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            MAVLinkMessageRaw::V1(raw) => raw.raw_bytes(),
            MAVLinkMessageRaw::V2(raw) => raw.raw_bytes(),
        }
    }

    pub fn id(&self) -> u32 {
        self.0.message_id()
    }

    /// Its system and its component.
    pub fn sender(&self) -> (u8, u8) {
        (self.0.system_id() as u8, self.0.component_id())
    }

    pub fn message(&self) -> Result<MavMessage, String> {
        let mut payload = self.0.payload().to_vec();
        // Clients send flags as `base_mode`, which the definition takes for an enumeration. So it is read apart.
        if self.id() == SET_MODE_DATA::ID {
            payload.truncate(5);
        }
        MavMessage::parse(self.0.version(), self.id(), &payload)
            .map_err(|cause| format!("message {} can't be read: {cause}", self.id()))
    }

    /// The same with other bytes at the start of its payload, for a value that the definitions have no name for.
    pub fn beginning_with(mut self, bytes: &[u8]) -> Self {
        if let MAVLinkMessageRaw::V2(raw) = &mut self.0 {
            let (start, extra) = (1 + raw.header().len(), MavMessage::extra_crc(raw.message_id()));
            let (end, whole) = (start + raw.payload().len(), raw.as_mut_slice());
            whole[start..][..bytes.len()].copy_from_slice(bytes);
            let checksum = mavlink::calculate_crc(&whole[1..end], extra);
            whole[end..][..2].copy_from_slice(&checksum.to_le_bytes());
        }
        self
    }

    /// The flags of a `SET_MODE`.
    pub fn base_mode(&self) -> u8 {
        self.0.payload().get(5).copied().unwrap_or(0)
    }
}

/// Adds what has come to `packets`, and says whether more may come.
pub fn read_packets<R: Read>(reader: &mut MavlinkReader<R>, packets: &mut Vec<Packet>) -> bool {
    for _ in 0..MOST_PACKETS {
        match reader.read_any_raw_message::<MavMessage>() {
            Ok(raw) => packets.push(Packet(raw)),
            Err(MessageReadError::Io(error)) => return error.kind() == ErrorKind::WouldBlock,
            Err(_) => {}
        }
    }
    true
}

/// A component of the vehicle's system, which numbers its packets.
pub struct Sender(MavHeader);

impl Sender {
    pub fn new(component: MavComponent) -> Self {
        Self(MavHeader { system_id: SYSTEM.into(), component_id: component as u8, ..MavHeader::default() })
    }

    pub fn packet(&mut self, message: &MavMessage) -> Packet {
        let mut raw = MAVLinkV2MessageRaw::new();
        raw.serialize_message(self.0, message);
        self.0.sequence = self.0.sequence.wrapping_add(1);
        Packet(MAVLinkMessageRaw::V2(raw))
    }
}

/// A command for the autopilot. The parameters that are left out are 0.
pub fn command(command: MavCmd, parameters: &[f64]) -> MavMessage {
    let [param1, param2, param3, param4, param5, param6, param7] =
        std::array::from_fn(|at| parameters.get(at).map_or(0.0, |&it| it as f32));
    MavMessage::COMMAND_LONG(COMMAND_LONG_DATA {
        command,
        target_system: SYSTEM,
        target_component: AUTOPILOT,
        confirmation: 0,
        param1,
        param2,
        param3,
        param4,
        param5,
        param6,
        param7,
    })
}

pub fn set_mode(mode: u32) -> MavMessage {
    command(MavCmd::MAV_CMD_DO_SET_MODE, &[1.0, mode.into()])
}

pub fn set_interval(id: u32, seconds: f64) -> MavMessage {
    command(MavCmd::MAV_CMD_SET_MESSAGE_INTERVAL, &[id.into(), 1e6 * seconds])
}

/// A setpoint in a local frame. Its numbers are in that frame's own axes.
pub fn local_setpoint(frame: MavFrame, ignored: u16, vectors: [[f64; 3]; 3], yaw: f64, yaw_rate: f64) -> MavMessage {
    let [[x, y, z], [vx, vy, vz], [afx, afy, afz]] = vectors.map(|vector| vector.map(|it| it as f32));
    MavMessage::SET_POSITION_TARGET_LOCAL_NED(SET_POSITION_TARGET_LOCAL_NED_DATA {
        time_boot_ms: 0,
        target_system: SYSTEM,
        target_component: AUTOPILOT,
        coordinate_frame: frame,
        type_mask: PositionTargetTypemask::from_bits_retain(ignored),
        x,
        y,
        z,
        vx,
        vy,
        vz,
        afx,
        afy,
        afz,
        yaw: yaw as f32,
        yaw_rate: yaw_rate as f32,
    })
}
