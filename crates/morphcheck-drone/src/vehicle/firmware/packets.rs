//! ArduPilot's JSON interface: it sends its motors' pulses, and waits for the state that they lead to.

use super::airframe::Airframe;

/// The first number of a packet, and its length: with 16 outputs, and with 32.
const FORMS: [(u16, usize); 2] = [(18458, 40), (29569, 72)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The same again if the firmware has grown tired of waiting.
    pub count: u32,
    pub pulses: [u16; 4],
}

impl Frame {
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let words = bytes.as_chunks().0;
        let word = |at: usize| u16::from_ne_bytes(words[at]);
        FORMS.iter().find(|&&(magic, length)| bytes.len() == length && word(0) == magic)?;
        Some(Self { count: u32::from_ne_bytes(bytes.as_chunks().0[1]), pulses: [4, 5, 6, 7].map(word) })
    }
}

/// The firmware finds each key by searching for its name, and takes no spaces. Short numbers are quicker for it to read.
pub fn write_state(line: &mut Vec<u8>, seconds: f64, airframe: &Airframe) {
    #[derive(serde::Serialize)]
    struct Imu {
        gyro: [f32; 3],
        accel_body: [f32; 3],
    }
    #[derive(serde::Serialize)]
    struct State {
        timestamp: f64,
        imu: Imu,
        position: [f64; 3],
        quaternion: [f32; 4],
        velocity: [f32; 3],
    }
    // What dies away would else end in numbers of many digits, which underflow in the firmware.
    let short = |number: f64| ((number * 1e7).round() / 1e7) as f32;
    let [gyro, accel_body, velocity] =
        [airframe.spin, airframe.specific_force, airframe.velocity].map(|it| it.to_array().map(short));
    let (position, [x, y, z, w]) =
        (airframe.position.to_array().map(|it| (it * 1e5).round() / 1e5), airframe.attitude.to_array().map(short));
    let state =
        State { timestamp: seconds, imu: Imu { gyro, accel_body }, position, quaternion: [w, x, y, z], velocity };
    line.clear();
    line.push(b'\n');
    serde_json::to_writer(&mut *line, &state).expect("plain data makes JSON");
    line.push(b'\n');
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packet(magic: u16, outputs: u16) -> Vec<u8> {
        let pulses = (0..outputs).flat_map(|at| (1100 + at).to_ne_bytes());
        [magic, 1200].into_iter().flat_map(u16::to_ne_bytes).chain(70_000_u32.to_ne_bytes()).chain(pulses).collect()
    }

    #[test]
    fn both_forms_of_packet_are_read_and_nothing_else() {
        let frame = Some(Frame { count: 70_000, pulses: [1100, 1101, 1102, 1103] });
        assert_eq!([packet(18458, 16), packet(29569, 32)].map(|it| Frame::read(&it)), [frame; 2]);
        assert_eq!([packet(18458, 32), packet(7, 16), Vec::new()].map(|it| Frame::read(&it)), [None; 3]);
    }

    #[test]
    fn a_state_is_one_compact_line() {
        let mut line = b"old".to_vec();
        write_state(&mut line, 0.25, &Airframe::new(0.0));
        let expected = concat!(
            r#"{"timestamp":0.25,"imu":{"gyro":[0.0,0.0,0.0],"accel_body":[-0.0,-0.0,-9.80665]},"#,
            r#""position":[0.0,0.0,0.0],"quaternion":[1.0,0.0,0.0,0.0],"velocity":[0.0,0.0,0.0]}"#
        );
        assert_eq!(String::from_utf8(line).unwrap(), format!("\n{expected}\n"));
    }
}
